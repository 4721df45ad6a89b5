"""What the second reader learns from: labelled posts, and more that its teachers label."""

import random
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_union
from sklearn.svm import LinearSVC
from tokenizers import Tokenizer

from ...models.arrays import Floats
from ...models.labels.activation import probabilities
from ...models.labels.calibration import fit_calibration
from ...models.labels.schema import STANDARD
from ...models.second.cleaning import clean
from ...models.second.distillation import Teacher
from ...models.second.export import tokenise
from .corpus import Corpus, Row, overlap_key
from .nonsense import no_opinion, nonsense

# How many posts to take from each file.
TRANSFER = {
    "crisislex": 14_000,
    "idrisi": 9_000,
    "munro": 8_000,
    "narmada_chennai": 3_000,
    "replab2013": 9_000,
    "isarcasm": 2_000,
}
_AID = STANDARD.columns("aid")
# An SVM's margins are about a third the size of logits, so it has a quarter of the say.
_ENCODER_WEIGHT, _NGRAM_WEIGHT = 0.75, 0.75
# A real post's own label counts this much, and the teachers' opinion the rest.
_LABEL_SHARE = 0.7
_PLAIN_REPEATS = 2
_NONSENSE_POSTS = 700


def transfer_posts(corpus: Corpus, seed: int) -> list[Row]:
    """Distinct public posts without our labels."""
    chance, chosen = random.Random(seed), []
    for name, count in TRANSFER.items():
        distinct = list({overlap_key(row["text"]): row for row in corpus.other(name)}.values())
        chosen += chance.sample(distinct, min(count, len(distinct)))
    return chosen


class Lessons(NamedTuple):
    texts: list[str]
    targets: Floats
    # A teacher's vector for each text, or NaN where it has none.
    vectors: Floats


class Syllabus:
    """The posts that teachers are asked about. Dev posts only calibrate them, and go no further."""

    def __init__(self, corpus: Corpus, transfer: list[Row], seed: int) -> None:
        self.corpus, self._transfer = corpus, transfer
        self._written = corpus.written() + corpus.written("plain") * _PLAIN_REPEATS
        self._mash = nonsense(_NONSENSE_POSTS, seed)
        rows = corpus.dev + corpus.train + transfer + self._written
        self.texts = [row["text"] for row in rows] + self._mash
        # The texts from here on have targets of their own, and need no teacher's opinion.
        self.judged = len(rows) - len(self._written)

    def lessons(self, logits: Floats, vectors: Floats) -> Lessons:
        """From the teachers' logits and vectors for `texts`."""
        corpus = self.corpus
        dev, train = len(corpus.dev), len(corpus.train)
        calibration = fit_calibration(logits[:dev], STANDARD.targets(corpus.dev), STANDARD)
        opinions = probabilities(calibration.apply(logits[dev : self.judged]), STANDARD)
        labelled = _LABEL_SHARE * STANDARD.targets(corpus.train)
        labelled += (1 - _LABEL_SHARE) * opinions[:train]
        taught, requests = opinions[train:], [_is_request(row) for row in self._transfer]
        taught[requests, _AID.start] = (taught[requests, _AID.start] + 1) / 2
        taught[taught[:, _AID].max(1) < 0.2, STANDARD.columns("resources")] = np.nan
        given = STANDARD.targets(self._written), no_opinion(len(self._mash), STANDARD)
        return Lessons(self.texts[dev:], np.vstack([labelled, taught, *given]), vectors[dev:])


def first_lessons(teacher: Teacher, tokenizer: Tokenizer, syllabus: Syllabus, seed: int) -> Lessons:
    by_head, vectors = teacher.explain(tokenise(tokenizer, syllabus.texts))
    logits, corpus = by_head[:, -1], syllabus.corpus
    margins = _ngram_margins(corpus.train + corpus.written(), syllabus.texts, seed)
    logits[:, : _AID.stop] = _ENCODER_WEIGHT * logits[:, : _AID.stop] + _NGRAM_WEIGHT * margins
    return syllabus.lessons(logits, vectors)


def _is_request(row: Row) -> bool:
    """Whether Munro's labellers marked a text message as asking for a named resource."""
    flags = row.get("flags", ())
    return row.get("genre") == "direct" and "request" in flags and len(flags) > 1


def _ngram_margins(rows: list[Row], texts: list[str], seed: int) -> Floats:
    """A second teacher, which is weaker than the encoder but errs in other places."""
    shared = {"preprocessor": clean, "sublinear_tf": True, "min_df": 3}
    features = make_union(
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+|[^\w\s]", **shared),
        TfidfVectorizer(ngram_range=(2, 5), analyzer="char_wb", **shared),
    )
    known, asked = features.fit_transform([row["text"] for row in rows]), features.transform(texts)
    svm = LinearSVC(C=0.2, tol=0.01, random_state=seed)
    columns = STANDARD.targets(rows)[:, : _AID.stop].T
    return np.column_stack([svm.fit(known, column).decision_function(asked) for column in columns])
