import json

import pytest
from tocsin.models.errors import InputError
from tocsin.models.labels.schema import STANDARD
from tocsin.pipelines.training.corpus import Corpus, overlap_key
from tocsin.pipelines.training.languages import guess_language


def write(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def test_overlap_ignores_case_links_handles_digits_and_punctuation():
    retweet = "RT @user: 20 TENTS needed in Pokhara!! http://t.co/x"
    assert overlap_key(retweet) == overlap_key("tents needed, in pokhara")
    assert overlap_key("tents needed in Pokhara") != overlap_key("tents needed in Gorkha")
    assert overlap_key("word " * 14 + "one") == overlap_key("word " * 14 + "two")


def test_held_out_posts_reach_no_training_source(tmp_path):
    held_out = "We have a boat and can get people out"
    posts = [("train", "Kept"), ("train", "dev post!"), ("dev", "Dev post"), ("test", held_out)]
    write(tmp_path / "posts.jsonl", [{"split": split, "text": text} for split, text in posts])
    write(tmp_path / "more.jsonl", [{"text": text} for text in (held_out.upper(), "kept", "New")])
    corpus = Corpus.load(tmp_path)
    assert [row["text"] for row in corpus.train] == ["Kept"]
    assert corpus.other("more") == [{"text": "New"}]
    everything = Corpus(tmp_path, [], [], []).written()
    assert held_out in {row["text"] for row in everything} - {r["text"] for r in corpus.written()}


def test_written_posts_have_valid_labels_and_distinct_ids(tmp_path):
    rows = Corpus(tmp_path, [], [], []).written()
    assert len({row["id"] for row in rows}) == len(rows) > 5000
    assert (STANDARD.targets(rows)[:, STANDARD.columns("intention")].sum(1) == 1).all()


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"posts\.jsonl"):
        Corpus.load(tmp_path)


def test_a_language_is_guessed_from_script_and_stop_words():
    texts = [
        "We have no water",
        "No tenemos agua en la casa",
        "Нет воды",
        "पानी नहीं है",
        "http://a.de",
    ]
    assert list(map(guess_language, texts)) == ["en", "es", "ru", "hi", "en"]
