"""The Spanish study's recipe and the FIRE paper's, each beside the fast reader on the same posts.

python -m benchmarks.papers --data DIR
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.pipeline import make_union
from tocsin.models.backends.embedding_training import train_embedding
from tocsin.models.backends.settings import BackendSettings
from tocsin.models.text.alphabet_builder import build_alphabet
from tocsin.models.text.counting import TermCounts
from tocsin.models.text.preprocessing import Preprocessing
from tocsin.pipelines.evaluation.scoring import label_figures
from tocsin.pipelines.training.dataset import Dataset, load_dataset
from tocsin.pipelines.training.lessons import Lessons
from tocsin.pipelines.training.settings import Settings
from tocsin.pipelines.training.splitting import folds
from tocsin.pipelines.training.trainer import train

SPANISH_FOLDS = 5


def fast_reader(learn: Dataset, held: Dataset) -> tuple[np.ndarray, np.ndarray]:
    found = train(Lessons(learn, None, ""), Settings()).model.predict(held.texts)
    return found.scores, found.chosen


def spanish(data: Path) -> None:
    """Emoticons, symbols and usernames; words and characters in 0.1% of posts; regression."""
    posts = load_dataset(data / "posts.jsonl", ["intention"])
    posts = posts.take(np.array(posts.column("source")) == "replab-es")
    counts = TermCounts(build_alphabet(Preprocessing(lowercase=False, links=False)), posts.texts)
    texts = np.array([" ".join(counts.words(row)) for row in range(len(posts))], object)
    truth, found = posts.classes("intention"), {}
    for held in folds(posts, SPANISH_FOLDS):
        shared = {"min_df": 0.001, "lowercase": False}
        features = make_union(
            TfidfVectorizer(token_pattern=r"\S+", ngram_range=(1, 2), **shared),
            TfidfVectorizer(analyzer="char", ngram_range=(2, 5), **shared),
        )
        learnt, shown = features.fit_transform(texts[~held]), features.transform(texts[held])
        given = {"fast reader": fast_reader(posts.take(~held), posts.take(held))[1].argmax(axis=1)}
        for name, weights in (("recipe", None), ("recipe, classes balanced", "balanced")):
            regression = LogisticRegression(C=3, class_weight=weights, max_iter=300, tol=1e-3)
            given[name] = regression.fit(learnt, truth[~held]).predict(shown)
        for name, classes in given.items():
            found.setdefault(name, []).append(f1_score(truth[held], classes, average="macro"))
    print(f"Intention on {len(posts):,} Spanish posts, macro-F1 over {SPANISH_FOLDS} folds")
    for name, scores in found.items():
        print(f"  {name}: {100 * np.mean(scores):.1f} (sd {100 * np.std(scores):.1f})", flush=True)


def fire(data: Path) -> None:
    """The file's own folds, less the near-duplicates of the fold that is scored."""
    posts = load_dataset(data / "fire2017.jsonl", ["aid"])
    numbers, found = np.array(posts.column("fold")), {}
    for number in np.unique(numbers):
        held = posts.take(numbers == number)
        learn = posts.take(~np.isin(posts.groups, held.groups))
        recipe = train_embedding(
            BackendSettings("embedding"), learn.texts, learn.targets, learn.schema, 0
        )
        scored = {"recipe": recipe.score(held.texts), "fast reader": fast_reader(learn, held)[0]}
        for name, scores in scored.items():
            figures = label_figures(posts.schema.heads[0], held.targets == 1, scores, scores > 0.5)
            found.setdefault(name, []).append(
                [
                    (each.average_precision, each.precision_at_100, each.recall_at_1000)
                    for each in figures.classes.values()
                ]
            )
    print("FIRE 2017, means over five folds: AP, P@100, Recall@1000")
    for name, runs in found.items():
        need, availability = (100 * np.mean(runs, axis=0)).round(1)
        mean = 100 * np.mean(runs, axis=(0, 1))[0]
        print(f"  {name}: need {need}, availability {availability}, MAP {mean:.1f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, required=True)
    data = parser.parse_args().data
    spanish(data)
    fire(data)


if __name__ == "__main__":
    main()
