import json
from dataclasses import replace

import numpy as np
import pytest
from tocsin.models import TocsinError, load, save

TEXTS = ["We need water", "Buenos días a todos"]


@pytest.fixture
def model():
    return load(mode="fast")


@pytest.fixture
def folder(model, tmp_path):
    save(model, tmp_path / "model")
    return tmp_path / "model"


def test_a_model_comes_back_as_it_was_saved(model, folder):
    loaded = load(folder)
    np.testing.assert_array_equal(loaded.predict(TEXTS).scores, model.predict(TEXTS).scores)
    assert loaded.fast.preprocessing == model.fast.preprocessing
    assert save(loaded, folder).version == loaded.version
    assert f"{len(model.fast.linear.terms):,} of" in (folder / "README.md").read_text()
    assert [path.name for path in folder.parent.iterdir()] == ["model"]


def test_a_changed_byte_is_refused_with_the_files_name(folder):
    weights = folder / "fast/linear.npz"
    weights.write_bytes(weights.read_bytes()[:-1] + b"x")
    with pytest.raises(TocsinError, match=r"damaged: fast/linear\.npz"):
        load(folder)


def test_a_later_format_is_named(folder):
    (folder / "model.json").write_text(json.dumps({"format": 99}))
    with pytest.raises(TocsinError, match="format 99"):
        load(folder)


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(TocsinError, match="no model in"):
        load(tmp_path)


def test_tables_that_would_hang_or_overrun_the_tokeniser_are_refused(model, tmp_path):
    full = np.full(8, 2**40, np.uint64)
    for fault in ({"sequences": full}, {"name_bounds": model.fast.alphabet.name_bounds + 1}):
        fast = replace(model.fast, alphabet=model.fast.alphabet._replace(**fault))
        save(replace(model, fast=fast), tmp_path / "model")
        with pytest.raises(TocsinError, match="inconsistent"):
            load(tmp_path / "model")


def test_saving_never_replaces_a_users_files(model, folder):
    (folder / "notes.txt").write_text("mine")
    with pytest.raises(TocsinError, match=r"notes\.txt"):
        save(model, folder)
    assert (folder / "notes.txt").read_text() == "mine"
