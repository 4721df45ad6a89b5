"""Training for any torch module that maps `input_ids` and `attention_mask` to logits."""

import ctypes
import math
import platform
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Floats, Ints
from ..labels.schema import Schema

TokenIds = Sequence[Sequence[int]]
# Takes the steps done, the steps in all and the last step's loss.
Progress = Callable[[int, int, float], None]

_BATCHES_SORTED_TOGETHER = 40
_WARM_UP_SHARE = 0.06
_STEPS_BETWEEN_TRIMS = 100


@dataclass(frozen=True)
class Schedule:
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 1e-4
    # Each layer learns this much slower than the one above it.
    layer_decay: float = 0.9
    weight_decay: float = 0.05
    head_weights: Mapping[str, float] = field(default_factory=dict)
    seed: int = 0
    # If given, training ends at the last of these steps, with the mean of their weights.
    averaged_steps: tuple[int, ...] = ()


def train(
    module: nn.Module,
    token_ids: TokenIds,
    targets: Floats,
    schema: Schema,
    schedule: Schedule,
    progress: Progress | None = None,
) -> None:
    """Fit `module` in place. Targets are probabilities, hard or soft, and NaN where unlabelled."""
    wanted = torch.as_tensor(targets, dtype=torch.float32)

    def batch_loss(rows: Ints) -> Tensor:
        logits = module(*pad(token_ids, rows))
        return label_loss(logits, wanted[rows], schema, schedule.head_weights)

    optimise(module, batch_loss, [len(ids) for ids in token_ids], schedule, progress)


def optimise(
    module: nn.Module,
    batch_loss: Callable[[Ints], Tensor],
    lengths: Sequence[int],
    schedule: Schedule,
    progress: Progress | None = None,
) -> None:
    """AdamW with warm-up and linear decay, over batches of rows of like length."""
    torch.manual_seed(schedule.seed)
    random = np.random.default_rng(schedule.seed)
    batches = [
        rows
        for _ in range(schedule.epochs)
        for rows in _shuffled_batches(np.asarray(lengths), schedule.batch_size, random)
    ]
    steps, warm_up = len(batches), math.ceil(len(batches) * _WARM_UP_SHARE)
    optimiser = torch.optim.AdamW(_parameter_groups(module, schedule), fused=True)
    rates = torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / warm_up, (steps - step) / (steps - warm_up + 1))
    )
    trained = [value for value in module.parameters() if value.requires_grad]
    snapshots, last_step = [], max(schedule.averaged_steps, default=steps)
    module.train()
    for step, rows in enumerate(batches[:last_step], 1):
        with _mixed_precision():
            loss = batch_loss(rows)
        loss.backward()
        nn.utils.clip_grad_norm_(module.parameters(), 1.0, foreach=True)
        optimiser.step()
        optimiser.zero_grad()
        rates.step()
        if step in schedule.averaged_steps:
            snapshots.append([value.detach().clone() for value in trained])
        if step % _STEPS_BETWEEN_TRIMS == 0:
            _return_free_memory()
        if progress:
            progress(step, min(steps, last_step), loss.item())
    if snapshots:
        for value, *versions in zip(trained, *snapshots, strict=True):
            value.data = torch.stack(versions).mean(0)
    module.eval()


def label_loss(
    logits: Tensor, targets: Tensor, schema: Schema, head_weights: Mapping[str, float]
) -> Tensor:
    """Cross-entropy summed over heads, to which an unlabelled column adds nothing."""
    logits, known, targets = logits.float(), ~targets.isnan(), targets.nan_to_num()
    total = logits.new_zeros(())
    for head, columns in schema:
        if head.kind == "single":
            losses = -targets[:, columns] * logits[:, columns].log_softmax(1)
        else:
            losses = functional.binary_cross_entropy_with_logits(
                logits[:, columns], targets[:, columns], reduction="none"
            )
        total = total + head_weights.get(head.name, 1.0) * (losses * known[:, columns]).sum()
    return total / len(logits)


def infer(forward: Callable[[Tensor, Tensor], Tensor], token_ids: TokenIds) -> Floats:
    """What a module in evaluation mode, or one of its methods, gives for each row."""
    order = np.argsort([len(ids) for ids in token_ids], kind="stable")
    with torch.no_grad(), _mixed_precision():
        outputs = [forward(*pad(token_ids, rows)).float() for rows in _cut(order, 32)]
    return torch.cat(outputs).numpy()[np.argsort(order)]


def pad(token_ids: TokenIds, rows: Ints) -> tuple[Tensor, Tensor]:
    """The `input_ids` and `attention_mask` of some rows."""
    chosen = [torch.tensor(token_ids[row]) for row in rows]
    input_ids = nn.utils.rnn.pad_sequence(chosen, batch_first=True)
    lengths = torch.tensor([len(ids) for ids in chosen])
    return input_ids, (torch.arange(input_ids.shape[1]) < lengths[:, None]).long()


def _return_free_memory() -> None:
    # Batches of ever-changing shape fragment glibc's heap, by gigabytes in a long run.
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)


def _mixed_precision() -> torch.autocast:
    # Where bfloat16 has to be emulated, it is slower than float32.
    return torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported())


def _cut(rows: Ints, size: int) -> list[Ints]:
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def _shuffled_batches(lengths: Ints, size: int, random: np.random.Generator) -> list[Ints]:
    batches = []
    for pool in _cut(random.permutation(len(lengths)), size * _BATCHES_SORTED_TOGETHER):
        batches += _cut(pool[np.argsort(lengths[pool], kind="stable")], size)
    return [batches[index] for index in random.permutation(len(batches))]


def _parameter_groups(module: nn.Module, schedule: Schedule) -> list[dict[str, Any]]:
    """A layer's depth is the number in its name; embeddings lie below, and the rest on top."""
    trained = {name: value for name, value in module.named_parameters() if value.requires_grad}
    layers = {name: int(found[1]) for name in trained if (found := re.search(r"\.(\d+)\.", name))}
    top = max(layers.values(), default=-1)
    groups = []
    for name, value in trained.items():
        depth = top - layers.get(name, -1 if "embed" in name else top)
        groups.append(
            {
                "params": [value],
                "lr": schedule.learning_rate * schedule.layer_decay**depth,
                "weight_decay": schedule.weight_decay if value.ndim > 1 else 0.0,
            }
        )
    return groups
