"""Reads word vectors in word2vec's text and binary formats, and in fastText's and GloVe's text."""

import gzip
import re
from collections.abc import Collection, Iterator
from io import BufferedIOBase
from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..errors import InputError

_SUFFIXES = {".vec", ".txt", ".bin", ".gz", ".w2v"}
# RusVectōrēs writes a part of speech after each lemma.
_PART_OF_SPEECH = re.compile(r"_[A-Z]+$")
_LONGEST_WORD_BYTES, _MOST_DIMENSIONS = 1000, 10_000


def is_vector_file(source: str) -> bool:
    """As against a Hugging Face model's name or folder."""
    path = Path(source)
    return path.is_file() or (path.suffix in _SUFFIXES and not path.is_dir())


def read_word2vec(path: str, wanted: Collection[str], commonest: int) -> tuple[list[str], Floats]:
    """The first `commonest` words and any in `wanted`, in lower case. `.bin` means binary."""
    suffixes, kept = Path(path).suffixes, {}
    with gzip.open(path) if suffixes[-1:] == [".gz"] else Path(path).open("rb") as file:
        binary, number = ".bin" in suffixes, 0
        try:
            for number, (name, values) in enumerate(_binary(file) if binary else _text(file), 1):
                word = _PART_OF_SPEECH.sub("", name.decode(errors="replace")).lower()
                if word not in kept and (number <= commonest or word in wanted):
                    kept[word] = (
                        np.frombuffer(values, "<f4") if binary else np.array(values.split(), "f4")
                    )
            vectors = np.array(list(kept.values()), np.float32)
            if not np.isfinite(vectors).all():
                raise ValueError("a value is not a finite number")
        except (ValueError, EOFError, gzip.BadGzipFile) as error:
            raise InputError(
                f"{path} is not a word2vec file: after {number:,} words, {error}"
            ) from None
    if kept.keys().isdisjoint(wanted):
        raise InputError(f"{path} has no vector for any word of these posts")
    return list(kept), vectors


def _text(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    width = 0
    for number, line in enumerate(filter(None, map(bytes.strip, file))):
        if number == 0 and re.fullmatch(rb"\d+ \d+", line):
            continue
        width = width or line.count(b" ")
        if not 0 < width <= line.count(b" "):
            raise ValueError("a line has too few numbers")
        # A few of GloVe's words hold spaces.
        *word, values = line.split(b" ", line.count(b" ") - width + 1)
        yield b" ".join(word), values


def _binary(file: BufferedIOBase) -> Iterator[tuple[bytes, bytes]]:
    header = re.fullmatch(rb"(\d+) (\d+)\s*", file.readline(100))
    if not header or not 0 < int(header[2]) <= _MOST_DIMENSIONS:
        raise ValueError("the first line is not the number of words and of dimensions")
    size = 4 * int(header[2])
    for _ in range(int(header[1])):
        word = bytearray()
        while (letter := file.read(1)) not in (b" ", b"") and len(word) < _LONGEST_WORD_BYTES:
            word += letter
        if letter != b" " or len(values := file.read(size)) < size:
            raise ValueError("it is cut short")
        yield bytes(word.strip()), values
