"""From a trained torch module to a reader that needs no torch."""

import io
import warnings
from collections.abc import Iterable, Sequence

import numpy as np
import onnx
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from ..labels.schema import Schema
from .cleaning import clean
from .quantisation import quantise
from .reader import SecondReader, encode


class _Unpadded(nn.Module):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, input_ids: Tensor) -> Tensor:
        return self.module(input_ids, torch.ones_like(input_ids))


def tokenise(tokenizer: Tokenizer, texts: Iterable[str]) -> list[list[int]]:
    """The token ids that a reader with this tokenizer will give its network."""
    return [encode(tokenizer, clean(text)) for text in texts]


def export(
    module: nn.Module,
    tokenizer: Tokenizer,
    schema: Schema,
    samples: Sequence[str],
    base_model: str = "",
    int8: bool = True,
) -> SecondReader:
    """An uncalibrated reader for any module from `input_ids` and `attention_mask` to logits.

    `samples` are a few hundred varied training posts, which set the ranges for int8.
    """
    network = _trace(module)
    if int8:
        quantise(network, tokenise(tokenizer, samples))
    tokenizer_json = tokenizer.to_str().encode()
    reader = SecondReader(network.SerializeToString(), tokenizer_json, schema, base_model)
    alone = reader.logits(samples)
    reader.batched = True
    # Integer products are exact, while floating-point kernels may round differently by shape.
    reader.batched = int8 and np.array_equal(alone, reader.logits(samples))
    return reader


def _trace(module: nn.Module) -> onnx.ModelProto:
    file = io.BytesIO()
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            _Unpadded(module).eval(),
            (torch.zeros((2, 9), dtype=torch.long),),
            file,  # pyright: ignore[reportArgumentType]
            input_names=["input_ids"],
            output_names=["logits"],
            dynamic_axes={"input_ids": {0: "posts", 1: "tokens"}, "logits": {0: "posts"}},
            opset_version=17,
            dynamo=False,
        )
    return onnx.load_from_string(file.getvalue())
