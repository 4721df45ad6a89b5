"""How the bundled second reader is made: fine-tune, cut, narrow, distil twice, quantise."""

import logging
import random
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import compress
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
from ...models.windows import LONGEST_WHOLE_POST
from .corpus import Corpus, Row
from .languages import is_english
from .second_lessons import Lessons, Syllabus, first_lessons, transfer_posts
from .second_mentor import doubtful_posts, mentor_lessons

log = logging.getLogger(__name__)

BASE_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
MENTOR_MODEL = "FacebookAI/roberta-base"
CREDIT = (
    f"{BASE_MODEL}, by Reimers and Gurevych, under the Apache License 2.0; "
    f"also taught by a fine-tuned {MENTOR_MODEL}, by Liu et al., under the MIT License"
)
# The base model has 12 layers, each with 12 heads and 1,536 neurons.
_LAYERS, _HEADS, _NEURONS = 8, 9, 960
_EXITS = (6, _LAYERS)
_HEAD_WEIGHTS = {"aid": 1.5, "resources": 0.5}
_TEACHER = Schedule(3, 32, 1.5e-4, head_weights=_HEAD_WEIGHTS)
_MENTOR = Schedule(2, 32, 8e-5, head_weights=_HEAD_WEIGHTS)
_FIRST_ROUND = Schedule(2, 32, 2e-4, head_weights=_HEAD_WEIGHTS, averaged_steps=(3000, 3500))
SECOND_ROUND = Schedule(2, 32, 2e-4, head_weights=_HEAD_WEIGHTS)
_PIECES = {
    **{"LATIN": 32_000, "CYRILLIC": 13_000, "DEVANAGARI": 6_000},
    **{"CJK": 2_500, "ARABIC": 2_000, "HANGUL": 800},
}


def build_second_reader(data: Path, seed: int = 0, checkpoints: Path | None = None) -> SecondReader:
    """Takes about two and a half hours of one core. Stages in `checkpoints` are not run again."""
    # Sums come out in a different order on more threads, and so would the weights.
    torch.set_num_threads(1)
    corpus = Corpus.load(data)
    student, tokenizer = _first_round(corpus, seed, checkpoints)
    first = finish(student, tokenizer, corpus, seed)

    def fit() -> None:
        syllabus = Syllabus(corpus, doubtful_posts(first, corpus, seed), seed)
        lessons = mentor_lessons(*fine_tune_mentor(corpus, seed, checkpoints), first, syllabus)
        teach(student, tokenizer, lessons, replace(SECOND_ROUND, seed=seed))

    _stage("graduate", student, fit, checkpoints)
    return finish(student, tokenizer, corpus, seed)


def _first_round(
    corpus: Corpus, seed: int, checkpoints: Path | None
) -> tuple[EncoderClassifier, Tokenizer]:
    """The base model, fine-tuned and then made small."""
    teacher, tokenizer = fine_tune_teacher(corpus, seed, checkpoints)
    student = teacher.cut(_LAYERS)
    labelled, transfer = corpus.train + corpus.written(), transfer_posts(corpus, seed)
    sample = random.Random(seed).sample(labelled, 1500)
    token_ids = tokenise(tokenizer, _texts(sample))
    narrow(student, token_ids, STANDARD.targets(sample), STANDARD, _HEADS, _NEURONS)

    def fit() -> None:
        lessons = first_lessons(teacher, tokenizer, Syllabus(corpus, transfer, seed), seed)
        teach(student, tokenizer, lessons, replace(_FIRST_ROUND, seed=seed))

    _stage("student", student, fit, checkpoints)
    used = {each for ids in tokenise(tokenizer, _texts(labelled + transfer)) for each in ids}
    return student, prune_vocabulary(student, tokenizer, used, _PIECES, other_quota=200)


def fine_tune_teacher(
    corpus: Corpus, seed: int, checkpoints: Path | None = None
) -> tuple[Teacher, Tokenizer]:
    """The base model with all its layers, trained on all six labels."""
    classifier, tokenizer = load_encoder(BASE_MODEL, STANDARD.width, seed)
    teacher, rows = Teacher(classifier, _EXITS), corpus.train + corpus.written("written")
    fit = partial(_fine_tune, teacher, tokenizer, rows, replace(_TEACHER, seed=seed))
    _stage("teacher", teacher, fit, checkpoints)
    return teacher, tokenizer


def fine_tune_mentor(
    corpus: Corpus, seed: int, checkpoints: Path | None = None
) -> tuple[Teacher, Tokenizer]:
    classifier, tokenizer = load_encoder(MENTOR_MODEL, STANDARD.width, seed)
    # Its lowest layers change little, and freezing them saves a sixth of the time.
    classifier.encoder.embeddings.requires_grad_(False)
    classifier.encoder.encoder.layer[:3].requires_grad_(False)
    mentor = Teacher(classifier, ())
    rows = [row for row in corpus.train + corpus.written("written") if is_english(row["text"])]
    fit = partial(_fine_tune, mentor, tokenizer, rows, replace(_MENTOR, seed=seed))
    _stage("mentor", mentor, fit, checkpoints)
    return mentor, tokenizer


def _fine_tune(teacher: Teacher, tokenizer: Tokenizer, rows: list[Row], schedule: Schedule) -> None:
    token_ids = tokenise(tokenizer, _texts(rows))
    teacher.fit(token_ids, STANDARD.targets(rows), STANDARD, schedule, _log_progress)


def teach(
    student: EncoderClassifier, tokenizer: Tokenizer, lessons: Lessons, schedule: Schedule
) -> None:
    # Longer posts are only ever read in windows, and each would pad a whole batch to its length.
    whole = [len(text) <= LONGEST_WHOLE_POST for text in lessons.texts]
    token_ids = tokenise(tokenizer, compress(lessons.texts, whole))
    targets, vectors = lessons.targets[whole], lessons.vectors[whole]
    distil(student, token_ids, targets, vectors, STANDARD, schedule, _log_progress)


def finish(
    student: EncoderClassifier, tokenizer: Tokenizer, corpus: Corpus, seed: int
) -> SecondReader:
    samples = random.Random(seed).sample(_texts(corpus.train + corpus.written()), 800)
    reader = export(student, tokenizer, STANDARD, samples, CREDIT)
    reader.calibrate(_texts(corpus.dev), STANDARD.targets(corpus.dev))
    return reader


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
