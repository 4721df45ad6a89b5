"""How the bundled second reader is made: fine-tune, cut, narrow, distil, prune, quantise."""

import logging
import random
from collections.abc import Callable
from pathlib import Path

import torch
from safetensors.torch import load_model, save_model
from tokenizers import Tokenizer

from ...models.labels.schema import STANDARD
from ...models.second.distillation import Teacher, distil
from ...models.second.encoder import EncoderClassifier, load_encoder
from ...models.second.export import export, tokenise
from ...models.second.narrowing import narrow
from ...models.second.reader import SecondReader
from ...models.second.training import Schedule
from ...models.second.vocabulary import prune_vocabulary
from .corpus import Corpus, Row
from .second_lessons import prepare_lessons, transfer_posts

log = logging.getLogger(__name__)

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
CREDIT = f"{BASE_MODEL}, by Reimers and Gurevych, under the Apache License 2.0"
# The base model has 12 layers, each with 12 heads and 1,536 neurons.
_LAYERS, _HEADS, _NEURONS = 8, 9, 960
_EXITS = (6, _LAYERS)
_HEAD_WEIGHTS = {"aid": 1.5, "resources": 0.5}
_PIECES = {
    **{"LATIN": 32_000, "CYRILLIC": 13_000, "DEVANAGARI": 6_000},
    **{"CJK": 2_500, "ARABIC": 2_000, "HANGUL": 800},
}


def build_second_reader(data: Path, seed: int = 0, checkpoints: Path | None = None) -> SecondReader:
    """Takes about an hour of one core. A stage that is saved in `checkpoints` is not run again."""
    # Sums come out in a different order on more threads, and so would the weights.
    torch.set_num_threads(1)
    corpus = Corpus.load(data)
    teacher, tokenizer = fine_tune_teacher(corpus, seed, checkpoints)
    student = teacher.cut(_LAYERS)
    labelled, transfer = corpus.train + corpus.written(), transfer_posts(corpus, seed)
    sample = random.Random(seed).sample(labelled, 1500)
    token_ids = tokenise(tokenizer, _texts(sample))
    narrow(student, token_ids, STANDARD.targets(sample), STANDARD, _HEADS, _NEURONS)

    def fit() -> None:
        lessons = prepare_lessons(teacher, tokenizer, corpus, transfer, seed)
        schedule = Schedule(
            2, 32, 2e-4, head_weights=_HEAD_WEIGHTS, seed=seed, averaged_steps=(3000, 3500)
        )
        distil(student, *lessons, STANDARD, schedule, _log_progress)

    _stage("student", student, fit, checkpoints)
    reader = shrink(student, tokenizer, _texts(labelled + transfer), seed)
    reader.calibrate(_texts(corpus.dev), STANDARD.targets(corpus.dev))
    return reader


def fine_tune_teacher(
    corpus: Corpus, seed: int, checkpoints: Path | None = None
) -> tuple[Teacher, Tokenizer]:
    """The base model with all its layers, trained on all six labels."""
    classifier, tokenizer = load_encoder(BASE_MODEL, STANDARD.width, seed)
    teacher = Teacher(classifier, _EXITS)

    def fit() -> None:
        rows = corpus.train + corpus.written("written")
        schedule = Schedule(3, 32, 1.5e-4, head_weights=_HEAD_WEIGHTS, seed=seed)
        token_ids = tokenise(tokenizer, _texts(rows))
        teacher.fit(token_ids, STANDARD.targets(rows), STANDARD, schedule, _log_progress)

    _stage("teacher", teacher, fit, checkpoints)
    return teacher, tokenizer


def shrink(
    classifier: EncoderClassifier, tokenizer: Tokenizer, texts: list[str], seed: int
) -> SecondReader:
    used = {each for ids in tokenise(tokenizer, texts) for each in ids}
    pruned = prune_vocabulary(classifier, tokenizer, used, _PIECES, other_quota=200)
    samples = random.Random(seed).sample(texts, 800)
    return export(classifier, pruned, STANDARD, samples, CREDIT)


def _stage(
    name: str, module: torch.nn.Module, fit: Callable[[], None], checkpoints: Path | None
) -> None:
    saved = checkpoints and checkpoints / f"{name}.safetensors"
    if saved and saved.exists():
        load_model(module, saved)
    else:
        log.info("training the %s", name)
        fit()
        if saved:
            save_model(module, str(saved))
    module.eval()


def _log_progress(step: int, steps: int, loss: float) -> None:
    if step % 100 == 0:
        log.info("step %d of %d: loss %.2f", step, steps, loss)


def _texts(rows: list[Row]) -> list[str]:
    return [row["text"] for row in rows]
