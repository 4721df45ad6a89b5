"""Word, character and part-of-speech n-grams, alone and together, as in the Spanish study."""

from collections.abc import Sequence
from importlib import import_module
from importlib.util import find_spec
from itertools import combinations

import numpy as np
from scipy import sparse

from ...models.arrays import Floats, Sparse
from ...models.errors import InputError
from ...models.text.featuriser import Featuriser
from ...models.text.terms import PAIR_FAMILY
from ...models.weighting.contingency import contingency
from .classifiers import classifiers_named
from .ngrams import count_ngrams, tokens_of
from .plots import dots
from .results import Results, Table, by_fold, comparison, in_parts, macro, paired_cells
from .task import Fold, Task
from .weighting import weigh

NO_TAGGER = (
    "Parts of speech were left out: they need `pip install '.[pos]'` and a spaCy model, "
    "named by --tagger."
)
_USUAL_TAGGER = "en_core_web_sm"
_LEAST_SHARE = 0.001
_REFERENCE = "words + characters"


def parts_of_speech(texts: Sequence[str], tagger: str) -> list[list[str]]:
    """`tagger` is the name or folder of a spaCy model."""
    if not find_spec("spacy"):
        raise InputError("parts of speech need spaCy: pip install '.[pos]'")
    spacy = import_module("spacy")

    try:
        model = spacy.load(tagger, exclude=["parser", "ner", "lemmatizer", "senter"])
    except OSError as error:
        problem = f"there is no spaCy model {tagger}: install it, or give its folder"
        raise InputError(problem) from error
    whole = (text.encode(errors="replace").decode() for text in texts)
    tags = [[token.pos_ for token in post if token.pos_] for post in model.pipe(whole)]
    if not any(tags):
        raise InputError(f"the spaCy model {tagger} gives no parts of speech")
    return tags


def study_features(task: Task, tagger: str | None) -> Results:
    texts, targets = task.dataset.texts, task.dataset.targets
    tagger = tagger or (_USUAL_TAGGER if find_spec(_USUAL_TAGGER) and find_spec("spacy") else None)
    task.progress("Counting n-grams", 0)
    tagged = {"POS": count_ngrams(parts_of_speech(texts, tagger), 3)} if tagger else {}
    featuriser = Featuriser()
    characters = featuriser.fit_transform(texts)[:, featuriser.families_ > PAIR_FAMILY]
    kinds = {"words": count_ngrams(tokens_of(texts), 3), "characters": characters} | tagged
    unions = [each for size in range(len(kinds)) for each in combinations(kinds, size + 1)]
    classifiers = classifiers_named(["logistic", "svm"])

    def tf_idf(X: Sparse, fold: Fold) -> Sparse:
        X = X[:, fold.known_terms(X, max(2, round(_LEAST_SHARE * len(fold.learn))))]
        return weigh(X, contingency(X[fold.learn], targets[fold.learn]), "TF-IDF")

    def contend(fold: Fold) -> dict[tuple[str, str], Floats]:
        blocks, logits = {kind: tf_idf(X, fold) for kind, X in kinds.items()}, {}
        for union in unions:
            X = sparse.hstack([blocks[kind] for kind in union], "csr") / np.sqrt(len(union))
            for name, classify in classifiers.items():
                logits[name, " + ".join(union)] = classify(X, targets, fold)
        return logits

    parts = in_parts(task.cross_validate(contend))
    panels = {name: macro(scores) for name, scores in parts.items()}
    tables = [
        comparison(f"features-{name}", f"Features under {name}", scores, _REFERENCE)
        for name, scores in parts.items()
    ]
    pairs = {union: (f1, panels["svm"][union]) for union, f1 in panels["logistic"].items()}
    rivals = Table(
        "features-classifiers",
        "Logistic regression against the SVM",
        ["features", "lead", "p", "Holm p"],
        [[union, *cells] for union, cells in paired_cells(pairs).items()],
    )
    note = "TF-IDF of word and POS 1-3-grams and character 2-5-grams in at least 0.1% of the posts."
    return Results(
        [*tables, rivals, by_fold("features", parts, "classifier")],
        [dots("features", f"Features for {task.label}", panels, "macro-F1")],
        [note, f"Parts of speech are from {tagger}." if tagger else NO_TAGGER],
    )
