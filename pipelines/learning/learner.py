"""Takes corrections and gives the updated model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from ...models.arrays import Floats
from ...models.labels.activation import probabilities
from ...models.model import Model
from ...models.online.corrector import Corrector, Example
from ...models.online.remembering import forgetting, remembering
from ...models.online.update import Update
from ..store.records import Deployment
from .corrections import Arrival, Correction, is_held_out, read_correction
from .reference import Reference
from .scrutiny import Scrutiny

_POSTS_AT_ONCE = 250
# The first force takes even a confident mistake to the boundary. The side effects of such moves
# add up, so the force falls as the lessons grow, to about half after 600 of them.
_FIRST_FORCE, _LEAST_FORCE, _FORCE_LESSONS = 12.0, 4.0, 200
# For corrections like those that a refresh has just learnt from.
_GENTLE_FORCE = 4.0


class Scored(NamedTuple):
    """Corrections, and the scores by post, reader and column that they got before being learnt."""

    targets: Floats
    scores: Floats
    familiarity: Floats


class Proposal(NamedTuple):
    update: Update
    # For each label that is held back, wholly or in part, why.
    withheld: dict[str, str]
    # In points, against the origin on the reference set.
    reference: dict[str, float]


@dataclass
class _Lesson:
    correction: Correction
    # By reader and column. Making their opposites unlearns the correction.
    moves: Floats


class Learner:
    """Not for two threads at once. The models that it gives may be used from any."""

    def __init__(
        self,
        model: Model,
        reference: Reference | None = None,
        on_scored: Callable[[Scored], None] = lambda scored: None,
    ) -> None:
        self.base, self.on_scored = remembering(model), on_scored
        self._reference = reference or Reference(self.base)
        self._corrector = Corrector(self.base)
        self._lessons: dict[str, _Lesson] = {}
        self._scrutinies = {head.name: Scrutiny(head) for head in model.schema.heads}
        self._discarded: dict[str, set[str]] = {name: set() for name in self._scrutinies}
        self._taught = self._forceful = 0

    def teach(self, rows: Iterable[Mapping[str, Any]]) -> Model:
        """Learn rows of `id`, `text` and labels, and return the model with all that the guards
        allow. Raises `InputError`, having learnt nothing, if a row cannot be read."""
        self._taught += self.learn([read_correction(row, self.base.schema) for row in rows])
        version = f"{self.base.version}+{self._taught}"
        return forgetting(self.base).updated(self.propose().update, version)

    def catch_up(self, arrivals: Iterable[Arrival], deployment: Deployment) -> int:
        """Learn those that the deployment's base has not. Returns how many were news."""
        held_out, fresh = [], []
        for each in arrivals:
            if each.at < deployment.feedback_since:
                continue
            if each.at > deployment.refreshed_until:
                fresh.append(each.correction)
            elif is_held_out(each.correction.text):
                held_out.append(each.correction)
        return self.learn(held_out, gently=True) + self.learn(fresh)

    def learn(self, corrections: Iterable[Correction], gently: bool = False) -> int:
        """Returns how many of them were news."""
        latest: dict[str, Correction] = {}
        for correction in corrections:
            latest.pop(correction.id, None)
            latest[correction.id] = correction.fitting(self.base.schema)
        news = [
            new
            for new in latest.values()
            if new != self._learnt(new.id) and (new.labels or new.id in self._lessons)
        ]
        for start in range(0, len(news), _POSTS_AT_ONCE):
            self._learn(news[start : start + _POSTS_AT_ONCE], gently)
        return len(news)

    def doubted(self) -> dict[str, set[str]]:
        """By label, the posts whose corrections look careless."""
        return {
            name: self._discarded[name] | (scrutiny.recent_posts if scrutiny.doubted else set())
            for name, scrutiny in self._scrutinies.items()
        }

    def propose(self) -> Proposal:
        """What has been learnt, less what is in doubt and what would fall back."""
        doubted = {name: each for name, each in self._scrutinies.items() if each.doubted}
        suspects: dict[str, Floats] = {}
        for name, scrutiny in doubted.items():
            for post in scrutiny.recent_posts & self._lessons.keys():
                suspects[post] = suspects.get(post, 0) + self._moves_of(post, name)
        suspects = {post: moves for post, moves in suspects.items() if moves.any()}
        examples = self._examples_of(suspects)
        for example, moves in zip(examples, suspects.values(), strict=True):
            self._corrector.move(example, -moves)
        update = self._corrector.update()
        for example, moves in zip(examples, suspects.values(), strict=True):
            self._corrector.move(example, moves)
        update = update.scaled(self._taught_columns(suspects))
        update, shares, figures = self._reference.restrain(self.base, update)
        withheld = dict.fromkeys(doubted, "its latest corrections look careless")
        for name, share in shares.items():
            if share < 1:
                withheld[name] = f"cut to {share:.0%}, or it falls back on the reference set"
        return Proposal(update, withheld, figures)

    def _learn(self, corrections: list[Correction], gently: bool) -> None:
        schema, corrector = self.base.schema, self._corrector
        replaced = [each.id for each in corrections if each.id in self._lessons]
        for post, example in zip(replaced, self._examples_of(replaced), strict=True):
            corrector.move(example, -self._lessons.pop(post).moves)
            for discarded in self._discarded.values():
                discarded.discard(post)
        if not (corrections := [each for each in corrections if each.labels]):
            return
        examples = corrector.examples([each.text for each in corrections])
        targets = schema.targets([each.labels for each in corrections])
        # By the better reader.
        unchanged = probabilities(np.array([each.logits[-1] for each in examples]), schema)
        scored, expired = [], []
        for correction, example, truth, before in zip(
            corrections, examples, targets, unchanged, strict=True
        ):
            scored.append(scores := corrector.score(example))
            corrector.move(example, moves := corrector.moves(scores, truth, self._force(gently)))
            self._lessons[correction.id] = _Lesson(correction, moves.astype(np.float32))
            for head, at in schema:
                if not np.isnan(truth[at.start]):
                    seen = truth[at], before[at], scores[-1, at]
                    if post := self._scrutinies[head.name].see(correction.id, *seen):
                        expired.append((post, head.name))
        self._discard([(post, name) for post, name in expired if post in self._lessons])
        familiarity = np.array([each.familiarity for each in examples], np.float32)
        self.on_scored(Scored(targets, np.array(scored), familiarity))

    def _force(self, gently: bool) -> float:
        if gently:
            return _GENTLE_FORCE
        self._forceful += 1
        return max(_LEAST_FORCE, _FIRST_FORCE / (1 + self._forceful / _FORCE_LESSONS) ** 0.5)

    def _discard(self, labels: list[tuple[str, str]]) -> None:
        examples = self._examples_of(post for post, _ in labels)
        for (post, name), example in zip(labels, examples, strict=True):
            self._corrector.move(example, -(moves := self._moves_of(post, name)))
            self._lessons[post].moves -= moves
            self._discarded[name].add(post)

    def _taught_columns(self, suspects: Mapping[str, Floats]) -> Floats:
        """Where everything was taken back, only rounding is left, and that is no update."""
        taught = np.zeros(self.base.schema.width, bool)
        for post, lesson in self._lessons.items():
            taught |= (lesson.moves != suspects.get(post, 0)).any(axis=0)
        return taught.astype(np.float32)

    def _moves_of(self, post: str, label: str) -> Floats:
        all_moves, columns = self._lessons[post].moves, self.base.schema.columns(label)
        moves = np.zeros_like(all_moves)
        moves[:, columns] = all_moves[:, columns]
        return moves

    def _examples_of(self, posts: Iterable[str]) -> list[Example]:
        texts = [self._lessons[post].correction.text for post in posts]
        return self._corrector.examples(texts) if texts else []

    def _learnt(self, post: str) -> Correction | None:
        return self._lessons[post].correction if post in self._lessons else None
