"""Decides which posts are one plea.

Folding two pleas hides one of them, and no gazetteer knows every village. So posts fold only if
they have the same words and numbers, leaving aside what people add when they pass a post on.
"""

import re

import msgspec

from .phones import digits_of
from .wording import Wording, keys_of, read_wording

_PASSING_ON = frozenset(
    keys_of(
        """rt mt via cc fw fwd forwarded retweet repost share spread boost update breaking omg
        please pls plz plse kindly help urgent urgently sos asap now immediately emergency
        anyone someone anybody somebody everyone guys thanks thank thx you word
        hi hello friends folks still really very badly desperately quickly just
        the an and this is are we
        por favor porfa ayuda urgente difundir difundan compartir compartan gracias el la los las
        ajuda ajudem compartilhem svp aidez partagez merci срочно пожалуйста помогите репост
        कृपया मदद"""
    )
)
_RETWEET = re.compile(r"\b[RM]T @\w[\w.@-]*:?\s*")
_CUT_SHORT = re.compile(r"(?:…|\.\.\.)\s?(?:https?://\S{1,40})?\Z")
_MAP_LINK = re.compile(r"maps|openstreetmap|osm\.org|w3w\.co|what3words|waze", re.IGNORECASE)
# Beside one of these, a short link may be a map that says more than a town's name does.
_POINTING = frozenset(
    keys_of("location located map maps gps pin coordinates address ubicación mapa localização")
)
_OPENING_WORDS = 6
# A shorter post that ends in dots was written that way.
_SHORTEST_CUT = 90


class Likeness(msgspec.Struct, frozen=True, gc=False):
    # Equal for posts that may be one plea. The hashes hold within one process only.
    key: int
    # The same for the first few words, or None for a shorter post.
    opening: int | None
    words: str
    tags: tuple[str, ...]
    cut_short: bool
    # Whether it has a place, a phone number or a map link.
    anchored: bool
    # Its links, if they may be all that says where.
    links: str

    def repeats(self, other: "Likeness") -> bool:
        """Whether one says all that the other does. Hashtags may be added, but not swapped."""
        ours, theirs = set(self.tags), set(other.tags)
        if not (ours <= theirs or theirs <= ours):
            return False
        return self.key == other.key or self._cut_from(other) or other._cut_from(self)

    def _cut_from(self, other: "Likeness") -> bool:
        return (
            self.cut_short
            and other.words.startswith(self.words)
            and other.links.startswith(self.links)
        )


def is_retweet(text: str) -> bool:
    return _RETWEET.match(text) is not None


def likeness(
    text: str, wording: Wording, places: tuple[str, ...], phones: tuple[str, ...]
) -> Likeness:
    cut_short = _CUT_SHORT.search(text.rstrip(), _SHORTEST_CUT) is not None
    if phones:
        # However they are spaced, they are compared by their digits.
        without = wording.text
        for phone in phones[:8]:
            without = without.replace(phone, " ")
        wording = msgspec.structs.replace(read_wording(without), links=wording.links)
    words, tags = [], []
    for key, gap in zip(wording.keys, wording.gaps, strict=False):
        if key not in _PASSING_ON:
            (tags if gap.endswith("#") and not key.isdigit() else words).append(key)
    anchors = (
        frozenset(places),
        frozenset(map(digits_of, phones)),
        frozenset(filter(_MAP_LINK.search, wording.links)),
    )
    # With next to no words, a link or a hashtag is all that tells two posts apart.
    rest = _RETWEET.sub("", text) if len(words) < 2 else ""
    opening = hash((*words[:_OPENING_WORDS], anchors)) if len(words) >= _OPENING_WORDS else None
    spelled = " ".join(words)
    # A shortener hides whether a link is a map, and gives each copy of an appeal a new one.
    says_where = phones or (places and _POINTING.isdisjoint(words))
    links = "" if says_where else " ".join(wording.links).rstrip("….")
    key = hash((spelled, anchors, links, rest))
    return Likeness(key, opening, spelled, tuple(tags), cut_short, any(anchors), links)
