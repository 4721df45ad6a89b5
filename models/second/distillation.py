"""Making a shallower encoder out of a fine-tuned one."""

import copy
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ..arrays import Floats, Ints
from ..labels.schema import Schema
from .encoder import EncoderClassifier, mean_vector
from .training import Progress, Schedule, TokenIds, label_loss, optimise, pad

_EXIT_WEIGHT = 0.3


class Teacher(nn.Module):
    """A BERT-like classifier with more heads part of the way up, where it can later be cut."""

    def __init__(self, full: EncoderClassifier, depths: Sequence[int]) -> None:
        super().__init__()
        self.full = full
        self.exits = nn.ModuleDict({f"at{depth}": copy.deepcopy(full.head) for depth in depths})
        self.depths = depths

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Logits by row, head and column. The full model's head is the last."""
        states = self.full.encoder(
            input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True
        ).hidden_states
        heads = zip([*self.depths, -1], [*self.exits.values(), self.full.head], strict=True)
        logits = [head(mean_vector(states[depth], attention_mask)) for depth, head in heads]
        return torch.stack(logits, 1)

    def fit(
        self,
        token_ids: TokenIds,
        targets: Floats,
        schema: Schema,
        schedule: Schedule,
        progress: Progress | None = None,
    ) -> None:
        wanted = torch.as_tensor(targets)

        def batch_loss(rows: Ints) -> Tensor:
            *early, last = (
                label_loss(logits, wanted[rows], schema, schedule.head_weights)
                for logits in self(*pad(token_ids, rows)).unbind(1)
            )
            return last + _EXIT_WEIGHT * sum(early)

        optimise(self, batch_loss, [len(ids) for ids in token_ids], schedule, progress)

    def cut(self, depth: int) -> EncoderClassifier:
        """A copy of the lowest layers, under the head that was trained there."""
        student = copy.deepcopy(self.full)
        del student.encoder.encoder.layer[depth:]
        student.encoder.config.num_hidden_layers = depth
        student.head.load_state_dict(self.exits[f"at{depth}"].state_dict())
        return student
