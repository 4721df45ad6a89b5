"""Which backend to train, and how."""

from pathlib import Path
from typing import Literal

import msgspec

BackendName = Literal["embedding", "cnn", "lstm", "encoder"]
DEFAULT_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class BackendSettings(msgspec.Struct, frozen=True, omit_defaults=True):
    name: BackendName
    # A word2vec file, or a Hugging Face model by name or folder. Without one, `embedding` learns
    # vectors from the posts and the others use `DEFAULT_ENCODER`.
    pretrained: str | None = None
    # An ISO 639-1 code, for stop words, stems and lemmas.
    language: str = "en"
    lemmatise: bool = False
    # By default, more for fewer posts.
    epochs: int | None = None


def credit(pretrained: str) -> str:
    """A hub name as it is, and a file or folder without the path to it."""
    return Path(pretrained).resolve().name if Path(pretrained).exists() else pretrained
