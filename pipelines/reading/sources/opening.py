"""Opening a file or standard input, and telling what kind it is."""

import codecs
import gzip
import io
import json
import re
import sys
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from itertools import chain
from os import PathLike, fspath
from pathlib import Path
from typing import cast

from ....models.errors import InputError
from .delimited import delimited_records, split_header
from .documents import document_records
from .lines import line_records
from .records import Records

Source = str | PathLike[str]

_BLOCK_BYTES = 2**18
_WORKBOOKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_FOREIGN = {
    b"%PDF-": "a PDF file",
    b"PAR1\x15": "a Parquet file",
    b"\x89PNG": "an image",
    b"\xff\xd8\xff": "an image",
    b"BZh91AY": "compressed with bzip2",
    b"\xfd7zXZ": "compressed with xz",
    b"\x28\xb5\x2f\xfd": "compressed with zstd",
    b"SQLite format": "an SQLite database",
    b"{\\rtf": "rich text",
    b"<?xml": "XML",
    b"<!DOCTYPE": "a web page",
    b"```": "wrapped in a Markdown code fence",
}
_ARCHIVE_PREFIX = re.compile(rb"\s*window\.YTD\.[\w.]+\s*=")
_COMMENTS = re.compile(rb'(?:(?://|# )[^\n]*+\n\s*+)++(?=[\[\s]*+\{\s*+")')
# An array of objects or strings, or an object whose first line leaves it open for the next.
_DOCUMENT = re.compile(
    rb'\s*+(\[\s*+(\{\s*+("|\Z)|\[\s*+\{|"[^"]*+"\s*+[,\]]|"[^\n]*",|\]?\s*+\Z)'
    rb'|\{\s*+\Z|\{[ \t]*+[\r\n]\s*+"|\{"[^\r\n]*[,\[{][ \t]*+[\r\n]++([ \t]++["{]|"))'
)


def source_name(source: Source) -> str:
    return "standard input" if fspath(source) == "-" else fspath(source)


def read_records(
    source: Source, text_field: str | None = None, keep: Sequence[str] = ()
) -> Iterator[Records]:
    """The payloads in a file of any kind. Columns named in `keep` take that spelling."""
    name = source_name(source)
    try:
        with ExitStack() as stack:
            stream = cast(io.BufferedReader, sys.stdin.buffer)
            if fspath(source) != "-":
                stream = stack.enter_context(Path(source).open("rb"))
            yield from _records(name, _blocks(stream), text_field, keep)
    except (OSError, EOFError, zlib.error, UnicodeError) as error:
        raise InputError(f"cannot read {name}: {getattr(error, 'strerror', 0) or error}") from None


def _blocks(stream: io.BufferedReader) -> Iterator[bytes]:
    """Whatever has arrived, so that a slow pipe is never kept waiting for more."""
    if stream.peek(1).startswith(b"\x1f"):
        return _unzipped(gzip.GzipFile(fileobj=stream))
    return iter(lambda: stream.read1(_BLOCK_BYTES), b"")


def _unzipped(stream: gzip.GzipFile) -> Iterator[bytes]:
    # gzip hands over a few kilobytes at a time, which would make batches too small to be quick.
    block = bytearray()
    try:
        while piece := stream.read1(_BLOCK_BYTES):
            block += piece
            if len(block) >= _BLOCK_BYTES // 2:
                yield bytes(block)
                block.clear()
    except (EOFError, OSError, zlib.error):
        yield bytes(block)
        raise
    yield bytes(block)


def _head(blocks: Iterator[bytes]) -> bytes:
    """Enough of the start to tell its kind: a whole line that is more than an opening bracket."""
    head = b""
    for block in blocks:
        head += block
        if len(head) >= _BLOCK_BYTES // 2 or re.search(rb"[\r\n]", head.lstrip(b"[{ \t\r\n")):
            break
    return head


def _records(
    name: str, blocks: Iterator[bytes], text_field: str | None, keep: Sequence[str]
) -> Iterator[Records]:
    head = _head(blocks)
    if head.startswith(_WORKBOOKS):
        from .workbooks import workbook_records

        return workbook_records(name, chain([head], blocks), text_field, keep)
    # Which legacy code page a file is in can only be guessed, so we take Unicode alone.
    encoding = json.detect_encoding(head)
    if encoding == "utf-8-sig":
        head = head.removeprefix(codecs.BOM_UTF8)
    elif encoding != "utf-8":
        blocks = map(str.encode, codecs.iterdecode(chain([head], blocks), encoding, "replace"))
        head = _head(blocks)
    for magic, kind in _FOREIGN.items():
        if head.startswith(magic):
            raise InputError(f"{name} is {kind}; give JSON, CSV, a workbook or plain text")
    if prefix := _ARCHIVE_PREFIX.match(head):
        return document_records(chain([head[prefix.end() :]], blocks))
    if comments := _COMMENTS.match(head):
        head = b"\n" * comments[0].count(b"\n") + head[comments.end() :]
    blocks = chain([head], blocks)
    if head.strip() and _DOCUMENT.match(head):
        return document_records(blocks)
    if _is_table(name, head, text_field):
        text = codecs.iterdecode(blocks, "utf-8", "surrogateescape")
        return delimited_records(name, text, text_field, keep)
    return line_records(blocks)


def _is_table(name: str, head: bytes, text_field: str | None) -> bool:
    top = [line.decode(errors="replace") for line in head[:20_000].strip().splitlines()[:10]]
    if not top or top[0].startswith('{"'):
        return False
    if name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab")):
        return True
    # With no extension to go by, "please, message, someone" is a post and not a header.
    score, separator, _ = split_header(top[0], text_field)
    if score and (text_field is not None or (score == 2 and f"{separator} " not in top[0])):
        return True
    return any(split_header(line, text_field)[0] > 2 for line in top if not line.startswith("{"))
