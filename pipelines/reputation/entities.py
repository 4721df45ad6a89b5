"""The entities that a user watches, and the worker's feed of the posts that mention them."""

import re
import tomllib
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from pathlib import Path

import msgspec
from ahocorasick_rs import AhoCorasick

from ...models.errors import InputError
from ..labelling.labeller import Labelled
from .mentions import Mention, mention_of

_MOST_ENTITIES = 1000
_LONGEST_NAME = 100
# A message holds many mentions, since the board pays for each message that it reads.
_MESSAGE_BYTES = 100_000
# Scripts from Thai on, Chinese and Japanese among them, are written without spaces.
_FIRST_UNSPACED = "\u0e00"
_IN_A_LINK = re.compile(r"://\S*\Z")
_BETWEEN_WORDS = re.compile(r"(?<=\w)[ &'.-]+(?=\w)")
_LATIN_ACCENTS = re.compile(r"(?<=[a-z])[\u0300-\u036f]+")


class _File(msgspec.Struct, forbid_unknown_fields=True):
    entities: dict[str, list[str]]


class Entities:
    """An entity is found by its name or an alias, as a whole word in any case."""

    def __init__(self, aliases: Mapping[str, Sequence[str]]) -> None:
        pairs = {
            (spelling, name)
            for name, others in aliases.items()
            for alias in (name, *others)
            for spelling in _spellings(alias)
        }
        self._pairs = sorted(pairs)
        self._automaton = AhoCorasick([spelling for spelling, _ in self._pairs])

    @classmethod
    def load(cls, path: Path) -> "Entities":
        try:
            aliases = msgspec.convert(tomllib.loads(path.read_text("utf-8-sig")), _File).entities
        except (OSError, ValueError, msgspec.ValidationError) as error:
            raise InputError(
                f'cannot read {path}: {error}. It takes [entities], then "Name" = ["alias", …]'
            ) from error
        if not 0 < len(aliases) <= _MOST_ENTITIES:
            raise InputError(
                f"{path} has {len(aliases):,} entities; it takes 1 to {_MOST_ENTITIES:,}"
            )
        for name, others in aliases.items():
            if not all(0 < len(alias.strip()) <= _LONGEST_NAME for alias in (name, *others)):
                raise InputError(f"{path}: names of {name!r} take 1 to {_LONGEST_NAME} characters")
        return cls(aliases)

    def find(self, texts: Sequence[str]) -> dict[int, list[str]]:
        """The entities of each text that has any, from one search over them all."""
        lowered = [text.lower() for text in texts]
        whole = "\n".join(lowered)
        hits = self._automaton.find_matches_as_indexes(whole, overlapping=True)
        ends = list(accumulate(len(text) + 1 for text in lowered)) if hits else []
        found: dict[int, list[str]] = {}
        for pattern, start, stop in hits:
            joined = _joined(whole, start) or _joined(whole, stop)
            if not (joined or _IN_A_LINK.search(whole, max(start - 40, 0), start)):
                names, name = (
                    found.setdefault(bisect_right(ends, start), []),
                    self._pairs[pattern][1],
                )
                if name not in names:
                    names.append(name)
        return found

    def feed(self, labelled: Labelled) -> list[tuple[int, bytes]]:
        """JSON arrays of mentions, each after the index of its first mention's input."""
        found = self.find([post.text for post in labelled.batch.posts])
        mentions = (
            (labelled.batch.origins[row], mention_of(labelled.records[row], names))
            for row, names in sorted(found.items())
        )
        return list(_bundled(mentions))


def _spellings(alias: str) -> set[str]:
    """More patterns cost the search next to nothing, where normalising every post would."""
    given = " ".join(alias.lower().replace("\u2019", "'").split())
    bare = unicodedata.normalize("NFC", _LATIN_ACCENTS.sub("", unicodedata.normalize("NFD", given)))
    spellings = set()
    for name in (given, bare):
        spellings |= {name, name.replace("&", "&amp;"), name.replace("'", "\u2019")}
        for joined in (name, _BETWEEN_WORDS.sub("", name)):
            spellings |= {mark + joined.replace(" ", "") for mark in "#@"}
    return spellings


def _joined(text: str, at: int) -> bool:
    """Whether a word runs on across this position."""
    pair = text[at - 1 : at + 1] if at else ""
    return len(pair) == 2 and pair.isalnum() and max(pair) < _FIRST_UNSPACED


def _bundled(mentions: Iterator[tuple[int, Mention]]) -> Iterator[tuple[int, bytes]]:
    first, parts, size = 0, [], 0
    for origin, mention in mentions:
        first = first if parts else origin
        parts.append(msgspec.json.encode(mention))
        if (size := size + len(parts[-1])) > _MESSAGE_BYTES:
            yield first, b"[%b]" % b",".join(parts)
            parts, size = [], 0
    if parts:
        yield first, b"[%b]" % b",".join(parts)
