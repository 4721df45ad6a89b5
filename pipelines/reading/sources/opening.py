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
# An array of objects or strings, or an object whose first line leaves it open for the next.
_DOCUMENT = re.compile(
    rb'\s*+(//[^\n]*+\s*+)*+(\[\s*+(\{\s*+("|\Z)|\[\s*+\{|"[^"]*+"\s*+[,\]]|"[^\n]*",|\Z)'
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
    read = gzip.GzipFile(fileobj=stream).read1 if stream.peek(1)[:1] == b"\x1f" else stream.read1
    if read == stream.read1:
        yield from iter(lambda: read(_BLOCK_BYTES), b"")
        return
    # gzip hands over a few kilobytes at a time, which would make batches too small to be quick.
    block = bytearray()
    try:
        while piece := read(_BLOCK_BYTES):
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
    blocks = chain([head], blocks)
    if head.strip() and _DOCUMENT.match(head):
        return document_records(blocks)
    if _is_table(name, head, text_field):
        text = codecs.iterdecode(blocks, _table_encoding(head), "surrogateescape")
        return delimited_records(name, text, text_field, keep)
    return line_records(blocks)


def _is_table(name: str, head: bytes, text_field: str | None) -> bool:
    first = re.split(rb"[\r\n]", head.lstrip(), maxsplit=1)[0].decode(errors="replace")
    if first.startswith('{"'):
        return False
    if name.lower().removesuffix(".gz").endswith((".csv", ".tsv", ".tab")):
        return True
    # With no extension to go by, "please, message, someone" is a post and not a header.
    score, separator, _ = split_header(first, text_field)
    is_header = score > 2 or (score == 2 and f"{separator} " not in first)
    return is_header or (score > 0 and text_field is not None) or first[:-1] == "sep="


def _table_encoding(head: bytes) -> str:
    return "utf-8"
