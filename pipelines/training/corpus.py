"""The rows that the bundled model learns from, none of which is also a dev or test post."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from ...models.errors import InputError
from ...models.text.entities import unescape

Row = dict[str, Any]

WRITTEN = Path(__file__).parent / "data"
_IGNORED = re.compile(r"https?://\S*|^rt\b|@\w+|[\W\d_]")
_COMPARED_CHARACTERS = 70
_UNLABELLED = (
    *("crisislex", "idrisi", "munro", "narmada_chennai"),
    *("replab2013", "isarcasm", "tweet_acts"),
)


@dataclass(frozen=True)
class Corpus:
    """The splits of posts.jsonl in a data folder, and access to the other files there."""

    folder: Path
    train: list[Row]
    dev: list[Row]
    test: list[Row]

    @classmethod
    def load(cls, folder: Path) -> "Corpus":
        posts = read_rows(folder / "posts.jsonl")
        train, dev, test = (
            [row for row in posts if row["split"] == split] for split in ("train", "dev", "test")
        )
        return cls(folder, without_overlap(train, dev + test), dev, test)

    def written(self, pattern: str = "*") -> list[Row]:
        """The project's own model-written posts, from the files whose name matches."""
        paths = sorted(WRITTEN.glob(f"{pattern}.jsonl"))
        rows = [row for path in paths for row in read_rows(path)]
        return without_overlap(rows, self.dev + self.test)

    def other(self, name: str) -> list[Row]:
        """The rows of another file in the folder, less those in any split of posts.jsonl."""
        rows = read_rows(self.folder / f"{name}.jsonl")
        return without_overlap(rows, self.train + self.dev + self.test)

    def unlabelled(self) -> list[Row]:
        """The distinct public posts that lack our labels, and that a model may learn from."""
        rows = (row for name in _UNLABELLED for row in self.other(name))
        return list({overlap_key(row["text"]): row for row in rows}.values())


def read_rows(path: Path) -> list[Row]:
    try:
        return msgspec.json.Decoder(Row).decode_lines(path.read_bytes())
    except (OSError, msgspec.DecodeError) as error:
        raise InputError(f"cannot read {path}: {error}") from error


def overlap_key(text: str) -> str:
    """A post's opening, ignoring case, links, handles, digits and punctuation."""
    words = _IGNORED.sub(" ", unescape(text).lower()).split()
    return " ".join(words)[:_COMPARED_CHARACTERS]


def without_overlap(rows: Iterable[Row], held_out: Iterable[Row]) -> list[Row]:
    taken = {overlap_key(row["text"]) for row in held_out}
    return [row for row in rows if overlap_key(row["text"]) not in taken]
