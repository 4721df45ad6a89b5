"""Model-written posts for the demo."""

import random
from collections.abc import Iterator

import msgspec

from ..training.corpus import WRITTEN, read_rows


def sample_payloads() -> Iterator[bytes]:
    rows = [row for row in read_rows(WRITTEN / "written.jsonl") if row["lang"] in ("en", "es")]
    random.Random(0).shuffle(rows)
    return (msgspec.json.encode({"id": row["id"], "text": row["text"]}) for row in rows)
