"""Publishes each active need's best offers, and again when they change."""

import time

import numpy as np

from .cases import ACTIVE
from .changes import Changes
from .columns import NEED
from .queue import ranked
from .triage import Triage
from .views import match_view

_MOST_AT_ONCE = 500


class MatchFeed:
    """Any new offer may change any need's matches, so the work is done in slices of time."""

    def __init__(self, triage: Triage) -> None:
        self._triage = triage
        self._published: dict[str, int] = {}
        self.waiting = 0

    def advance(self, now: float, budget_s: float, changes: Changes) -> None:
        """Those that have waited longest go first, and among them the queue's order holds."""
        deadline, columns = time.perf_counter() + budget_s, self._triage.columns
        matched = columns["matched"]
        stale = np.flatnonzero(columns.of_kind(NEED, ACTIVE) & (matched < columns.offer_changes))
        self.waiting = len(stale)
        if len(stale) > _MOST_AT_ONCE:
            cut = np.partition(matched[stale], _MOST_AT_ONCE)[_MOST_AT_ONCE]
            stale = stale[matched[stale] <= cut]
        for slot in ranked(columns, stale, "priority", now, _MOST_AT_ONCE):
            need = columns.cases[slot]
            matches = self._triage.matcher.best(need)
            offers = hash(tuple(match.offer.id for match in matches))
            if self._published.get(need.id) != offers:
                self._published[need.id] = offers
                views = [match_view(need, match) for match in matches]
                post_id = need.lead and need.lead.id
                changes.publish(
                    "matches", need.id, {"id": need.id, "post_id": post_id, "offers": views}
                )
            matched[slot] = columns.offer_changes
            self.waiting -= 1
            if time.perf_counter() > deadline:
                break
        if len(self._published) > 2 * len(columns.slots):
            kept = self._published.keys() & columns.slots.keys()
            self._published = {name: self._published[name] for name in kept}
