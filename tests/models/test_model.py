"""The bundled model, through the Python API."""

import random
import string
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tocsin.models import TocsinError, load, windows

FILLER = "The council met on Tuesday and discussed the library's new opening hours. "


@pytest.fixture(scope="module", params=["fast", "accurate"])
def model(request):
    return load(mode=request.param)


def test_a_record_has_the_documented_fields(model):
    (record,) = model.predict(["Six of us stuck on the roof, send a boat"])
    assert list(record) == [
        *("intention", "intention_score", "direction", "direction_score"),
        *("sentiment", "sentiment_score", "aid", "need_score", "availability_score"),
        *("resources", "urgent", "urgent_score", "model", "reader"),
    ]
    assert (record["aid"], record["resources"], record["urgent"]) == ("need", ["rescue"], True)
    assert record["reader"] == ("second" if model.second else "fast")


def test_empty_text_and_nonsense_are_never_confident(model):
    chance = random.Random(1)
    noise = [
        " ".join("".join(chance.choices(letters, k=chance.randint(5, 12))) for _ in range(words))
        for letters in (string.ascii_lowercase, "asdfghjkl", "йцукенгшщз")
        for words in [1, 2, 5, 12] * 10
    ]
    for record in model.predict(["", "  \n", "?!?!", "12345", "a s d f g", "@user", *noise]):
        assert record["aid"] == "none"
        assert max(value for name, value in record.items() if name.endswith("_score")) < 0.6


@pytest.mark.parametrize("before", [0, 20, 40])
def test_a_plea_counts_anywhere_in_a_long_post(model, before):
    plea = "We are trapped by the flood and urgently need drinking water, please help us. "
    text = FILLER * before + plea + FILLER * (40 - before)
    with_plea, without = model.predict([text, FILLER * 40])
    assert (with_plea["aid"], without["aid"]) == ("need", "none")
    assert "water" in with_plea["resources"]


@settings(max_examples=25)
@given(st.lists(st.text(max_size=30) | st.sampled_from(["Need food", FILLER * 7]), max_size=5))
def test_labels_do_not_depend_on_the_batch(model, texts):
    assert model.predict(texts) == [model.predict([text])[0] for text in texts]


@given(st.text("ab ", min_size=380, max_size=900))
def test_windows_hold_every_short_stretch_of_a_text_whole(text):
    parts = windows.cut(text)
    assert max(map(len, parts)) <= windows.LONGEST_WHOLE_POST
    assert all(any(text[at : at + 60] in part for part in parts) for at in range(0, len(text), 7))


def test_a_plea_survives_a_handle_before_it_and_an_absurd_entity_after(model):
    texts = ["@city.Trapped under rubble, send rescue", "We need water &#" + "9" * 5000 + ";"]
    joined, absurd, spaced = model.predict([*texts, texts[0].replace("@city.", "@city .")])
    assert joined == spaced and joined["aid"] in ("need", "both") and joined["urgent"]
    assert absurd["aid"] == "need"


def test_predictions_are_a_sequence(model):
    predictions = model.predict(text for text in ("hello", "we need food", "thanks"))
    assert [predictions[0], *predictions[1:]] == list(predictions)
    assert predictions[-1] == predictions[2]
    with pytest.raises(IndexError):
        predictions[3]


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "list of texts"),
        (["a", None], r"texts\[1\] is NoneType"),
        ([b"a"], r"texts\[0\] is bytes"),
        (["a", ["b"]], r"texts\[1\] is list"),
    ],
)
def test_what_is_not_text_is_named(model, texts, message):
    with pytest.raises(TocsinError, match=message):
        model.predict(texts)


def test_serving_leaves_the_training_stack_alone():
    script = (
        "import sys, tocsin.models, tocsin.workers.worker.service;"
        "tocsin.models.load().predict(['we need water']);"
        "print({'sklearn', 'torch', 'transformers', 'emoji', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"
