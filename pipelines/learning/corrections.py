"""A row of feedback, and which rows a refresh may not train on."""

import hashlib
from collections.abc import Mapping
from itertools import compress
from typing import Any

import msgspec
import numpy as np

from ...models.errors import InputError
from ...models.labels.schema import Head, Schema
from ..reading import limits
from ..reading.post import Unreadable
from ..training.corpus import overlap_key
from ..training.dataset import Dataset

_HELD_OUT_ONE_IN = 5
_LONGEST_ID = 1000


class Correction(msgspec.Struct, frozen=True):
    """It replaces the post's earlier correction. With no labels, it only withdraws that."""

    id: str
    text: str = ""
    labels: dict[str, Any] = {}

    def fitting(self, schema: Schema) -> "Correction":
        """Without the labels that this model cannot take, as after a change of model."""
        labels = {}
        for head in schema.heads:
            try:
                labels |= _checked({head.name: self.labels.get(head.name)}, Schema((head,)))
            except Unreadable:
                continue
        return self if labels == self.labels else Correction(self.id, self.text, labels)


class Arrival(msgspec.Struct, frozen=True):
    correction: Correction
    # By the learner's clock, and later than any arrival before it.
    at: float


def decode_correction(value: bytes | None, key: bytes | None, schema: Schema) -> Correction:
    """From a Kafka record. A null value, like `"deleted": true`, withdraws its post's feedback."""
    if value and len(value) > limits.MAX_RECORD_BYTES:
        raise limits.too_large()
    try:
        row: dict[str, Any] = (
            {"deleted": True} if value is None else msgspec.json.decode(value, type=dict)
        )
        if row.get("id") is None and key:
            row["id"] = key.decode()
    except UnicodeDecodeError as error:
        raise Unreadable("encoding", f"the feedback is not UTF-8: {error}") from error
    except msgspec.DecodeError as error:
        raise Unreadable("malformed", f"the feedback is not a JSON object: {error}") from error
    except RecursionError as error:
        raise limits.too_deep() from error
    return read_correction(row, schema)


def read_correction(row: Mapping[str, Any], schema: Schema) -> Correction:
    """From `id`, `text` and any of the model's labels. Other fields are ignored."""
    name, text = row.get("id"), row.get("text")
    if type(name) not in (str, int, type(None)) or len(str(name)) > _LONGEST_ID:
        raise Unreadable("malformed", f"an id is a number, or text of up to {_LONGEST_ID} letters")
    if row.get("deleted") is True and name is not None:
        return Correction(str(name))
    if not isinstance(text, str) or not text.strip():
        raise Unreadable("no_text", "the feedback has no text")
    if len(text) > limits.MAX_TEXT_CHARS:
        raise limits.too_long(len(text))
    if not (labels := _checked(row, schema)):
        names = ", ".join(head.name for head in schema.heads)
        raise Unreadable("malformed", f"the feedback has none of the labels {names}")
    return Correction(_digest(text).hex() if name is None else str(name), text, labels)


def corrections_in(dataset: Dataset) -> list[Correction]:
    labels: list[dict[str, Any]] = [{} for _ in dataset.texts]
    for head, columns in dataset.schema:
        on = dataset.targets[:, columns] == 1
        for row in np.flatnonzero(dataset.labelled(head.name)):
            labels[row][head.name] = _value(head, list(compress(head.classes, on[row])))
    rows = enumerate(zip(dataset.texts, labels, strict=True))
    return [Correction(str(number), text, given) for number, (text, given) in rows]


def is_held_out(text: str) -> bool:
    """Whether no refresh may train on this post. It goes by the words, so retweets go together."""
    return int.from_bytes(_digest(overlap_key(text))) % _HELD_OUT_ONE_IN == 0


def _value(head: Head, classes: list[str]) -> Any:
    if head.kind == "multi":
        return classes
    if head.kind == "flag":
        return bool(classes)
    return "both" if len(classes) > 1 else classes[0] if classes else "none"


def _checked(row: Mapping[str, Any], schema: Schema) -> dict[str, Any]:
    given = [head for head in schema.heads if row.get(head.name) is not None]
    try:
        for head in given:
            head.encode(row[head.name])
    except InputError as error:
        raise Unreadable("malformed", str(error)) from error
    return {head.name: row[head.name] for head in given}


def _digest(text: str) -> bytes:
    return hashlib.blake2s(text.encode(errors="replace"), digest_size=12).digest()
