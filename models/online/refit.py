"""Runs MR, GWO and SW again on feedback, and fits what to add to each reader's logits.

The training posts are gone, so three things stand in for them: the model's weights, from which
the fit may stray only so far; each class's centre, which may move little; and some other posts, on
which the model should go on saying what it said.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_softmax

from ..arrays import Bools, Floats, Hashes, Ints, Sparse
from ..fast.class_counts import pack_counts, unpack_counts
from ..labels.schema import AID
from ..model import Model
from ..selection.gwo import GWOSelector
from ..text.counting import TermCounts
from ..text.terms import FAMILY_WORTH
from ..weighting.contingency import Contingency, contingency
from ..weighting.sw import sw_weights
from .space import class_centres, read_both, telling_part, trust
from .update import Update, new_term_weight

_FEWEST_POSTS = 2
_MOST_TERMS, _KEPT_SHARE = 30_000, 0.5
# The inverse of each reader's ridge penalty. The second has more to lose on other events.
_C = (20.0, 8.0)
_CENTRE_WEIGHT, _REHEARSAL_WEIGHT = 5.0, 0.3
# The more of a class's old posts had a term, the more it costs to move.
_OLD_TERM_WEIGHT = 30.0
_ITERATIONS = 60


class Refit(NamedTuple):
    # The model with the feedback's words in its lexicon, and the change to that.
    base: Model
    update: Update
    # Old and new posts together, with a column for each row of the update.
    counts: Contingency
    selected: int

    def settled(self, update: Update) -> Model:
        """A model in its own right, from what the guards left of the update."""
        model = self.base.updated(update)
        order = np.argsort(np.concatenate([self.base.fast.linear.terms, self.update.terms]))
        counts = pack_counts(Contingency(*(count[:, order] for count in self.counts)))
        return replace(model, fast=replace(model.fast, class_counts=counts), online=None)


class _Posts(NamedTuple):
    values: Sparse
    # By post, reader and column, and by post and column.
    logits: Floats
    trust: Floats


def refit(
    model: Model,
    texts: Sequence[str],
    targets: Floats,
    groups: Ints,
    rehearsal: Sequence[str],
    deployed: Hashes,
    selector: GWOSelector,
) -> Refit:
    """The search starts from the `deployed` terms. It chooses the terms whose weights may change:
    the model's other terms stay as they are, since other labels and other events need them."""
    schema, linear = model.schema, model.fast.linear
    texts = [telling_part(model.fast, text) for text in texts]
    counted = TermCounts(model.fast.alphabet, texts)
    common = counted.matrix.getnnz(axis=0) >= _FEWEST_POSTS
    taught = np.asarray(~np.isnan(targets).all(axis=0))
    chosen = _select(counted, common, targets[:, taught], groups, deployed, selector)
    new = chosen & ~np.isin(counted.hashes, linear.terms)
    terms = np.concatenate([linear.terms, counted.hashes[new]])
    families = np.concatenate([linear.families, counted.families[new]])
    free = np.flatnonzero(np.isin(terms, counted.hashes[chosen]))
    counts = _merged(model, contingency(counted.of(terms), targets))
    scales = sw_weights(counts)[free].astype(np.float64)
    model = _with_words(
        model, np.intersect1d(counted.hashes[common], counted.vocabulary()), targets
    )
    norm_weights = np.append(linear.sw_weights, np.full(new.sum(), new_term_weight(linear)))

    def posts(texts: Sequence[str], counted: TermCounts) -> _Posts:
        values = counted.of(terms) @ sparse.diags(FAMILY_WORTH[families])
        norms = np.sqrt(np.maximum(values @ norm_weights**2, 1e-12))
        logits, familiarity = read_both(model, texts)
        scaled = sparse.diags(1 / norms) @ values[:, free] @ sparse.diags(scales)
        return _Posts(scaled.tocsr(), logits, trust(familiarity, schema))

    feedback = posts(texts, counted)
    rehearsed = posts(rehearsal, TermCounts(model.fast.alphabet, rehearsal))
    centres = np.pad(class_centres(model.fast), ((0, new.sum()), (0, 0)))[free] * scales[:, None]
    effects = np.zeros((feedback.logits.shape[1], len(terms), schema.width), np.float32)
    for head, columns in schema:
        for reader, effect in enumerate(effects if taught[columns.start] else ()):
            single = head.kind == "single"
            weights = _fit(feedback, rehearsed, targets, centres, reader, columns, single)
            effect[free, columns] = weights * scales[:, None]
    effects = effects[:, :, taught]
    second = effects[1] if model.second else effects[0, :0]
    added, bias = (
        (counted.hashes[new], counted.families[new]),
        np.zeros((2, taught.sum()), np.float32),
    )
    update = Update(*added, np.flatnonzero(taught), effects[0], second, bias)
    return Refit(model, update, counts, len(free))


