"""Trains the backends that need torch, and exports them for serving without it."""

import math
import random
from collections.abc import Callable, Sequence

import torch

from ..arrays import Floats
from ..labels.schema import Schema
from ..second.encoder import load_encoder
from ..second.export import export, tokenise
from ..second.reader import SecondReader
from ..second.training import Schedule, train
from .networks import CNN, LSTM
from .settings import DEFAULT_ENCODER, BackendSettings, credit
from .token_vectors import load_vectors, pruned

# Longer posts are cut for training, where attention costs the square of their length.
_MOST_TOKENS, _SAMPLES = 256, 200


def train_network(
    settings: BackendSettings,
    texts: Sequence[str],
    targets: Floats,
    schema: Schema,
    seed: int,
    progress: Callable[[float], object],
) -> SecondReader:
    source = settings.pretrained or DEFAULT_ENCODER
    batch_size = 32 if len(texts) > 2000 else 16
    batches = math.ceil(len(texts) / batch_size)
    if settings.name == "encoder":
        module, tokenizer = load_encoder(source, schema.width, seed)
        tokenizer = pruned(module, tokenizer, texts)
        # Wider models need smaller steps.
        rate = 1e-4 * min(1, 384 / module.head.in_features)
        epochs = settings.epochs or _epochs(300, batches, 3, 10)
        schedule = Schedule(epochs, batch_size, rate, seed=seed)
    else:
        vectors, tokenizer = load_vectors(source, texts)
        torch.manual_seed(seed)
        module = (CNN if settings.name == "cnn" else LSTM)(vectors, schema.width)
        epochs = settings.epochs or _epochs(800, batches, 4, 15)
        schedule = Schedule(epochs, batch_size, 2e-3, layer_decay=1, seed=seed)
    token_ids = [ids[:_MOST_TOKENS] for ids in tokenise(tokenizer, texts)]

    def report(step: int, steps: int, _loss: float) -> None:
        progress(step / steps)

    train(module, token_ids, targets, schema, schedule, report)
    samples = random.Random(seed).sample(list(texts), min(len(texts), _SAMPLES))
    return export(module, tokenizer, schema, samples, credit(source))


def _epochs(steps: int, batches: int, fewest: int, most: int) -> int:
    return min(max(round(steps / batches), fewest), most)
