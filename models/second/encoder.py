"""A Hugging Face encoder, or GPT-2, with one linear layer over its mean token vector."""

from typing import Any

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer

from ..errors import ModelError

_DROPOUT = 0.1
_HIDDEN_DROPOUTS = ("output.dropout", "embeddings.dropout", "ffn.dropout", "mlp.dropout")


class EncoderClassifier(nn.Module):
    def __init__(self, encoder: Any, width: int) -> None:
        super().__init__()
        self.encoder = encoder
        # Most token vectors never occur in training. Frozen, they stay in step with those that do,
        # which is what carries a label over to other languages.
        encoder.get_input_embeddings().requires_grad_(False)
        self.head = nn.Linear(encoder.config.hidden_size, width)

    def pool(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        output = self.encoder(input_ids=input_ids, attention_mask=attention_mask)
        return mean_vector(output.last_hidden_state, attention_mask)

    def forward(self, input_ids: Tensor, attention_mask: Tensor) -> Tensor:
        return self.head(self.pool(input_ids, attention_mask))


class _SlicedDropout(nn.Module):
    """Dropout that cuts its mask from one drawn ahead: drawing costs a CPU a tenth of each step."""

    def __init__(self, mask: Tensor) -> None:
        super().__init__()
        self.mask = mask

    def forward(self, states: Tensor) -> Tensor:
        if not self.training:
            return states
        size = states.numel()
        mask = self.mask if size < len(self.mask) else self.mask.repeat(size // len(self.mask) + 1)
        start = int(torch.randint(len(mask) - size, ()))
        return states * mask[start : start + size].view(states.shape)


def mean_vector(states: Tensor, attention_mask: Tensor) -> Tensor:
    mask = attention_mask.unsqueeze(-1).to(states.dtype)
    if torch.jit.is_tracing():  # pyright: ignore[reportPrivateImportUsage]
        # ONNX Runtime orders a sum by the size of the batch, and a product always alike.
        return (mask.transpose(1, 2) @ states).squeeze(1) / mask.sum(1)
    return (states * mask).sum(1) / mask.sum(1)


def load_encoder(name: str, width: int, seed: int = 0) -> tuple[EncoderClassifier, Tokenizer]:
    """A pretrained model, by its hub name or folder, under a new head with `width` columns."""
    torch.manual_seed(seed)
    try:
        # On a CPU and short posts, plain attention trains faster than the fused kernel.
        encoder = AutoModel.from_pretrained(name, attn_implementation="eager", dtype=torch.float32)
        pretrained: Any = AutoTokenizer.from_pretrained(name)
    except (OSError, ValueError) as error:
        reason = str(error).partition("\n")[0]
        raise ModelError(f"cannot load the encoder {name}: {reason}") from error
    tokenizer: Tokenizer = pretrained.backend_tokenizer
    tokenizer.no_padding()
    # RoBERTa keeps two of its positions for padding.
    tokenizer.enable_truncation(getattr(encoder.config, "max_position_embeddings", 512) - 2)
    _speed_up_dropout(encoder)
    return EncoderClassifier(encoder, width), tokenizer


def _speed_up_dropout(encoder: nn.Module) -> None:
    mask = nn.functional.dropout(torch.ones(1 << 22), _DROPOUT)
    for name, module in list(encoder.named_modules()):
        if isinstance(module, nn.Dropout):
            # Attention reads the rate and draws for itself, so there dropout is only switched off.
            module.p = 0.0
            if name.endswith(_HIDDEN_DROPOUTS):
                encoder.set_submodule(name, _SlicedDropout(mask))
