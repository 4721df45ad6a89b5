"""All cases. Each step is idempotent, and notes in `Changes` what must be saved."""

from collections.abc import Collection, Iterable, Mapping
from itertools import chain
from typing import Literal

import numpy as np
from msgspec.structs import replace

from .actions import Action, decide, feedback_of
from .cases import ACTIVE, UNHANDLED, Case, Gist, Handling, digest, gist_of
from .changes import Changes, read_row
from .columns import NEED, OFFER, Columns
from .folding import is_retweet
from .matching import Matcher
from .places.finder import PlaceFinder
from .reports import Record, Report
from .views import case_view

Outcome = Literal["new", "folded", "repeated", "ignored"]
# The rows: a post's report, a case's handling, and when a post was deleted.
_POST, _CASE, _DELETED = "post:", "case:", "deleted:"
_MOST_COMPARED = 8


class Triage:
    def __init__(self, finder: PlaceFinder) -> None:
        self._finder = finder
        self.columns = Columns()
        self.matcher = Matcher(self.columns)
        # By id, then text: two sources may share an id, and an edit keeps its own.
        self._held: dict[str, dict[str, Report]] = {}
        self._deleted: dict[str, float] = {}
        # The latest cases with a likeness's key or opening.
        self._alike: dict[int, tuple[str, ...]] = {}

    def restore(self, rows: Mapping[str, bytes]) -> None:
        cases: dict[str, Case] = {}
        for key, row in rows.items():
            if key.startswith(_POST):
                report = read_row(key, row, Report)
                report.key = key.removeprefix(_POST)
                case = cases.setdefault(report.case, Case(report.case))
                case.add(report, gist_of(report.text, self._finder))
                self._held.setdefault(report.id, {})[report.text] = report
            elif key.startswith(_CASE):
                name = key.removeprefix(_CASE)
                cases.setdefault(name, Case(name)).handling = read_row(key, row, Handling)
            elif key.startswith(_DELETED):
                self._deleted[key.removeprefix(_DELETED)] = read_row(key, row, float)
        for case in cases.values():
            if not case.posts:
                case.handling = replace(case.handling, status="withdrawn")
                case.first_written = case.handling.changed
            self.put(case)

    def case_with(self, post_id: str) -> Case | None:
        """That of the latest text with this id."""
        texts = self._held.get(post_id)
        return self.columns.get(next(reversed(texts.values())).case) if texts else None

    def add(self, record: Record, now: float, changes: Changes) -> Outcome:
        report = Report.of(record, now)
        if report.text in self._held.get(report.id, ()) or report.id in self._deleted:
            return "repeated"
        if report.aid == "none":
            return "ignored"
        report.key = f"{report.id}#{digest(report.text)}" if report.id in self._held else report.id
        gist = gist_of(report.text, self._finder)
        earlier = self._same_plea(report, gist)
        case = earlier or self._new_case(report.key)
        if _asks_again(case, report):
            case.handling = replace(
                case.handling, status="open", owner=None, changed=now, asked_again=True
            )
            changes.save(_CASE + case.id, case.handling)
        report.case = case.id
        case.add(report, gist)
        self._held.setdefault(report.id, {})[report.text] = report
        changes.save(_POST + report.key, report)
        self.put(case)
        changes.publish("cases", case.id, case_view(case))
        return "folded" if earlier else "new"

    def delete(self, post_id: str, now: float, changes: Changes) -> bool:
        """Removes each text with this id, and an original's retweets, which hold its text too."""
        found = post_id in self._held
        while before := self.case_with(post_id):
            gone = _going_with(before, self._held[post_id].values())
            for post in gone.values():
                self._forget(post, changes)
                self._deleted[post.id] = now
                changes.save(_DELETED + post.id, now)
                if before.handling.corrections:
                    changes.publish("feedback", post.key, None)
            case = self._without(before, gone)
            if not case.posts:
                case.handling = Handling(
                    "withdrawn", case.handling.owner, now, was=before.predicted.aid
                )
                case.first_written = now
                changes.save(_CASE + case.id, case.handling)
                changes.publish("matches", case.id, None)
            self.put(case)
            changes.publish("cases", case.id, case_view(case))
        return found

    def propose(self, case: Case, action: Action, now: float, changes: Changes) -> Case:
        """The case as the action would leave it. `put` it once the changes are saved."""
        after = replace(case, handling=decide(case, action, now))
        if after.handling.corrections != case.handling.corrections:
            if case.handling.taught:
                changes.publish("feedback", case.handling.taught, None)
            if feedback := feedback_of(after):
                changes.publish("feedback", feedback["id"], feedback)
            after.handling = replace(after.handling, taught=feedback["id"] if feedback else None)
        changes.save(_CASE + case.id, after.handling)
        changes.publish("cases", case.id, case_view(after))
        return after

    def put(self, case: Case) -> None:
        slot = self.columns.put(case)
        if case.gist is None:
            return
        if case.labels().aid in ("availability", "both"):
            self.matcher.add(slot)
        for key in (case.gist.likeness.key, case.gist.likeness.opening):
            if key is not None and case.id not in (known := self._alike.get(key, ())):
                self._alike[key] = (case.id, *known[: _MOST_COMPARED - 1])

    def expire(self, before: float, changes: Changes) -> None:
        """Forgets offers and closed cases untouched since then. Never an open or claimed need."""
        columns = self.columns
        old = (columns["kind"] > 0) & (columns["touched"] < before) & ~columns.of_kind(NEED, ACTIVE)
        cases = [columns.cases[slot] for slot in np.flatnonzero(old)]
        for case in cases:
            columns.drop(case.id)
            for post in case.posts.values():
                self._forget(post, changes)
            if case.handling != UNHANDLED:
                changes.save(_CASE + case.id, None)
            changes.publish("cases", case.id, None)
            changes.publish("matches", case.id, None)
        for name in [name for name, when in self._deleted.items() if when < before]:
            del self._deleted[name]
            changes.save(_DELETED + name, None)
        if cases:
            self._forget_dropped()

    def _forget(self, post: Report, changes: Changes) -> None:
        del self._held[post.id][post.text]
        if not self._held[post.id]:
            del self._held[post.id]
        changes.save(_POST + post.key, None)

    def _forget_dropped(self) -> None:
        slots = self.columns.slots
        self._alike = {
            key: names for key, names in self._alike.items() if any(name in slots for name in names)
        }
        self.matcher = Matcher(self.columns)
        for slot in np.flatnonzero(self.columns["kind"] & OFFER).tolist():
            self.matcher.add(slot)

    def _same_plea(self, report: Report, gist: Gist) -> Case | None:
        likeness = gist.likeness
        names = chain(self._alike.get(likeness.key, ()), self._alike.get(likeness.opening or 0, ()))
        alike = (
            case
            for case in map(self.columns.get, names)
            if case and case.gist and likeness.repeats(case.gist.likeness)
            # Help is on its way to one roof, and words alone do not say that this is the same.
            if case.handling.status != "claimed" or likeness.anchored or _passes_on(case, report)
        )
        return max(alike, key=lambda case: case.active, default=None)

    def _new_case(self, key: str) -> Case:
        name = digest(key)
        # A case outlives its first post, whose id may return once its deletion is forgotten.
        while name in self.columns.slots:
            name = digest(name)
        return Case(name)

    def _without(self, before: Case, gone: Collection[str]) -> Case:
        if before.lead and before.lead.key not in gone:
            for key in gone:
                del before.posts[key]
            return before
        case, gists = Case(before.id, handling=before.handling), {}
        for post in before.posts.values():
            if post.key not in gone:
                if post.text not in gists:
                    gists[post.text] = gist_of(post.text, self._finder)
                case.add(post, gists[post.text])
        return case


def _going_with(case: Case, deleted: Iterable[Report]) -> dict[str, Report]:
    """The case's posts that go when these are deleted, by key."""
    gone = {post.key: post for post in deleted if post.case == case.id}
    if all(is_retweet(post.text) for post in gone.values()):
        return gone
    # A boost has the original's link, so only an id in that link tells which is the original.
    links = {post.url for post in gone.values() if post.url and post.url.endswith(f"/{post.id}")}
    gone |= {key: post for key, post in case.posts.items() if post.url in links}
    others = (post for key, post in case.posts.items() if key not in gone)
    return dict(case.posts) if all(is_retweet(post.text) for post in others) else gone


def _passes_on(case: Case, report: Report) -> bool:
    """Whether it is a retweet, or a boost, which has the link and text of a post in the case."""
    return is_retweet(report.text) or (
        report.url is not None
        and any(post.url == report.url and post.text == report.text for post in case.posts.values())
    )


def _asks_again(case: Case, report: Report) -> bool:
    """Retweets go on long after help has come. The same words written afresh may be a new plea."""
    handling = case.handling
    return (
        not case.active
        and handling.corrections.get("aid") != "none"
        and report.written > handling.changed - 1
        and not _passes_on(case, report)
    )
