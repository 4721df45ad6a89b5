import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score
from support.labelled import write_csv, written
from tocsin.models.errors import InputError
from tocsin.models.labels.schema import AID, INTENTION, RESOURCES, STANDARD, URGENT, Head, Schema
from tocsin.pipelines.training.dataset import dataset_of, load_dataset


@pytest.fixture
def load(tmp_path):
    """Loads a CSV file with these columns, and with distinct texts unless they are given."""

    def load(columns, *arguments, **options):
        texts = [row["text"] for row in written(len(next(iter(columns.values()))))]
        columns = {"text": texts} | columns
        cells = zip(*columns.values(), strict=True)
        rows = [dict(zip(columns, row, strict=True)) for row in cells]
        return load_dataset(write_csv(tmp_path / "posts.csv", rows), *arguments, **options)

    return load


def names(dataset):
    return [head.name for head in dataset.schema.heads]


def test_only_columns_that_look_like_labels_are_taken(load):
    dataset = load(
        {
            "Tweet ID": range(20),
            "split": ["train", "test"] * 10,
            "annotator": ["a", "b"] * 10,
            "lang": ["en", "es"] * 10,
            "seen": ["2027-01-02", "2027-01-03"] * 10,
            "retweet_count": [0, 1] * 10,
            "certainty": [0.5, 0.75] * 10,
            "remark": [f"remark {number}" for number in range(20)],
            "project": ["flood"] * 20,
            "Topic": ["roads", "power"] * 10,
        }
    )
    assert names(dataset) == ["topic"]
    assert "'remark'" in dataset.notes[0]


def test_standard_labels_map_in_any_case_with_only_some_classes(load):
    dataset = load(
        {
            "Intention": ["Inform", "INFLUENCE"] * 2,
            "AID": ["Need", "none", "BOTH", "need"],
            "resources": ["Water; food", "", "medical", "water, power"],
            "urgent": ["TRUE", "no", "0", "1.0"],
        }
    )
    assert dataset.schema == Schema((INTENTION, AID, RESOURCES, URGENT))
    assert dataset.classes("aid").tolist() == [1, 0, 3, 1]
    assert dataset.classes("urgent").tolist() == [1, 0, 0, 1]
    assert dataset.classes("resources").tolist() == [0b11, -1, 0b1000, 0b1000001]


def test_a_standard_name_with_other_classes_keeps_them(load):
    dataset = load({"sentiment": ["positive", "irrelevant", "Positive", "POSITIVE"]})
    assert dataset.schema.heads == (Head("sentiment", "single", ("positive", "irrelevant")),)


def test_a_misspelt_standard_class_is_refused_with_its_line(load):
    with pytest.raises(InputError, match=r"line 22: aid cannot be 'neeed': is 'need' meant"):
        load({"aid": ["need", "none"] * 10 + ["neeed"]})


@pytest.mark.parametrize("both", ["a;b", "a | b", "a, b", '["a", "b"]', "['a', 'b']"])
def test_multi_label_cells(load, both):
    dataset = load({"tags": [both, "a", "[]", "none", "", "B"]}, ["tags"])
    assert dataset.schema.heads == (Head("tags", "multi", ("a", "b")),)
    assert dataset.targets.tolist() == [[1, 1], [1, 0], [0, 0], [0, 0], [0, 1]]


def test_a_comma_inside_a_class_does_not_split_it(load):
    (head,) = load({"topic": ["Roads, bridges", "Power"] * 3}).schema.heads
    assert head == Head("topic", "single", ("Power", "Roads, bridges"))


def test_partly_labelled_rows_keep_what_they_have(load):
    dataset = load({"aid": ["need", "", "none", "NA"], "urgent": ["", "yes", "no", "N/A"]})
    nan = np.nan
    np.testing.assert_equal(dataset.targets, [[1, 0, nan], [nan, nan, 1], [0, 0, 0]])
    assert "1 post(s) have no label" in dataset.notes[-1]


def test_what_a_spreadsheet_did_to_a_class_is_undone(load):
    dataset = load({"level": ["2", "2.0", "2E+00", "'+", "#REF!"]})
    assert dataset.schema.heads[0].classes == ("2", "+")
    assert len(dataset) == 4


