"""One way in to the training of every backend."""

from collections.abc import Callable, Sequence
from importlib.util import find_spec

from ..arrays import Floats
from ..errors import InputError, TocsinError
from ..labels.schema import Schema
from ..second.reader import SecondReader
from .embedding import EmbeddingReader
from .embedding_training import train_embedding
from .lemmas import LemmaReader
from .settings import BackendSettings
from .word2vec import is_vector_file
from .words import lemmatised, stems

Backend = EmbeddingReader | LemmaReader | SecondReader


def check_backend(settings: BackendSettings) -> None:
    """Refuse settings that cannot work, before any time is spent."""
    from_file = settings.pretrained is not None and is_vector_file(settings.pretrained)
    if settings.name == "encoder" and from_file:
        raise InputError(
            "the encoder backend takes a model's name or folder, not a file of vectors"
        )
    if settings.lemmatise and settings.name not in ("cnn", "lstm"):
        raise InputError("only the cnn and lstm backends lemmatise")
    if settings.lemmatise:
        lemmatised("", settings.language)
    if settings.name == "embedding":
        stems("", settings.language)
    needs_torch = settings.name != "embedding" or (settings.pretrained and not from_file)
    if needs_torch and not all(map(find_spec, ("torch", "transformers", "onnx"))):
        raise TocsinError(f"the {settings.name} backend needs: pip install '.[train]'")


def train_backend(
    settings: BackendSettings,
    texts: Sequence[str],
    targets: Floats,
    schema: Schema,
    seed: int,
    progress: Callable[[float], object],
) -> Backend:
    """A reader that still needs `calibrate`. `progress` takes the share that is done."""
    check_backend(settings)
    progress(0)
    if settings.name == "embedding":
        reader = train_embedding(settings, texts, targets, schema, seed)
        progress(1)
        return reader
    from .neural import train_network

    if not settings.lemmatise:
        return train_network(settings, texts, targets, schema, seed, progress)
    lemmas = [lemmatised(text, settings.language) for text in texts]
    network = train_network(settings, lemmas, targets, schema, seed, progress)
    return LemmaReader(network, settings.language)
