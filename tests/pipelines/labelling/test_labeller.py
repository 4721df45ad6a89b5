import json

import pytest
from support.learning import model_without_aid
from tocsin.models import load
from tocsin.pipelines.labelling.explanation import explain
from tocsin.pipelines.labelling.labeller import aid_feed, batch_of, label
from tocsin.pipelines.reading.payloads import PayloadReader


@pytest.fixture(scope="module")
def model():
    return load(mode="fast")


def test_a_kept_field_never_replaces_a_label_and_is_not_lost(model):
    value = json.dumps({"id": 1, "text": "We need water", "aid": "mine", "lang": "en"}).encode()
    batch = PayloadReader(["aid", "lang", "text"]).read([value], str)
    (record,) = map(json.loads, label(model, batch).records)
    assert (record["aid"], record["input_aid"], record["lang"]) == ("need", "mine", "en")
    assert "input_text" not in record


def test_text_passes_through_exactly(model):
    texts = ['a "quote"\nand\\a line', "\0\u2028😢", ""]
    assert [json.loads(r)["text"] for r in label(model, batch_of(texts)).records] == texts


def test_an_explanation_names_the_words_of_a_plea(model):
    evidence = {item.value: item for item in explain(model, "Hello, we need water").evidence}
    assert evidence["need"].chosen
    assert "need" in evidence["need"].supporting[0][0]
    assert "water" in evidence["water"].supporting[0][0]


def test_an_empty_post_has_no_reasons(model):
    assert not any(item.supporting or item.opposing for item in explain(model, "").evidence)


def test_a_model_without_aid_still_passes_deletions_on():
    batch = PayloadReader().read([b"We need water", b'{"id": "3", "action": "delete"}'], str)
    assert aid_feed(label(model_without_aid(), batch)) == [(1, b'{"id":"3","deleted":true}')]
