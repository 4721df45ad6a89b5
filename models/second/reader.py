"""Serving a network on ONNX Runtime, with no torch."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from ..arrays import Floats
from ..errors import ModelError
from ..labels.activation import probabilities
from ..labels.calibration import Calibration, choose_thresholds, fit_calibration
from ..labels.schema import Schema
from .cleaning import clean

if TYPE_CHECKING:
    from tokenizers import Tokenizer

FORMAT = 1
_SETTINGS, _NETWORK, _TOKENIZER = "reader.json", "network.onnx", "tokenizer.json"
# Enough to pay for streaming the weights through the cache, and few enough to stay in it.
_TOKENS_A_RUN = 384


class _Version(msgspec.Struct):
    format: int


class _Settings(_Version):
    schema: Schema
    base_model: str
    batched: bool
    scale: list[float]
    shift: list[float]
    thresholds: list[float]


class SecondReader:
    """Scores posts with an ONNX network from `input_ids` to logits.

    Posts are never padded, and only those of equal length run together, so that a post's scores
    do not depend on its batch. Where even that would change them, `batched` is false and each
    runs alone. The runtime starts when the first post is scored.
    """

    def __init__(
        self,
        network: bytes,
        tokenizer_json: bytes,
        schema: Schema,
        base_model: str = "",
        batched: bool = False,
        threads: int = 1,
    ) -> None:
        self.network = network
        self.tokenizer_json = tokenizer_json
        self.schema = schema
        self.base_model = base_model
        self.batched = batched
        self.threads = threads
        ones = np.ones(schema.width, np.float32)
        self.calibration = Calibration(scale=ones, shift=0 * ones)
        self.thresholds: Floats = ones / 2

    @classmethod
    def load(cls, folder: Path, threads: int = 1) -> "SecondReader":
        try:
            stored = (folder / _SETTINGS).read_bytes()
            if (found := msgspec.json.decode(stored, type=_Version).format) != FORMAT:
                raise ModelError(f"{folder} has format {found}, and this Tocsin reads {FORMAT}")
            settings = msgspec.json.decode(stored, type=_Settings)
            files = (folder / _NETWORK).read_bytes(), (folder / _TOKENIZER).read_bytes()
        except (OSError, msgspec.DecodeError) as error:
            raise ModelError(f"cannot read the second reader in {folder}: {error}") from error
        columns = settings.scale, settings.shift, settings.thresholds
        if any(len(values) != settings.schema.width for values in columns):
            raise ModelError(f"{folder / _SETTINGS} does not have one value for each column")
        reader = cls(*files, settings.schema, settings.base_model, settings.batched, threads)
        scale, shift, reader.thresholds = np.array(columns, np.float32)
        reader.calibration = Calibration(scale, shift)
        return reader

    def save(self, folder: Path) -> None:
        columns = (values.tolist() for values in (*self.calibration, self.thresholds))
        settings = _Settings(FORMAT, self.schema, self.base_model, self.batched, *columns)
        (folder / _SETTINGS).write_bytes(msgspec.json.format(msgspec.json.encode(settings)) + b"\n")
        (folder / _NETWORK).write_bytes(self.network)
        (folder / _TOKENIZER).write_bytes(self.tokenizer_json)

    def score(self, texts: Sequence[str]) -> Floats:
        return probabilities(self.calibration.apply(self.logits(texts)), self.schema)

    def calibrate(self, texts: Sequence[str], targets: Floats) -> None:
        """Fit the calibration and the thresholds on posts that training never saw."""
        logits = self.logits(texts)
        self.calibration = fit_calibration(logits, targets, self.schema)
        scores = probabilities(self.calibration.apply(logits), self.schema)
        self.thresholds = choose_thresholds(scores, targets, self.schema)

    def logits(self, texts: Sequence[str]) -> Floats:
        # Retweets clean to the same text, which is read once.
        distinct: dict[str, int] = {}
        places = [distinct.setdefault(clean(text), len(distinct)) for text in texts]
        token_ids = [encode(self._tokenizer, text) for text in distinct]
        logits = np.empty((len(token_ids), self.schema.width), np.float32)
        for rows in equal_length_runs(token_ids, _TOKENS_A_RUN if self.batched else 1):
            input_ids = np.array([token_ids[row] for row in rows], np.int64)
            logits[rows] = self._session.run(None, {"input_ids": input_ids})[0]
        return logits[places]

    @cached_property
    def _tokenizer(self) -> "Tokenizer":
        from tokenizers import Tokenizer

        try:
            return Tokenizer.from_buffer(self.tokenizer_json)
        except ValueError as error:
            raise ModelError(f"the second reader's {_TOKENIZER} is damaged: {error}") from error

    @cached_property
    def _session(self) -> Any:
        try:
            return start_session(self.network, self.threads)
        except Exception as error:  # ONNX Runtime's errors share no narrower base.
            raise ModelError(f"cannot start the second reader's {_NETWORK}: {error}") from error


def encode(tokenizer: "Tokenizer", cleaned: str) -> list[int]:
    # GPT-2 adds no tokens of its own, and a network needs at least one.
    return tokenizer.encode(cleaned).ids or [0]


def equal_length_runs(token_ids: Sequence[Sequence[int]], most_tokens: int) -> Iterator[list[int]]:
    """Row numbers, in groups that need no padding. A group holds at least one row."""
    by_length = defaultdict(list)
    for row, ids in enumerate(token_ids):
        by_length[len(ids)].append(row)
    for length, rows in by_length.items():
        size = max(most_tokens // length, 1)
        yield from (rows[start : start + size] for start in range(0, len(rows), size))


def start_session(network: bytes, threads: int = 1) -> Any:
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    # A memory plan is kept for each shape of input, and ours are many.
    options.enable_mem_pattern = False
    # That fused kernel takes five times as long as the two that it replaces.
    return onnxruntime.InferenceSession(
        network, options, ["CPUExecutionProvider"], disabled_optimizers=["SkipLayerNormFusion"]
    )
