import gzip

import numpy as np
import pytest
from tocsin.models.backends.word2vec import read_word2vec
from tocsin.models.errors import InputError

VECTORS = {"the": [1, 2], "Water": [3, 4], "rare": [5, 6], "вода_NOUN": [7, 8.5]}
LINES = "".join(f"{word} {a} {b} \n" for word, (a, b) in VECTORS.items()).encode()
BINARY = b"4 2\n" + b"".join(
    word.encode() + b" " + np.array(values, "<f4").tobytes() + b"\n"
    for word, values in VECTORS.items()
)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("glove.txt", LINES),
        ("words.vec", b"4 2\n" + LINES),
        ("words.bin", BINARY),
        ("words.bin.gz", gzip.compress(BINARY, mtime=0)),
    ],
    ids=["glove", "text", "binary", "gzip"],
)
def test_each_format_gives_the_common_and_the_wanted_words(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    words, vectors = read_word2vec(str(tmp_path / name), {"вода", "absent"}, commonest=2)
    assert words == ["the", "water", "вода"]
    assert vectors.tolist() == [[1, 2], [3, 4], [7, 8.5]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bin", BINARY[:-5]),
        ("a.bin", b"\xba\x16O/"),
        ("a.txt", b"the 1 2\nwater 3\n"),
        ("a.txt", b"the 1 nan\n"),
        ("a.txt", b"just some prose\n"),
        ("a.txt", b""),
        ("a.vec.gz", LINES),
    ],
)
def test_a_damaged_file_is_refused_by_name(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name):
        read_word2vec(str(tmp_path / name), {"the"}, commonest=10)
