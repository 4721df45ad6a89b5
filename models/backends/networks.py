"""The CNN and LSTM of Karpov, Demidovskij and Malafeev, over frozen vectors.

Training pads its batches and serving does not, so padding must change nothing here.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..arrays import Floats

_WIDTH, _DROPOUT, _INPUT_DROPOUT = 128, 0.5, 0.2


class _OverVectors(nn.Module):
    def __init__(self, vectors: Floats, features: int, columns: int) -> None:
        super().__init__()
        table = torch.as_tensor(vectors) - torch.as_tensor(vectors).mean(0)
        self.embedding = nn.Embedding.from_pretrained(table / table.std().clamp(min=1e-6))
        self.noise = nn.Dropout1d(_INPUT_DROPOUT)
        self.head = nn.Sequential(nn.Dropout(_DROPOUT), nn.Linear(features, columns))


class CNN(_OverVectors):
    """Three cells of convolution and max-pooling. The head sees each cell's strongest responses."""

    def __init__(self, vectors: Floats, columns: int) -> None:
        super().__init__(vectors, 3 * _WIDTH, columns)
        inputs = (vectors.shape[1], _WIDTH, _WIDTH)
        self.cells = nn.ModuleList(nn.Conv1d(size, _WIDTH, 3, padding=1) for size in inputs)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        mask = attention_mask.unsqueeze(1).float()
        states = self.noise(self.embedding(input_ids)).transpose(1, 2) * mask
        strongest = []
        for cell in self.cells:
            states = cell(states).relu() * mask
            strongest.append(states.amax(2))
            states, mask = _halve(states), _halve(mask)
        return self.head(torch.cat(strongest, 1))


class LSTM(_OverVectors):
    """Two stacked layers. The head sees the highest value that each unit of the second reaches."""

    def __init__(self, vectors: Floats, columns: int) -> None:
        super().__init__(vectors, _WIDTH, columns)
        self.layers = nn.LSTM(vectors.shape[1], _WIDTH, 2, batch_first=True, dropout=_DROPOUT)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        states, _ = self.layers(self.noise(self.embedding(input_ids)))
        # States lie between -1 and 1, so padding that is lowered by 2 never wins.
        return self.head((states - 2 * (1 - attention_mask.unsqueeze(-1))).amax(1))


def _halve(states: Tensor) -> Tensor:
    return functional.max_pool1d(functional.pad(states, (0, 1)), 2)
