"""scikit-learn: TF-IDF of words (1-2) and characters (2-5), then a linear model for each label."""

from pathlib import Path

import numpy as np
from scipy.sparse import hstack
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import SGDClassifier

FILE = "sklearn.npz"
# char_wb is the quicker of the two character analysers.
NGRAM_RANGES = {"word": (1, 2), "char_wb": (2, 5)}
FITTED = ("classes_", "coef_", "intercept_")


def _vectorizer(analyzer: str, **options: object) -> TfidfVectorizer:
    ngrams = NGRAM_RANGES[analyzer]
    return TfidfVectorizer(analyzer=analyzer, ngram_range=ngrams, dtype=np.float32, **options)


def train(rows: list[dict], labels: list[str], folder: Path) -> None:
    texts = [row["text"] for row in rows]
    arrays, blocks = {}, []
    for analyzer in NGRAM_RANGES:
        # Pruning rare terms makes the look-ups quicker.
        vectorizer = _vectorizer(analyzer, min_df=0.001)
        blocks.append(vectorizer.fit_transform(texts))
        arrays[f"{analyzer}.terms"] = vectorizer.get_feature_names_out().astype(str)
        arrays[f"{analyzer}.idf"] = vectorizer.idf_
    features = hstack(blocks, format="csr")
    for label in labels:
        classifier = SGDClassifier("log_loss", alpha=1e-5, random_state=0)
        classifier.fit(features, [row[label] for row in rows])
        arrays |= {f"{label}.{name}": getattr(classifier, name) for name in FITTED}
    np.savez(folder / FILE, **arrays)


class Tfidf:
    def __init__(self, folder: Path, labels: list[str]) -> None:
        arrays = np.load(folder / FILE)
        self._vectorizers = []
        for analyzer in NGRAM_RANGES:
            vectorizer = _vectorizer(analyzer, vocabulary=arrays[f"{analyzer}.terms"].tolist())
            vectorizer.idf_ = arrays[f"{analyzer}.idf"]
            self._vectorizers.append(vectorizer)
        self._classifiers = [SGDClassifier("log_loss") for _ in labels]
        for label, classifier in zip(labels, self._classifiers, strict=True):
            for name in FITTED:
                setattr(classifier, name, arrays[f"{label}.{name}"])

    def predict(self, texts: list[str]) -> list[tuple]:
        """For each text, every label's class and score in turn."""
        features = hstack([each.transform(texts) for each in self._vectorizers], format="csr")
        columns = []
        for classifier in self._classifiers:
            scores = classifier.predict_proba(features)
            columns += [classifier.classes_[scores.argmax(1)].tolist(), scores.max(1).tolist()]
        return list(zip(*columns, strict=True))
