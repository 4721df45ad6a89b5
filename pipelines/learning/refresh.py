"""One offline run: train a challenger on feedback, judge it, and deploy it if it wins."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from msgspec import structs

from ...models.errors import InputError
from ...models.model import Model
from ...models.online.refit import refit
from ...models.online.remembering import forgetting, remembering
from ...models.selection.gwo import GWOSelector
from ..store.locking import refresh_lock
from ..store.records import Conflict, Decision, Deployment
from ..store.store import Store
from ..training.dataset import load_dataset
from ..training.duplicates import near_duplicate_groups
from .contest import contest
from .corrections import Arrival, Correction, corrections_in, is_held_out
from .learner import Learner
from .reference import Reference, written_posts

log = logging.getLogger(__name__)

FEWEST_CORRECTIONS = 50
_FEWEST_HELD_OUT = 5


@dataclass(frozen=True)
class RefreshSettings:
    # A labelled file to use in place of the written posts.
    reference: str | None = None
    search_s: float = 60
    jobs: int = 1
    seed: int = 0

    def reference_for(self, origin: Model) -> Reference:
        if self.reference is None:
            return Reference(origin)
        return Reference(origin, load_dataset(self.reference, schema=origin.schema))


class Challenge(NamedTuple):
    # Only if it won.
    challenger: Model | None
    decision: Decision


def challenge(
    origin: Model, champion: Model, corrections: Sequence[Correction], settings: RefreshSettings
) -> Challenge:
    """The challenger is `origin` refitted to the corrections that are not held out. The champion
    must not have learnt any that are."""
    if len(corrections) < FEWEST_CORRECTIONS:
        raise InputError(
            f"a refresh needs {FEWEST_CORRECTIONS} labelled posts, and has {len(corrections)}"
        )
    origin = remembering(origin, champion)
    decision = Decision(
        kind="refresh",
        outcome="rejected",
        reason="",
        champion=champion.version,
        corrections=len(corrections),
    )
    texts, targets = _credible(origin, corrections)
    held = np.array([is_held_out(text) for text in texts], bool)
    if min(held.sum(), (~held).sum()) < _FEWEST_HELD_OUT:
        careless = len(texts) < len(corrections)
        why = "the corrections look careless" if careless else "too few corrections differ"
        return Challenge(None, structs.replace(decision, reason=why))
    log.info("Searching terms on %d corrections, with %d held out", (~held).sum(), held.sum())
    search = GWOSelector(
        max_evaluations=32,
        max_seconds=settings.search_s,
        n_jobs=settings.jobs,
        random_state=settings.seed,
    )
    taught = list(texts[~held]), targets[~held]
    groups = near_duplicate_groups(taught[0])
    fitted = refit(origin, *taught, groups, written_posts()[1], champion.fast.linear.terms, search)
    update, _, changes = settings.reference_for(origin).restrain(fitted.base, fitted.update)
    decision = structs.replace(decision, reference=changes)
    if not update.columns.size:
        why = "the challenger falls back on the reference set"
        return Challenge(None, structs.replace(decision, reason=why))
    challenger = fitted.settled(update)
    result = contest(champion, challenger, list(texts[held]), targets[held])
    decision = structs.replace(decision, reason=result.reason, held_out=result.figures)
    if not result.won:
        return Challenge(None, decision)
    source = (
        f"Refreshed from model {origin.version} on {len(taught[0]):,} corrections, over "
        f"{fitted.selected:,} selected terms, of which {len(fitted.update.terms):,} are new."
    )
    # The origin's scores were measured on the origin.
    facts = structs.replace(origin.facts, sources=[*origin.facts.sources, source], figures={})
    return Challenge(forgetting(replace(challenger, facts=facts)), decision)


def refresh_from_files(
    store: Store, paths: Sequence[str], text_field: str | None, settings: RefreshSettings
) -> Decision:
    """The result becomes the origin, so that the learner's own refreshes keep what it learnt."""
    with refresh_lock(store.files):
        current = store.start()
        base = remembering(store.versions.load(current.base).model)
        dataset = load_dataset(paths, schema=base.schema, text_field=text_field)
        for note in dataset.notes:
            log.info("%s", note)
        # A file may be sorted by label, and the check for careless labels reads it in order.
        shuffled = dataset.take(np.random.default_rng(settings.seed).permutation(len(dataset)))
        result = challenge(base, base, corrections_in(shuffled), settings)
        return _conclude(store, current, result, None, current.refreshed_until)


def refresh_from_feedback(
    store: Store, arrivals: Sequence[Arrival], settings: RefreshSettings
) -> Decision:
    """Starts from the origin each time, so a correction that was withdrawn leaves no trace."""
    with refresh_lock(store.files):
        current = store.start()
        loaded = store.versions.load(current.origin)
        origin = remembering(loaded.model)
        base = remembering(store.versions.load(current.base, "accurate", loaded).model, origin)
        # What is deployed has learnt the held-out corrections too, so it is made again without.
        learner = Learner(base, settings.reference_for(origin))
        learner.catch_up(
            (each for each in arrivals if not is_held_out(each.correction.text)), current
        )
        champion = base.updated(learner.propose().update, current.version)
        fitting = (
            each.correction.fitting(origin.schema)
            for each in arrivals
            if each.at >= current.feedback_since
        )
        result = challenge(origin, champion, [each for each in fitting if each.labels], settings)
        return _conclude(store, current, result, current.origin, max(each.at for each in arrivals))


def _credible(origin: Model, corrections: Sequence[Correction]) -> tuple[np.ndarray, np.ndarray]:
    """Texts and targets, without the labels that look careless."""
    learner = Learner(origin)
    learner.learn(corrections)
    targets = origin.schema.targets([each.labels for each in corrections])
    for label, posts in learner.doubted().items():
        targets[[each.id in posts for each in corrections], origin.schema.columns(label)] = np.nan
    kept = ~np.isnan(targets).all(axis=1)
    return np.array([each.text for each in corrections], object)[kept], targets[kept]


def _conclude(
    store: Store, started: Deployment, result: Challenge, origin: str | None, until: float
) -> Decision:
    challenger, decision = result
    version = None
    while challenger and decision.outcome == "rejected":
        # The learner's online updates may have moved the pointer meanwhile, and that is all.
        now = store.start()
        if now.held or (now.base, now.feedback_since) != (started.base, started.feedback_since):
            why = "a rollback holds the model" if now.held else "another was promoted meanwhile"
            decision = structs.replace(
                decision, outcome="held", reason=f"{decision.reason}, but {why}"
            )
            break
        version = version or store.versions.add(challenger)
        wanted = Deployment(
            version=version,
            kind="refresh",
            base=version,
            origin=origin or version,
            refreshed_until=until,
            feedback_since=now.feedback_since,
        )
        try:
            store.deploy(wanted, now.number)
        except Conflict:
            continue
        decision = structs.replace(decision, outcome="promoted", version=version)
    store.record(decision)
    return decision
