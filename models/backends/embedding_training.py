"""Trains the FIRE paper's model: stems chosen by TF-IDF, word vectors, logistic regression."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import randomized_svd

from ..arrays import Floats, Sparse
from ..errors import InputError
from ..labels.schema import Schema
from .embedding import EmbeddingReader, term_shares
from .settings import BackendSettings
from .word2vec import is_vector_file, read_word2vec
from .words import WORD, stems

_MOST_TERMS, _DIMENSIONS = 10_000, 300
# A mean of unit vectors is short, so it needs a weak penalty.
_REGRESSION_C = 10


def train_embedding(
    settings: BackendSettings, texts: Sequence[str], targets: Floats, schema: Schema, seed: int
) -> EmbeddingReader:
    posts = [stems(text, settings.language) for text in texts]
    if not any(posts):
        raise InputError("the posts hold nothing but stop words")
    vectoriser = TfidfVectorizer(analyzer=list)  # pyright: ignore[reportArgumentType]
    tfidf: Sparse = vectoriser.fit_transform(posts)
    best = np.argsort(-np.ravel(tfidf.sum(axis=0)), kind="stable")[:_MOST_TERMS]
    terms = vectoriser.get_feature_names_out()[best].tolist()
    if settings.pretrained:
        terms, vectors = _pretrained(settings.pretrained, terms, texts, settings.language)
    else:
        # Latent semantic analysis: terms that share posts get like vectors.
        search: dict[str, Any] = {"n_iter": 3, "random_state": seed}
        _, _, axes = randomized_svd(tfidf[:, best], _DIMENSIONS, **search)
        vectors = axes.T
    vectors = np.asarray(normalize(vectors))
    means = term_shares(posts, {term: column for column, term in enumerate(terms)}) @ vectors
    fits = np.array([_fit_column(means, column) for column in targets.T], np.float32)
    weights = np.asarray(vectors @ fits[:, :-1].T, np.float32)
    return EmbeddingReader(schema, settings.language, terms, weights, fits[:, -1])


def _pretrained(
    source: str, terms: list[str], texts: Sequence[str], language: str
) -> tuple[list[str], Floats]:
    """The terms that have a vector, each with the mean vector of the words that it stands for."""
    words = sorted({word for text in texts for word in WORD.findall(text.lower())})
    if is_vector_file(source):
        words, vectors = read_word2vec(source, set(words), commonest=0)
    else:
        from .token_vectors import word_vectors

        vectors = word_vectors(source, words)
    chosen, forms = set(terms), {}
    for word, vector in zip(words, vectors, strict=True):
        for term in chosen.intersection(stems(word, language)):
            forms.setdefault(term, []).append(vector)
    if not forms:
        raise InputError(f"{source} has no vector for any word of these posts")
    terms = sorted(forms)
    return terms, np.array([np.mean(forms[term], axis=0) for term in terms])


def _fit_column(means: Floats, column: Floats) -> Floats:
    """Coefficients, then the bias. Weights balance the classes, where the paper samples."""
    known = ~np.isnan(column)
    truth = column[known] > 0.5
    if truth.all() or not truth.any():
        return np.append(np.zeros(means.shape[1]), 5 if truth.any() else -5)
    regression = LogisticRegression(C=_REGRESSION_C, class_weight="balanced", max_iter=500)
    regression.fit(means[known], truth)
    return np.append(regression.coef_, regression.intercept_)
