"""One entity's posts in one window of event time."""

import hashlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

import msgspec

from ...models.labels.schema import INTENTION, SENTIMENT

# An entry is a hash of the post's id, then its intention and its sentiment as a byte each.
_DIGEST_BYTES = 8
_ENTRY_BYTES = _DIGEST_BYTES + 2
# Entries are saved in chunks, so that a busy window is not written whole for each new post.
CHUNK_BYTES = 256 * _ENTRY_BYTES
_UNKNOWN = 255
_CODES = [{name: code for code, name in enumerate(head.classes)} for head in (INTENTION, SENTIMENT)]
_SAMPLES_OF_A_KIND = 10


class Sample(msgspec.Struct, frozen=True, gc=False):
    id: str
    text: str
    written: float
    url: str | None
    intention: str | None
    sentiment: str | None

    @property
    def kind(self) -> tuple[str | None, bool]:
        return self.sentiment, self.intention == "influence"


def digest_of(post_id: str) -> bytes:
    return hashlib.blake2b(post_id.encode(), digest_size=_DIGEST_BYTES).digest()


def entry_of(digest: bytes, intention: str | None, sentiment: str | None) -> bytes:
    intentions, sentiments = _CODES
    codes = intentions.get(intention or "", _UNKNOWN), sentiments.get(sentiment or "", _UNKNOWN)
    return digest + bytes(codes)


@dataclass
class Window:
    """Its counts follow from its entries, so a saved count can never disagree with the ids."""

    entries: bytearray = field(default_factory=bytearray)
    # A few posts of each kind, so that those behind a spike are among them.
    samples: dict[str, Sample] = field(default_factory=dict)
    kinds: Counter[tuple[str | None, bool]] = field(default_factory=Counter)

    @property
    def volume(self) -> int:
        return len(self.entries) // _ENTRY_BYTES

    def digests(self) -> Iterator[bytes]:
        for start in range(0, len(self.entries), _ENTRY_BYTES):
            yield bytes(self.entries[start : start + _DIGEST_BYTES])

    def counts(self) -> dict[str, dict[str, int]]:
        return {
            head.name: {name: column.count(code) for code, name in enumerate(head.classes)}
            for offset, head in enumerate((INTENTION, SENTIMENT), _DIGEST_BYTES)
            for column in [self.entries[offset::_ENTRY_BYTES]]
        }

    def signals(self) -> dict[str, int]:
        intentions, sentiments = _CODES
        return {
            "negative": self.entries[_DIGEST_BYTES + 1 :: _ENTRY_BYTES].count(
                sentiments["negative"]
            ),
            "influence": self.entries[_DIGEST_BYTES::_ENTRY_BYTES].count(intentions["influence"]),
        }

    def keep(self, sample: Sample) -> bool:
        if room := self.kinds[sample.kind] < _SAMPLES_OF_A_KIND:
            self.kinds[sample.kind] += 1
            self.samples[sample.id] = sample
        return room
