"""Making a shallower encoder out of a fine-tuned one."""

import copy
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from ..arrays import Floats, Ints
from ..labels.schema import Schema
from .encoder import EncoderClassifier, mean_vector
from .training import Progress, Schedule, TokenIds, infer, label_loss, optimise, pad

_EXIT_WEIGHT = 0.3
_VECTOR_WEIGHT = 1.0


class Teacher(nn.Module):
    """A BERT-like classifier with more heads part of the way up, where it can later be cut."""

    def __init__(self, full: EncoderClassifier, depths: Sequence[int]) -> None:
        super().__init__()
        self.full = full
        self.exits = nn.ModuleDict({f"at{depth}": copy.deepcopy(full.head) for depth in depths})
        self.depths = depths

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        """Logits by row, head and column. The full model's head is the last."""
        return self._read(input_ids, attention_mask)[0]

    def explain(self, token_ids: TokenIds) -> tuple[Floats, Floats]:
        """Each post's logits by head and column, and its mean vector from the top layer."""

        def joined(input_ids: Tensor, attention_mask: Tensor) -> Tensor:
            logits, vectors = self._read(input_ids, attention_mask)
            return torch.hstack([logits.flatten(1), vectors])

        logits, vectors = np.hsplit(infer(joined, token_ids), [-self.full.head.in_features])
        return logits.reshape(len(token_ids), len(self.depths) + 1, -1), vectors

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

    def _read(self, input_ids: Tensor, attention_mask: Tensor) -> tuple[Tensor, Tensor]:
        states = self.full.encoder(
            input_ids=input_ids, attention_mask=attention_mask, output_hidden_states=True
        ).hidden_states
        vectors = [mean_vector(states[depth], attention_mask) for depth in [*self.depths, -1]]
        heads = [*self.exits.values(), self.full.head]
        logits = [head(vector) for head, vector in zip(heads, vectors, strict=True)]
        return torch.stack(logits, 1), vectors[-1]


def distil(
    student: EncoderClassifier,
    token_ids: TokenIds,
    targets: Floats,
    vectors: Floats,
    schema: Schema,
    schedule: Schedule,
    progress: Progress | None = None,
) -> None:
    """Learn the targets and the teacher's `vectors`, which say more about a post than labels do.

    A post that the teacher did not read has NaN for its vector.
    """
    wanted = torch.as_tensor(targets, dtype=torch.float32)
    read = ~np.isnan(vectors[:, 0])
    centred = (vectors - vectors[read].mean(0)) / vectors[read].std(0).mean()
    wanted_vectors, counted = torch.as_tensor(centred).nan_to_num(), torch.as_tensor(read)
    torch.manual_seed(schedule.seed)
    projection = nn.Linear(student.head.in_features, vectors.shape[1])

    def batch_loss(rows: Ints) -> Tensor:
        pooled = student.pool(*pad(token_ids, rows))
        labels = label_loss(student.head(pooled), wanted[rows], schema, schedule.head_weights)
        mismatch = (projection(pooled).float() - wanted_vectors[rows]).square().mean(1)
        return labels + _VECTOR_WEIGHT * (mismatch * counted[rows]).mean()

    trained = nn.ModuleDict({"student": student, "projection": projection})
    optimise(trained, batch_loss, [len(ids) for ids in token_ids], schedule, progress)
