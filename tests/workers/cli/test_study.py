import csv

import pytest
from support import run_tocsin
from tocsin.pipelines.training.corpus import WRITTEN

POSTS = WRITTEN / "written.jsonl"


def test_a_study_shows_its_table_and_writes_it_with_the_plots(tmp_path):
    result = run_tocsin(
        *("study", "search", POSTS, "--label", "aid", "--where", "lang=en", "--sample", "200"),
        *("--folds", "2", "--evaluations", "3", "--max-features", "300", "--out", tmp_path),
    )
    assert result.returncode == 0, result.stderr
    assert "200 posts in 2 folds" in result.stdout
    with (tmp_path / "search.csv").open() as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == 8 and all(row["macro-F1"] in result.stdout for row in rows)
    assert {path.name for path in tmp_path.glob("*.png")} == {
        "search.png",
        "search-convergence.png",
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "choose one label with --label"),
        (["--label", "aid", "--where", "lang=xx"], "no labelled post has lang=xx"),
    ],
)
def test_a_refusal_is_one_line(tmp_path, options, message):
    result = run_tocsin("study", "filters", POSTS, "--out", tmp_path, *options)
    assert result.returncode == 1
    assert message in result.stderr and len(result.stderr.splitlines()) == 1
