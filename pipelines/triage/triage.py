"""All cases. Each step is idempotent by post id, and notes in `Changes` what must be saved."""

from collections.abc import Iterable, Mapping
from itertools import chain
from typing import Literal

import msgspec
import numpy as np

from .actions import Action, decide, feedback_of
from .cases import ACTIVE, UNHANDLED, Case, Gist, Handling, case_id, gist_of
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
        self._case_of: dict[str, str] = {}
        self._deleted: dict[str, float] = {}
        # The latest cases with a likeness's key or opening.
        self._alike: dict[int, tuple[str, ...]] = {}

    def restore(self, rows: Mapping[str, bytes]) -> None:
        cases: dict[str, Case] = {}
        for key, row in rows.items():
            if key.startswith(_POST):
                report = read_row(key, row, Report)
                case = cases.setdefault(report.case, Case(report.case))
                case.add(report, gist_of(report.text, self._finder))
                self._case_of[report.id] = case.id
            elif key.startswith(_CASE):
                name = key.removeprefix(_CASE)
                cases.setdefault(name, Case(name)).handling = read_row(key, row, Handling)
            elif key.startswith(_DELETED):
                self._deleted[key.removeprefix(_DELETED)] = read_row(key, row, float)
        for case in cases.values():
            if not case.posts:
                case.handling = msgspec.structs.replace(case.handling, status="withdrawn")
                case.first_written = case.handling.changed
            self.put(case)

    def case_with(self, post_id: str) -> Case | None:
        return self.columns.get(self._case_of.get(post_id, ""))

    def add(self, record: Record, now: float, changes: Changes) -> Outcome:
        report = Report.of(record, now)
        if report.id in self._case_of or report.id in self._deleted:
            return "repeated"
        if report.aid == "none":
            return "ignored"
        gist = gist_of(report.text, self._finder)
        earlier = self._same_plea(gist)
        case = earlier or self._new_case(report.id)
        report.case = self._case_of[report.id] = case.id
        case.add(report, gist)
        changes.save(_POST + report.id, report)
        if _asks_again(case, report):
            case.handling = Handling("open", None, now, case.handling.corrections, asked_again=True)
            changes.save(_CASE + case.id, case.handling)
        self.put(case)
        changes.publish("cases", case.id, case_view(case))
        return "folded" if earlier else "new"

    def delete(self, post_id: str, now: float, changes: Changes) -> bool:
        """Removes the post, and an original's retweets, which hold its text too."""
        if not (before := self.case_with(post_id)):
            return False
        gone = {post_id}
        if not is_retweet(before.posts[post_id].text):
            originals = sum(not is_retweet(post.text) for post in before.posts.values())
            gone = gone if originals > 1 else set(before.posts)
        for name in gone:
            del self._case_of[name]
            self._deleted[name] = now
            changes.save(_POST + name, None)
            changes.save(_DELETED + name, now)
            if before.handling.corrections:
                changes.publish("feedback", name, None)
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
        return True

    def propose(self, case: Case, action: Action, now: float, changes: Changes) -> Case:
        """The case as the action would leave it. `put` it once the changes are saved."""
        after = msgspec.structs.replace(case, handling=decide(case, action, now))
        changes.save(_CASE + case.id, after.handling)
        changes.publish("cases", case.id, case_view(after))
        if after.lead and after.handling.corrections != case.handling.corrections:
            changes.publish("feedback", after.lead.id, feedback_of(after))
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
            for name in case.posts:
                del self._case_of[name]
                changes.save(_POST + name, None)
            if case.handling != UNHANDLED:
                changes.save(_CASE + case.id, None)
            changes.publish("cases", case.id, None)
            changes.publish("matches", case.id, None)
        for name in [name for name, when in self._deleted.items() if when < before]:
            del self._deleted[name]
            changes.save(_DELETED + name, None)
        if cases:
            self._forget_dropped()

    def _forget_dropped(self) -> None:
        slots = self.columns.slots
        self._alike = {
            key: names for key, names in self._alike.items() if any(name in slots for name in names)
        }
        self.matcher = Matcher(self.columns)
        for slot in np.flatnonzero(self.columns["kind"] & OFFER).tolist():
            self.matcher.add(slot)

    def _same_plea(self, gist: Gist) -> Case | None:
        likeness = gist.likeness
        names = chain(self._alike.get(likeness.key, ()), self._alike.get(likeness.opening or 0, ()))
        for case in map(self.columns.get, names):
            if case and case.gist and likeness.repeats(case.gist.likeness):
                return case
        return None

    def _new_case(self, post_id: str) -> Case:
        name = case_id(post_id)
        # A case outlives its first post, whose id may return once its deletion is forgotten.
        while name in self.columns.slots:
            name = case_id(name)
        return Case(name)

    def _without(self, before: Case, gone: Iterable[str]) -> Case:
        if before.lead and before.lead.id not in gone:
            for name in gone:
                del before.posts[name]
            return before
        case, gists = Case(before.id, handling=before.handling), {}
        for post in before.posts.values():
            if post.id not in gone:
                if post.text not in gists:
                    gists[post.text] = gist_of(post.text, self._finder)
                case.add(post, gists[post.text])
        return case


def _asks_again(case: Case, report: Report) -> bool:
    """Retweets go on long after help has come. The same words written afresh may be a new plea."""
    handling = case.handling
    return (
        not case.active
        and handling.corrections.get("aid") != "none"
        and report.written > handling.changed - 1
        and not is_retweet(report.text)
    )