def test_of_two_columns_with_one_name_the_first_is_read_with_a_note(load):
    columns = {"Aid": ["need", "none"] * 2, "aid": ["both", "none"] * 2}
    dataset = load(columns)
    assert (names(dataset), dataset.classes("aid")[0]) == (["aid"], 1)
    assert "--label 'aid=aid (column 3)'" in dataset.notes[-1]
    assert load(columns, ["aid=aid (column 3)"]).classes("aid")[0] == 3


def test_a_corrected_output_record_gives_its_labels_alone():
    record = {"intention_score": 0.5, "need_score": 0.1, "model": "abc", "reader": "fast"}
    rows = [
        {"text": "send a boat", "aid": "need", "resources": ["rescue"], **record},
        {"text": "no water here", "aid": "need", "resources": [], **record, "reader": "second"},
        {"text": "hello", "aid": "none", "resources": [], **record, "model": "def"},
    ]
    dataset = dataset_of(rows)
    assert names(dataset) == ["aid", "resources"]
    assert dataset.labelled("resources").tolist() == [True, False, False]


@pytest.mark.parametrize("column", ["model", "reader", "risk_score"])
def test_a_label_never_takes_a_field_of_the_record(load, column):
    dataset = load({column: ["a", "b"] * 3}, [column])
    assert names(dataset) == [f"{column}_label"]
    assert load({column: ["b", "b"]}, schema=dataset.schema).targets.tolist() == [[0, 1]] * 2


def test_a_column_can_be_read_under_a_standard_name(load):
    assert load({"Gold": ["need", "none"]}, ["aid=Gold"]).schema.heads == (AID,)


FIRST, SECOND = list("aaaabbac"), list("aaabbbbc")


@pytest.mark.parametrize(
    "layout",
    [
        lambda texts: {"text": texts * 2, "topic": FIRST + SECOND},
        lambda texts: {"id": [*range(8)] * 2, "text": texts * 2, "topic": FIRST + SECOND},
        lambda texts: {
            "id": range(16),
            "text": texts * 2,
            "Rater": "x" * 8 + "y" * 8,
            "topic": FIRST + SECOND,
        },
        lambda texts: {"text": texts, "topic_1": FIRST, "topic_2": SECOND},
    ],
)
def test_votes_merge_with_ties_to_the_commoner_class(load, layout):
    dataset = load(layout([row["text"] for row in written(8)]))
    assert names(dataset) == ["topic"]
    assert "".join("abc"[number] for number in dataset.classes("topic")) == "aaaabbac"
    assert dataset.agreement["topic"].kappa == pytest.approx(cohen_kappa_score(FIRST, SECOND))


def test_a_majority_beats_the_commoner_class(load):
    dataset = load({"text": ["one"] * 3 + ["two", "three"], "topic": list("bbaaa")})
    assert dataset.schema.heads[0].classes[dataset.classes("topic")[0]] == "b"


def test_posts_with_one_text_and_their_own_ids_stay_apart_in_one_group(load):
    dataset = load({"id": [1, 2], "text": ["send water"] * 2, "aid": ["need", "none"]})
    assert dataset.ids == ["1", "2"]
    assert dataset.groups[0] == dataset.groups[1]


def test_a_class_that_the_model_lacks_is_refused_unless_lenient(load):
    columns = {"sentiment": ["positive", "irrelevant"]}
    with pytest.raises(InputError, match="line 3: sentiment cannot be 'irrelevant'"):
        load(columns, schema=STANDARD)
    dataset = load(columns, schema=STANDARD, lenient=True)
    assert dataset.only("sentiment").targets.tolist() == [[0, 1, 0], [0, 0, 0]]


def test_missing_labels_are_named(load):
    with pytest.raises(InputError, match=r"no label column 'topci': it has .*'topic'"):
        load({"topic": ["a", "b"]}, ["topci"])
    with pytest.raises(InputError, match="looks like a label"):
        load({"lang": ["en", "es"]})
    with pytest.raises(InputError, match="none of the model's labels"):
        load({"topic": ["a", "b"]}, schema=STANDARD)
