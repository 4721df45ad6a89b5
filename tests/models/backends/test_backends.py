import random
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest
from support import require
from tocsin.models import load, save
from tocsin.models.backends.settings import BackendSettings
from tocsin.models.backends.training import check_backend
from tocsin.models.backends.words import lemmatised, stems
from tocsin.models.errors import InputError
from tocsin.pipelines.training.dataset import dataset_of
from tocsin.pipelines.training.lessons import plan_lessons
from tocsin.pipelines.training.settings import Settings
from tocsin.pipelines.training.trainer import train

TOPICS = {"flood": ["river", "boat", "rain"], "fire": ["smoke", "flame", "ash"]}
FILLERS = ["town", "street", "school", "bridge", "farm", "market", "hill", "church", "road", "park"]
WORDS = [*TOPICS["flood"], *TOPICS["fire"], *FILLERS]


def posts(count, seed):
    chance = random.Random(seed)
    for topic in chance.choices(list(TOPICS), k=count):
        words = [*chance.sample(TOPICS[topic], 2), *chance.sample(FILLERS, chance.randint(1, 5))]
        yield {"text": " ".join(chance.sample(words, len(words))), "topic": topic}


def require_torch():
    require(find_spec("torch") and find_spec("transformers"), "needs the train extra")


def vector_file(folder):
    vectors = np.random.default_rng(0).normal(size=(len(WORDS), 24))
    lines = (" ".join([word, *map(str, row)]) for word, row in zip(WORDS, vectors, strict=True))
    (folder / "words.vec").write_text("\n".join(lines))
    return str(folder / "words.vec")


def tiny_model(kind):
    def build(folder):
        require_torch()
        import torch
        from tokenizers import Tokenizer, models, pre_tokenizers
        from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

        numbers = {word: number for number, word in enumerate(["?", *WORDS])}
        tokenizer = Tokenizer(models.WordLevel(numbers, "?"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        PreTrainedTokenizerFast(tokenizer_object=tokenizer).save_pretrained(folder / kind)
        sizes = {"hidden_size": 64, "num_hidden_layers": 1, "num_attention_heads": 2}
        sizes |= {"vocab_size": len(numbers), "intermediate_size": 64, "initializer_range": 0.1}
        torch.manual_seed(0)
        AutoModel.from_config(AutoConfig.for_model(kind, **sizes)).save_pretrained(folder / kind)
        return str(folder / kind)

    return build


@pytest.mark.parametrize(
    ("name", "pretrained", "options"),
    [
        ("embedding", lambda _: None, {}),
        ("embedding", vector_file, {}),
        ("embedding", tiny_model("bert"), {}),
        ("cnn", vector_file, {"lemmatise": True, "epochs": 4}),
        ("lstm", tiny_model("bert"), {"epochs": 6}),
        ("encoder", tiny_model("bert"), {"epochs": 30}),
        ("encoder", tiny_model("gpt2"), {"epochs": 30}),
    ],
)
def test_a_backend_learns_and_is_served_the_same_after_saving(tmp_path, name, pretrained, options):
    if name != "embedding":
        require_torch()
    settings = Settings(backend=BackendSettings(name, pretrained(tmp_path), **options))
    model, scores = train(plan_lessons(dataset_of(posts(200, 0))), settings)
    assert scores["accurate"].labels["topic"].accuracy > 0.8
    save(model, tmp_path / "model")
    served, fresh = load(tmp_path / "model"), list(posts(40, 1))
    texts = [row["text"] for row in fresh] + ["", "🙏", "boat " * 3000]
    predictions = served.predict(texts)
    right = [a["topic"] == b["topic"] for a, b in zip(predictions, fresh, strict=False)]
    assert np.mean(right) > 0.8
    assert predictions.reread.tolist() == [text != "" for text in texts]
    np.testing.assert_array_equal(predictions.scores, model.predict(texts).scores)
    np.testing.assert_array_equal(predictions.scores[3], served.predict(texts[3:4]).scores[0])
    assert str(tmp_path) not in (tmp_path / "model" / "README.md").read_text()
    if options.get("lemmatise"):
        np.testing.assert_array_equal(*served.predict(["boats farms", "boat farm"]).scores)
        code = "import sys, tocsin.models as m; m.load(sys.argv[1]).predict(['boats']); "
        code += "sys.exit('torch' in sys.modules or 'sklearn' in sys.modules)"
        subprocess.run([sys.executable, "-c", code, tmp_path / "model"], check=True)


@pytest.mark.parametrize("network", ["CNN", "LSTM"])
@pytest.mark.parametrize("length", [1, 2, 5])
def test_padding_changes_nothing(network, length):
    require_torch()
    import torch
    from tocsin.models.backends import networks

    vectors = np.random.default_rng(0).normal(size=(12, 8)).astype(np.float32)
    module = getattr(networks, network)(vectors, 3).eval()
    ids, mask = torch.arange(12)[None], (torch.arange(12) < length)[None].long()
    torch.testing.assert_close(module(ids, mask), module(ids[:, :length], mask[:, :length]))


def test_stems_and_lemmas():
    assert stems("The families are needing blankets", "en") == ["famili", "blanket"]
    assert stems("पानी", "hi") == ["पान"]
    assert lemmatised("Нужны одеяла!", "ru") == "нужный одеяло!"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (BackendSettings("embedding", language="xx"), "no stemmer"),
        (BackendSettings("cnn", language="xx", lemmatise=True), "no lemmatiser"),
        (BackendSettings("encoder", "words.vec"), "not a file of vectors"),
    ],
)
def test_settings_that_cannot_work_are_refused(settings, message):
    with pytest.raises(InputError, match=message):
        check_backend(settings)
