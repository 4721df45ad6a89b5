"""A case: one plea or offer, the posts that repeat it, and what responders did about it."""

import hashlib
from typing import Any, Literal

import msgspec

from ...models.labels.schema import AID_VALUES
from .folding import Likeness, is_retweet, likeness
from .phones import find_phones
from .places.finder import PlaceFinder
from .places.gazetteer import Place
from .reports import Report
from .wording import read_wording

# A case is withdrawn when all its posts are deleted.
Status = Literal["open", "claimed", "resolved", "dismissed", "withdrawn"]
ACTIVE: tuple[Status, ...] = ("open", "claimed")


class Handling(msgspec.Struct, frozen=True, gc=False):
    status: Status = "open"
    owner: str | None = None
    changed: float = 0.0
    # Only the labels that responders asserted.
    corrections: dict[str, Any] = {}
    asked_again: bool = False
    # Whether a withdrawn case was a need or an offer.
    was: str = "need"
    # The key of the post that the corrections were sent for. The lead may have changed since.
    taught: str | None = None


class Gist(msgspec.Struct, frozen=True, gc=False):
    """What a post's text holds. It is worked out anew at each start, with that day's places."""

    places: tuple[Place, ...]
    phones: tuple[str, ...]
    # Its words without case or accents.
    words: str
    likeness: Likeness


def gist_of(text: str, finder: PlaceFinder) -> Gist:
    wording = read_wording(text)
    places = tuple(found.place for found in finder.find(wording))
    phones = find_phones(wording.text)
    alike = likeness(text, wording, tuple(place.name for place in places), phones)
    return Gist(places, phones, " ".join(wording.keys), alike)


def digest(text: str) -> str:
    return hashlib.blake2b(text.encode(), digest_size=8).hexdigest()


class Labels(msgspec.Struct, frozen=True, gc=False):
    """The most that any of a case's posts says, so that folding never plays a plea down."""

    aid: str = "none"
    need_score: float = 0.0
    availability_score: float = 0.0
    resources: tuple[str, ...] = ()
    urgent: bool = False
    urgent_score: float = 0.0

    def joined(self, report: Report) -> "Labels":
        return Labels(
            AID_VALUES[AID_VALUES.index(self.aid) | AID_VALUES.index(report.aid)],
            max(self.need_score, report.need_score),
            max(self.availability_score, report.availability_score),
            tuple(dict.fromkeys(self.resources + report.resources)),
            self.urgent or report.urgent,
            max(self.urgent_score, report.urgent_score),
        )


UNHANDLED, UNLABELLED = Handling(), Labels()


class Case(msgspec.Struct, gc=False):
    id: str
    # By their keys.
    posts: dict[str, Report] = {}
    # The post that is shown, with its gist: the fullest, and an original if there is one.
    lead: Report | None = None
    gist: Gist | None = None
    predicted: Labels = UNLABELLED
    handling: Handling = UNHANDLED
    first_received: float = 0.0
    last_received: float = 0.0
    first_written: float = 0.0

    def add(self, report: Report, gist: Gist) -> None:
        if not self.posts:
            self.first_received, self.first_written = report.received, report.written
        self.posts[report.key] = report
        self.predicted = self.predicted.joined(report)
        self.first_received = min(self.first_received, report.received)
        self.last_received = max(self.last_received, report.received)
        self.first_written = min(self.first_written, report.written)
        if not (self.lead and self.gist) or _worth(report, gist) > _worth(self.lead, self.gist):
            self.lead, self.gist = report, gist

    def labels(self) -> Labels:
        """The model's labels under the responders' corrections."""
        labels, given = self.predicted, self.handling.corrections
        if not given:
            return labels
        aid = given.get("aid", labels.aid)
        urgent = given.get("urgent", labels.urgent) and aid in ("need", "both")
        return Labels(
            aid,
            float(aid in ("need", "both")) if "aid" in given else labels.need_score,
            float(aid in ("availability", "both")) if "aid" in given else labels.availability_score,
            tuple(given.get("resources", labels.resources)),
            urgent,
            float(urgent) if "urgent" in given else labels.urgent_score,
        )

    @property
    def active(self) -> bool:
        return self.handling.status in ACTIVE

    @property
    def places(self) -> tuple[Place, ...]:
        return self.gist.places if self.gist else ()


def _worth(report: Report, gist: Gist) -> tuple[int, int, int, bool]:
    alike = gist.likeness
    return len(alike.words), len(alike.links), len(alike.tags), not is_retweet(report.text)
