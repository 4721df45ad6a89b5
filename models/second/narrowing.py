"""Narrowing a BERT-like encoder by dropping the neurons and attention heads that matter least."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Floats
from ..labels.schema import Schema
from .encoder import EncoderClassifier
from .reader import equal_length_runs
from .training import TokenIds, label_loss, pad

_RIDGE = 1e-3


class _Usage:
    """Watches the inputs of a linear layer, in groups that stay or go together."""

    def __init__(self, feeders: Sequence[nn.Linear], layer: nn.Linear, group: int) -> None:
        self.feeders, self.layer, self.group = feeders, layer, group
        self.importance = torch.zeros(layer.in_features // group)
        # The last row and column are for the bias.
        self.products = torch.zeros(layer.in_features + 1, layer.in_features + 1)
        self.hook = layer.register_forward_pre_hook(self._watch)

    def _watch(self, _: nn.Module, arguments: tuple[Tensor]) -> None:
        inputs = arguments[0].detach()
        tokens = nn.functional.pad(inputs.flatten(0, 1), (0, 1), value=1.0)
        self.products += tokens.T @ tokens

        def weigh(gradient: Tensor) -> None:
            # To first order, how each post's loss would change without the group.
            changes = (inputs * gradient).sum(1).unflatten(1, (-1, self.group)).sum(2)
            self.importance += changes.abs().sum(0)

        arguments[0].register_hook(weigh)

    @torch.no_grad()
    def keep(self, count: int) -> None:
        """Keep the best groups, and refit the layer so that they stand in for the others."""
        self.hook.remove()
        groups = self.importance.topk(count).indices.sort().values
        kept = (groups[:, None] * self.group + torch.arange(self.group)).flatten()
        for feeder in self.feeders:
            _set(feeder, feeder.weight[kept], feeder.bias[kept])
        kept = torch.cat([kept, torch.tensor([self.layer.in_features])])
        products = self.products.double()
        products += _RIDGE * products.diagonal().mean() * torch.eye(len(products))
        weights = torch.hstack([self.layer.weight, self.layer.bias[:, None]]).double()
        refitted = torch.linalg.solve(products[kept][:, kept], products[kept] @ weights.T).T.float()
        _set(self.layer, refitted[:, :-1], refitted[:, -1])


def narrow(
    classifier: EncoderClassifier,
    token_ids: TokenIds,
    targets: Floats,
    schema: Schema,
    heads: int,
    neurons: int,
) -> None:
    """Leave each layer this many heads and feed-forward neurons, judged on some labelled posts."""
    counts: dict[_Usage, int] = {}
    for layer in classifier.encoder.encoder.layer:
        attention = layer.attention.self
        feeders = attention.query, attention.key, attention.value
        counts[_Usage(feeders, layer.attention.output.dense, attention.attention_head_size)] = heads
        counts[_Usage([layer.intermediate.dense], layer.output.dense, 1)] = neurons
    classifier.eval()
    for rows in equal_length_runs(token_ids, 1024):
        logits = classifier(*pad(token_ids, np.array(rows)))
        (label_loss(logits, torch.as_tensor(targets[rows]), schema, {}) * len(rows)).backward()
    classifier.zero_grad()
    for usage, count in counts.items():
        usage.keep(count)


def _set(layer: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    layer.weight, layer.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    layer.out_features, layer.in_features = weight.shape