def _select(
    counted: TermCounts,
    common: Bools,
    targets: Floats,
    groups: Ints,
    deployed: Hashes,
    selector: GWOSelector,
) -> Bools:
    chosen = common.copy()
    if common.any():
        values = counted.matrix[:, common] @ sparse.diags(FAMILY_WORTH[counted.families[common]])
        selector.set_params(
            max_features=int(np.clip(_KEPT_SHARE * common.sum(), 1, _MOST_TERMS)),
            initial_mask=np.isin(counted.hashes[common], deployed),
        )
        chosen[common] = selector.fit(values, targets, groups).get_support()
    return chosen


def _merged(model: Model, fresh: Contingency) -> Contingency:
    """No old post is known to have had a term that the model lacks."""
    known = len(model.fast.linear.terms)
    a, b, c, d = unpack_counts(model.fast.class_counts, model.schema.width, known)
    added = fresh.inside_with.shape[1] - known
    inside, outside = (a + b)[:, :1], (c + d)[:, :1]
    a, c = (np.pad(count, ((0, 0), (0, added))) for count in (a, c))
    return Contingency(*map(np.add, (a, inside - a, c, outside - c), fresh))


def _with_words(model: Model, words: Hashes, targets: Floats) -> Model:
    # The gate trusts the fast reader on words that it knows, so those need lessons in aid.
    schema, linear = model.schema, model.fast.linear
    if AID in schema.heads and np.isnan(targets[:, schema.columns(AID.name)]).mean() > 0.5:
        return model
    linear = linear._replace(lexicon=np.union1d(linear.lexicon, words))
    return replace(model, fast=replace(model.fast, linear=linear))


def _fit(
    feedback: _Posts,
    rehearsed: _Posts,
    targets: Floats,
    centres: Floats,
    reader: int,
    columns: slice,
    single: bool,
) -> Floats:
    """Logistic regression with the reader's logits as offsets, which scikit-learn's lacks."""
    known = ~np.isnan(targets[:, columns.start])
    values, truth = feedback.values[known], targets[known, columns]
    shape = len(centres), truth.shape[1]
    offsets, trusts = feedback.logits[known, reader, columns], feedback.trust[known, columns]
    ridge = 1 / _C[reader] + _OLD_TERM_WEIGHT * centres[:, columns]
    # A rehearsed post matters less the further it is from changing its label.
    nearness = expit(rehearsed.logits[:, reader, columns] / 3)
    stiffness = _REHEARSAL_WEIGHT * 4 * nearness * (1 - nearness)

    def loss_and_gradient(flat: Floats) -> tuple[float, Floats]:
        weights = flat.reshape(shape)
        logits = offsets + trusts * (values @ weights)
        if single:
            log_on = log_softmax(logits, axis=1)
            loss, scores = -(truth * log_on).sum(), np.exp(log_on)
        else:
            loss, scores = (np.logaddexp(0, logits) - truth * logits).sum(), expit(logits)
        moved, along = rehearsed.values @ weights, centres.T @ weights
        penalty = (
            (ridge * weights**2).sum()
            + (stiffness * moved**2).sum()
            + _CENTRE_WEIGHT * (along**2).sum()
        )
        gradient = values.T @ (trusts * (scores - truth)) + rehearsed.values.T @ (stiffness * moved)
        gradient += ridge * weights + centres @ (_CENTRE_WEIGHT * along)
        return float(loss + penalty / 2), gradient.ravel()

    start, options = np.zeros(np.prod(shape)), {"maxiter": _ITERATIONS}
    if not start.size:
        return start.reshape(shape)
    best = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options=options)
    return best.x.reshape(shape)
