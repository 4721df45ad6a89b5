"""Merges several people's labels for one post, and measures how far they agree."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import combinations

import msgspec
import numpy as np

from ...models.labels.schema import Head
from .heads import Choice

# One post's label from each person.
Ballot = Mapping[Hashable, Choice]
_MOST_PEOPLE = 10


class Agreement(msgspec.Struct, frozen=True):
    # How many posts were labelled more than once.
    posts: int
    # Cohen's kappa, averaged over pairs of people. None if all gave one and the same class.
    kappa: float | None

    def __str__(self) -> str:
        kappa = "undefined" if self.kappa is None else f"{self.kappa:.2f}"
        return f"{self.posts:,} post(s) merged by majority vote, Cohen's kappa {kappa}"


def majority(head: Head, ballots: Sequence[Ballot]) -> list[Choice | None]:
    """Each post's commonest label. A tie goes to the class that is commoner over all posts."""
    overall = Counter(choice for ballot in ballots for choice in ballot.values())
    usual = np.average(list(overall), 0, list(overall.values())) > 0.5 if overall else False

    def winner(choices: list[Choice]) -> Choice | None:
        if len(choices) < 2:
            return choices[0] if choices else None
        if head.kind == "multi":
            share = np.mean(choices, axis=0)
            return tuple(np.where(share == 0.5, usual, share > 0.5))
        votes = Counter(choices)
        return max(votes, key=lambda choice: (votes[choice], overall[choice], choice))

    return [winner(list(ballot.values())) for ballot in ballots]


def agreement(ballots: Sequence[Ballot]) -> Agreement | None:
    shared: list[Ballot] = [ballot for ballot in ballots if len(ballot) > 1]
    if not shared:
        return None
    from sklearn.metrics import cohen_kappa_score

    if len({person for ballot in shared for person in ballot}) > _MOST_PEOPLE:
        # In a crowd, two people share too few posts, so first labels are set against second ones.
        shared = [dict(zip(range(_MOST_PEOPLE), b.values(), strict=False)) for b in shared]
    codes: dict[Choice, int] = {}
    pairs = defaultdict(list)
    for ballot in shared:
        for people in combinations(sorted(ballot, key=str), 2):
            pairs[people].append([codes.setdefault(ballot[one], len(codes)) for one in people])
    varied = [both for both in map(np.array, pairs.values()) if np.ptp(both)]
    kappas = [cohen_kappa_score(*both.T) for both in varied]
    mean = float(np.average(kappas, weights=list(map(len, varied)))) if varied else None
    return Agreement(len(shared), mean)
