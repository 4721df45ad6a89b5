"""Training and export, on tiny networks made here."""

import itertools

import numpy as np
import pytest
from tocsin.models.errors import ModelError
from tocsin.models.labels.schema import AID, Head, Schema
from tokenizers import Tokenizer, models, pre_tokenizers, processors

torch = pytest.importorskip("torch", reason="needs the train extra")

import transformers  # noqa: E402
from tocsin.models.second.distillation import Teacher, distil  # noqa: E402
from tocsin.models.second.encoder import load_encoder  # noqa: E402
from tocsin.models.second.export import export, tokenise  # noqa: E402
from tocsin.models.second.narrowing import narrow  # noqa: E402
from tocsin.models.second.training import Schedule, infer, label_loss, train  # noqa: E402
from tocsin.models.second.vocabulary import prune_vocabulary  # noqa: E402

SCHEMA = Schema((Head("thing", "single", ("water", "food")), AID))
AIDS = {"need": "need", "offer": "availability", "like": "none"}
ROWS = [
    {"text": f"{opening} {verb} {thing}", "thing": thing if opening else None, "aid": AIDS[verb]}
    for opening, verb, thing in itertools.product(("", "we", "we all"), AIDS, ("water", "food"))
]
TEXTS, TARGETS = [row["text"] for row in ROWS], SCHEMA.targets(ROWS)
SCHEDULE = Schedule(epochs=40, batch_size=9, learning_rate=5e-3)
SIZES = {"vocab_size": 400, "hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}


@pytest.fixture(autouse=True)
def one_thread():
    torch.set_num_threads(1)


def make_tokenizer():
    words = ["▁Unused", "▁spare", "▁rare", *(f"▁{word}" for word in [*AIDS, "we", "all"])]
    pieces = ["<unk>", *words, "▁water", "▁food", "▁", *"abcdefghijklmnopqrstuvwxyz", "<s>"]
    tokenizer = Tokenizer(models.Unigram([(p, -1 - i / 99) for i, p in enumerate(pieces)], 0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.add_special_tokens(["<s>"])
    start = [("<s>", len(pieces) - 1)]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A", special_tokens=start)
    return tokenizer


def pretrained(folder, kind="bert"):
    torch.manual_seed(0)
    config = transformers.AutoConfig.for_model(kind, intermediate_size=64, **SIZES)
    transformers.AutoModel.from_config(config).save_pretrained(folder)
    transformers.PreTrainedTokenizerFast(tokenizer_object=make_tokenizer()).save_pretrained(folder)
    return load_encoder(str(folder), SCHEMA.width)


class Recurrent(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.embedding = torch.nn.Embedding(400, 32)
        self.lstm = torch.nn.LSTM(32, 32, batch_first=True)
        self.head = torch.nn.Linear(32, SCHEMA.width)

    def forward(self, input_ids, attention_mask):
        states, _ = self.lstm(self.embedding(input_ids))
        return self.head((states * attention_mask[..., None]).sum(1))


def assert_learnt(reader):
    known = ~np.isnan(TARGETS)
    assert np.array_equal((reader.score(TEXTS) > 0.5)[known], TARGETS[known])
    assert np.array_equal(reader.score(TEXTS), np.vstack([reader.score([t]) for t in TEXTS]))
    assert np.isfinite(reader.score([""])).all()


@pytest.mark.parametrize("kind", ["bert", "gpt2", "lstm"])
def test_a_network_learns_partly_labelled_rows_and_exports_to_int8(tmp_path, kind):
    module, tokenizer = (
        (Recurrent(), make_tokenizer()) if kind == "lstm" else pretrained(tmp_path, kind)
    )
    token_ids = tokenise(tokenizer, TEXTS)
    train(module, token_ids, TARGETS, SCHEMA, SCHEDULE)
    reader = export(module, tokenizer, SCHEMA, TEXTS)
    assert_learnt(reader)
    assert np.abs(reader.logits(TEXTS) - infer(module, token_ids)).max() < 0.3
    assert len(reader.network) < len(export(module, tokenizer, SCHEMA, TEXTS, int8=False).network)


def test_a_teacher_cut_narrowed_and_pruned_keeps_what_it_learnt(tmp_path):
    classifier, tokenizer = pretrained(tmp_path)
    teacher, token_ids = Teacher(classifier, [1]), tokenise(tokenizer, TEXTS)
    teacher.fit(token_ids, TARGETS, SCHEMA, SCHEDULE)
    student = teacher.cut(1)
    assert infer(student, token_ids) == pytest.approx(infer(teacher, token_ids)[:, 0], abs=1e-4)
    before = infer(student, token_ids)
    narrow(student, token_ids, TARGETS, SCHEMA, heads=1, neurons=24)
    layer = student.encoder.encoder.layer[0]
    assert (layer.attention.self.key.out_features, layer.output.dense.in_features) == (16, 24)
    assert np.abs(infer(student, token_ids) - before).mean() < 0.2 * np.abs(before).mean()
    vectors = teacher.explain(token_ids)[1]
    vectors[::3] = np.nan
    distil(student, token_ids, TARGETS, vectors, SCHEMA, SCHEDULE)
    pruned = prune_vocabulary(student, tokenizer, itertools.chain(*token_ids), {"LATIN": 1}, 0)
    assert set(tokenizer.get_vocab()) - set(pruned.get_vocab()) == {"▁Unused", "▁rare"}
    assert pruned.encode("rare").tokens == ["<s>", *"▁rare"]
    assert_learnt(export(student, pruned, SCHEMA, TEXTS))


def test_a_seed_repeats(tmp_path):
    def run():
        module, tokenizer = pretrained(tmp_path)
        train(module, tokenise(tokenizer, TEXTS), TARGETS, SCHEMA, Schedule(2, 4))
        return module.head.weight

    assert torch.equal(run(), run())


def test_averaged_steps_give_the_mean_of_their_weights():
    def weights(*steps):
        module, schedule = Recurrent(), Schedule(4, 6, 0.01, averaged_steps=steps)
        train(module, tokenise(make_tokenizer(), TEXTS), TARGETS, SCHEMA, schedule)
        return module.head.weight

    assert not torch.equal(weights(3), weights(6))
    assert torch.equal(weights(3, 6), (weights(3) + weights(6)) / 2)


def test_unlabelled_columns_give_no_gradient():
    logits = torch.ones((len(ROWS), SCHEMA.width), requires_grad=True)
    label_loss(logits, torch.as_tensor(TARGETS), SCHEMA, {}).backward()
    assert np.array_equal(logits.grad == 0, np.isnan(TARGETS))


def test_a_folder_with_no_model_is_named(tmp_path):
    with pytest.raises(ModelError, match=tmp_path.name):
        load_encoder(str(tmp_path), 2)
