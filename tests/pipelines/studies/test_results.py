import csv
import sys

import numpy as np
import pytest
from scipy.stats import t
from tocsin.pipelines.studies.plots import dots
from tocsin.pipelines.studies.results import Results, Table, comparison, holm, paired_p
from tocsin.pipelines.studies.saving import NO_PLOTS, save

BASE = np.array([50.0, 70, 60, 80])


def test_the_t_test_is_paired():
    gaps = np.array([1.0, 2, 1, 2])
    statistic = gaps.mean() / (gaps.std(ddof=1) / 2)
    assert paired_p(BASE + gaps, BASE) == pytest.approx(2 * t.sf(statistic, 3))
    assert (paired_p(BASE, BASE), paired_p(BASE + 1, BASE)) == (1, 0)


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_a_comparison_puts_the_best_first_with_its_lead_over_the_reference():
    scores = {name: np.c_[BASE + lead, BASE] for name, lead in {"a": 0, "b": 2, "c": -1}.items()}
    rows = comparison("x", "X", scores, "a").rows
    assert [(row[0], row[1], row[4]) for row in rows] == [
        ("b", "67.00", "2.00"),
        ("a", "65.00", ""),
        ("c", "64.00", "-1.00"),
    ]


def hostile_results():
    table = Table("t", "T", ["=name", "lead"], [["@x", "-1.50"]])
    return Results([table], [dots("p", r"$\oops{$", {"panel": {"$a^^$": BASE}}, "F1")])


def test_names_stay_text_in_a_spreadsheet_and_in_a_plot(tmp_path):
    table, plot = save(hostile_results(), tmp_path / "new")
    assert list(csv.reader(table.read_text().splitlines())) == [
        ["'=name", "lead"],
        ["'@x", "-1.50"],
    ]
    assert plot.read_bytes().startswith(b"\x89PNG")


def test_without_matplotlib_the_tables_are_still_written(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    results = hostile_results()
    assert save(results, tmp_path) == [tmp_path / "t.csv"]
    assert results.notes == [NO_PLOTS]
