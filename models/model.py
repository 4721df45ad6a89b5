"""A model: the fast reader, and a second reader behind a gate if it has one."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from . import windows
from .arrays import Bools, Floats
from .bundle.manifest import Facts
from .errors import InputError
from .fast.reader import FastReader
from .gate import Gate
from .labels.decision import Decider
from .labels.rendering import Renderer
from .labels.schema import Schema
from .online.update import Update, fold, shift_reader, shifted
from .predictions import Predictions
from .reader import Reader

# Only digits and punctuation. The second reader would find a meaning in them, and be sure of it.
_WORDLESS = re.compile(r"[\s!-@\[-`{-~]*")


@dataclass(frozen=True)
class Model:
    fast: FastReader
    second: Reader | None = None
    gate: Gate = field(default_factory=Gate)
    facts: Facts = field(default_factory=Facts)
    # A hash of the saved files.
    version: str = "unsaved"
    # What feedback adds to the second reader's logits: a row for each of the fast reader's terms,
    # and a last one for the bias.
    shift: Floats | None = field(default=None, repr=False, compare=False)
    # The model that this is an online update of, and that update.
    online: "tuple[Model, Update] | None" = field(default=None, repr=False, compare=False)

    @property
    def schema(self) -> Schema:
        return self.fast.schema

    @property
    def base(self) -> "Model":
        """The model without its online update."""
        return self.online[0] if self.online else self

    def updated(self, update: Update, version: str = "unsaved") -> "Model":
        """The base with this online update, in place of any earlier one."""
        base = self.base
        fast, shift = fold(base.fast, base.shift, update)
        return replace(base, fast=fast, shift=shift, online=(base, update), version=version)

    def second_scores(self, texts: Sequence[str]) -> Floats:
        """The second reader's scores, as feedback has moved them."""
        assert self.second
        scores = self.second.score(texts)
        if self._shift_reader is None:
            return scores
        return shifted(scores, self._shift_reader.score(texts), self.schema)

    def predict(self, texts: Iterable[str]) -> Predictions:
        """Label each text. Its labels do not depend on the others."""
        texts = _as_list(texts)
        try:
            long = max(map(len, texts), default=0) > windows.LONGEST_WHOLE_POST
            scores, reread, familiarity = self._read_long(texts) if long else self._read(texts)
        except TypeError:
            _refuse_non_text(texts)
            raise
        chosen = self._decider.choose(scores, self.fast.thresholds)
        if self.second and reread.any():
            chosen[reread] = self._decider.choose(scores[reread], self.second.thresholds)
        return Predictions(self.schema, scores, chosen, reread, familiarity, self._renderer)

    def _read(self, texts: Sequence[str]) -> tuple[Floats, Bools, Floats]:
        scores, familiarity = self.fast.read(texts)
        if self.second is None:
            return scores, np.zeros(len(texts), bool), familiarity
        reread = self.gate.passes(scores, familiarity, self.schema)
        reread &= np.array([_WORDLESS.fullmatch(text) is None for text in texts], bool)
        if reread.any():
            scores[reread] = self.second_scores(
                [texts[row] for row in np.flatnonzero(reread).tolist()]
            )
        return scores, reread, familiarity

    def _read_long(self, texts: list[str]) -> tuple[Floats, Bools, Floats]:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        long = np.flatnonzero(lengths > windows.LONGEST_WHOLE_POST)
        parts, firsts = windows.cut_all([texts[row] for row in long])
        whole = texts.copy()
        for row in long:
            whole[row] = ""
        scores, reread, familiarity = self._read(whole)
        part_scores, part_reread, part_familiarity = self._read(parts)
        scores[long] = windows.merge(part_scores, firsts, self.schema)
        reread[long] = np.logical_or.reduceat(part_reread, firsts)
        familiarity[long] = np.maximum.reduceat(part_familiarity, firsts)
        return scores, reread, familiarity

    @cached_property
    def _shift_reader(self) -> FastReader | None:
        return None if self.shift is None else shift_reader(self.fast, self.shift)

    @cached_property
    def _decider(self) -> Decider:
        return Decider(self.schema)

    @cached_property
    def _renderer(self) -> Renderer:
        return Renderer(self.schema, self.version)


def _as_list(texts: Iterable[str]) -> list[str]:
    if isinstance(texts, str | bytes):
        raise InputError("predict takes a list of texts: for one text, call predict([text])")
    return texts if type(texts) is list else list(texts)


def _refuse_non_text(texts: Sequence[object]) -> None:
    for position, text in enumerate(texts):
        if not isinstance(text, str):
            kind = type(text).__name__
            raise InputError(f"texts[{position}] is {kind}, not str") from None
