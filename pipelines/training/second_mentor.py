"""The second round of lessons, from an English encoder that is too large to serve."""

import random

import numpy as np
from scipy.special import entr
from tokenizers import Tokenizer

from ...models.labels.calibration import fit_calibration
from ...models.labels.schema import STANDARD
from ...models.second.distillation import Teacher
from ...models.second.export import tokenise
from ...models.second.reader import SecondReader
from .corpus import Corpus, Row
from .languages import is_english
from .second_lessons import Lessons, Syllabus

_DOUBTFUL_ENGLISH, _OTHER_ENGLISH = 36_000, 12_000
_AID_DOUBT = 2.0
# The mentor's say on an English post. The reader keeps the rest, since it errs in other places.
_MENTOR_SHARE = 0.65


def doubtful_posts(reader: SecondReader, corpus: Corpus, seed: int) -> list[Row]:
    """The English posts that the reader is least sure of, some more, and all in other languages."""
    english, others = [], []
    for row in corpus.unlabelled():
        (english if is_english(row["text"]) else others).append(row)
    scores, aid = reader.score([row["text"] for row in english]), STANDARD.columns("aid")
    doubt = entr(scores[:, : aid.start]).sum(1)
    doubt += _AID_DOUBT * (entr(scores[:, aid]) + entr(1 - scores[:, aid])).sum(1)
    english, chance = [english[at] for at in np.argsort(-doubt, kind="stable")], random.Random(seed)
    doubtful, plain = english[:_DOUBTFUL_ENGLISH], english[_DOUBTFUL_ENGLISH:]
    return doubtful + chance.sample(plain, _OTHER_ENGLISH) + others


def mentor_lessons(
    mentor: Teacher, tokenizer: Tokenizer, reader: SecondReader, syllabus: Syllabus
) -> Lessons:
    """In other languages the reader is told to go on saying what it said."""
    texts, dev = syllabus.texts[: syllabus.judged], syllabus.corpus.dev
    english = np.flatnonzero([is_english(text) for text in texts])
    by_head, read = mentor.explain(tokenise(tokenizer, (texts[at] for at in english)))
    advice, in_dev = by_head[:, -1], english[english < len(dev)]
    calibration = fit_calibration(advice[: len(in_dev)], STANDARD.targets(dev)[in_dev], STANDARD)
    logits = reader.calibration.apply(reader.logits(texts))
    logits[english] += _MENTOR_SHARE * (calibration.apply(advice) - logits[english])
    vectors = np.full((len(syllabus.texts), read.shape[1]), np.nan, np.float32)
    vectors[english] = read
    return syllabus.lessons(logits, vectors)
