"""Offers matched to FIRE's needs, beside TF-IDF cosine."""

from collections.abc import Iterable
from pathlib import Path

import msgspec
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from tocsin.models import load
from tocsin.pipelines.training.corpus import read_rows
from tocsin.pipelines.triage.cases import Case
from tocsin.pipelines.triage.changes import Changes
from tocsin.pipelines.triage.places.finder import PlaceFinder
from tocsin.pipelines.triage.places.gazetteer import load_gazetteer
from tocsin.pipelines.triage.reports import Record
from tocsin.pipelines.triage.triage import Triage
from tocsin.pipelines.triage.wording import read_wording

from ..harness.table import Table

DEPTH = 100
PEERS = {
    "TF-IDF cosine, words": {"stop_words": "english", "sublinear_tf": True},
    "TF-IDF cosine, characters 3-5": {"analyzer": "char_wb", "ngram_range": (3, 5)},
}
Wanted = list[tuple[Case, set[str]]]


def filled_board(data: Path, tuning: bool) -> tuple[Triage, Wanted]:
    """FIRE says which posts are needs and offers. The model gives their resources and scores."""
    rows = [row for row in read_rows(data / "fire2017.jsonl") if row["aid"] != "none"]
    triage = Triage(PlaceFinder(load_gazetteer()))
    for row, labels in zip(rows, load().predict([row["text"] for row in rows]), strict=True):
        triage.add(msgspec.convert(labels | row, Record), 2e9, Changes())
    case_of = {post: case for case in triage.columns.cases for post in case.posts}
    pairs = read_rows(data / "fire2017_matches.jsonl")[0 if tuning else 1 :: 2]
    return triage, [
        (case_of[pair["need"]], {case_of[post].id for post in pair["availability"]})
        for pair in pairs
    ]


def scores(wanted: Wanted, rankings: Iterable[list[str]]) -> np.ndarray:
    """For each need: precision at 5, recall at 20 and average precision."""
    rows = []
    for (_, right), ranking in zip(wanted, rankings, strict=True):
        hits = np.array([name in right for name in ranking[:DEPTH]], float)
        precisions = hits.cumsum() / np.arange(1, len(hits) + 1)
        rows.append(
            [hits[:5].sum() / 5, hits[:20].sum() / len(right), precisions @ hits / len(right)]
        )
    return np.array(rows)


def ours(triage: Triage, wanted: Wanted) -> np.ndarray:
    found = (triage.matcher.best(need, DEPTH) for need, _ in wanted)
    return scores(wanted, ([match.offer.id for match in matches] for matches in found))


def matching(data: Path, tuning: bool) -> Table:
    triage, wanted = filled_board(data, tuning)
    offers = [case for case in triage.columns.cases if case.labels().aid != "need"]
    results = {"Tocsin": ours(triage, wanted)}
    for name, settings in PEERS.items():
        vectoriser = TfidfVectorizer(**settings).fit(map(_text, triage.columns.cases))
        needs = vectoriser.transform(_text(need) for need, _ in wanted)
        cosines = (needs @ vectoriser.transform(map(_text, offers)).T).toarray()
        results[name] = scores(
            wanted, ([offers[at].id for at in np.argsort(-row)] for row in cosines)
        )
    lines = []
    for name, figures in results.items():
        lead = 100 * (results["Tocsin"] - figures)[:, 2]
        error = lead.std(ddof=1) / np.sqrt(len(lead))
        gap = f"{lead.mean():+.1f} ± {error:.1f}" if lead.any() else ""
        lines.append([name, *(f"{100 * figure:.1f}" for figure in figures.mean(axis=0)), gap])
    note = f"{len(wanted)} needs, each with 5 listed matches among {len(offers)} folded offers."
    header = ["ranking", "precision at 5", "recall at 20", "MAP", "Tocsin's lead in MAP ± s.e."]
    return Table("Matching", note, header, lines)


def _text(case: Case) -> str:
    return read_wording(case.lead.text).text.removeprefix("RT @")
