"""Pretrained vectors with the tokenizer that finds them, from an encoder or a word2vec file."""

from collections.abc import Sequence

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers

from ..arrays import Floats
from ..second.cleaning import clean
from ..second.encoder import EncoderClassifier, load_encoder
from ..second.export import tokenise
from ..second.vocabulary import prune_vocabulary
from .word2vec import is_vector_file, read_word2vec

# Besides those in the training posts, so that a new post's words have vectors too.
_COMMON_WORDS = 50_000
_COMMON_PIECES, _PIECES_OF_OTHER_SCRIPTS = {"LATIN": 30_000, "CYRILLIC": 12_000}, 1500
_UNKNOWN = "<unknown>"


def load_vectors(source: str, texts: Sequence[str]) -> tuple[Floats, Tokenizer]:
    if not is_vector_file(source):
        classifier, tokenizer = load_encoder(source, 1)
        tokenizer = pruned(classifier, tokenizer, texts)
        return _table(classifier), tokenizer
    splitter = pre_tokenizers.Whitespace()
    used = {word for text in texts for word, _ in splitter.pre_tokenize_str(clean(text))}
    words, vectors = read_word2vec(source, used, _COMMON_WORDS)
    numbers = {word: number for number, word in enumerate(words, 1)} | {_UNKNOWN: 0}
    tokenizer = Tokenizer(models.WordLevel(numbers, _UNKNOWN))
    tokenizer.pre_tokenizer = splitter
    return np.vstack([vectors.mean(axis=0), vectors]), tokenizer


def word_vectors(encoder: str, words: Sequence[str]) -> Floats:
    """The mean of each word's token vectors."""
    classifier, tokenizer = load_encoder(encoder, 1)
    table = _table(classifier)
    pieces = tokenizer.encode_batch(list(words), add_special_tokens=False)
    return np.array([table[each.ids or [0]].mean(axis=0) for each in pieces]) - table.mean(axis=0)


def pruned(classifier: EncoderClassifier, tokenizer: Tokenizer, texts: Sequence[str]) -> Tokenizer:
    """Drop the rare pieces of a multilingual vocabulary, which is most of such a model's size."""
    if not isinstance(tokenizer.model, models.Unigram):
        return tokenizer
    used = {each for ids in tokenise(tokenizer, texts) for each in ids}
    return prune_vocabulary(classifier, tokenizer, used, _COMMON_PIECES, _PIECES_OF_OTHER_SCRIPTS)


def _table(classifier: EncoderClassifier) -> Floats:
    return classifier.encoder.get_input_embeddings().weight.detach().numpy()
