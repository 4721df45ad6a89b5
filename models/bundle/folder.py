"""Saves and loads a model's folder. Loading reads arrays and JSON, and runs nothing."""

import hashlib
import shutil
from dataclasses import replace
from importlib import import_module
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args
from zipfile import BadZipFile

from ..errors import ModelError
from ..fast.reader import FastReader
from ..model import Model
from ..online.update import Update, load_shift, save_shift
from ..reader import Reader
from .card import write_card
from .manifest import (
    CARD,
    FAST,
    FORMAT,
    MANIFEST,
    PARTS,
    SECOND,
    SHIFT,
    UPDATE,
    Manifest,
    base_of,
    format_manifest,
    parse_manifest,
    sealed,
)

Mode = Literal["accurate", "fast"]
BUNDLED = Path(__file__).parents[1] / "bundled"
# The only classes that a manifest can name, each with its module.
_SECOND_READERS = {
    "SecondReader": "..second.reader",
    "EmbeddingReader": "..backends.embedding",
    "LemmaReader": "..backends.lemmas",
}


def load(path: str | PathLike[str] | None = None, mode: Mode = "accurate") -> Model:
    """The model in a folder, by default the bundled one. Mode "fast" skips the second reader."""
    if mode not in get_args(Mode):
        raise ModelError(f"mode is 'accurate' or 'fast', not {mode!r}")
    folder = BUNDLED if path is None else Path(path)
    return assemble(folder, read_manifest(folder), mode, str(folder))


def assemble(
    folder: Path,
    manifest: Manifest,
    mode: Mode,
    place: str,
    fast: FastReader | None = None,
    second: Reader | None = None,
) -> Model:
    """Checks and reads the `needed_files`. A reader that is given stands in for its files."""
    try:
        for name in needed_files(manifest, mode, fast, second):
            if _checksum(folder / name) != manifest.files[name]:
                raise ValueError(f"{name} does not match its checksum")
        fast = fast or FastReader.load(folder / FAST, manifest.schema)
        model = Model(fast, None, manifest.gate, manifest.facts, base_of(manifest).version)
        if manifest.second and mode == "accurate":
            shift = load_shift(folder / SHIFT, fast) if SHIFT in manifest.files else None
            second = second or _load_second(manifest.second, folder / SECOND)
            model = replace(model, second=second, shift=shift)
        if UPDATE not in manifest.files:
            return model
        update = Update.load(folder / UPDATE, fast)
        if not model.second:
            update = update._replace(second=update.second[:0])
        return model.updated(update, manifest.version)
    except (OSError, EOFError, ValueError, TypeError, LookupError, BadZipFile) as error:
        raise ModelError(f"the model in {place} is damaged: {error}") from error


def needed_files(
    manifest: Manifest, mode: Mode, fast: FastReader | None = None, second: Reader | None = None
) -> list[str]:
    spared = {FAST: fast, SECOND: second or mode == "fast", SHIFT: mode == "fast"}
    return [name for name in manifest.files if not spared.get(name.partition("/")[0])]


def read_manifest(folder: Path) -> Manifest:
    try:
        return parse_manifest((folder / MANIFEST).read_bytes(), str(folder))
    except OSError as error:
        raise ModelError(f"no model in {folder}: {MANIFEST}: {error.strerror}") from error


def check_target(folder: Path) -> None:
    """Refuse a place where saving would destroy anything but an earlier model."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelError(f"{folder} is a file, and a model needs a folder")
    ours = {MANIFEST, CARD, *PARTS} if (folder / MANIFEST).exists() else set()
    if strangers := sorted(entry.name for entry in folder.iterdir() if entry.name not in ours):
        raise ModelError(f"{folder} holds {strangers[0]}, which is no part of a model")


def save(model: Model, path: str | PathLike[str]) -> Model:
    """Write beside `path` and rename into place. Returns the model with its new version."""
    folder = Path(path).resolve()
    check_target(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}-") as scratch:
        draft = Path(scratch) / "new"
        model = _write(model, draft)
        if folder.exists():
            shutil.move(folder, Path(scratch) / "old")
        draft.rename(folder)
    return model


def _write(model: Model, folder: Path) -> Model:
    base = model.base
    for name, reader in ((FAST, base.fast), (SECOND, base.second)):
        if reader:
            (folder / name).mkdir(parents=True)
            reader.save(folder / name)
    if base.second and base.shift is not None:
        save_shift(base.shift, folder / SHIFT)
    if model.online:
        (folder / UPDATE).write_bytes(model.online[1].packed())
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): _checksum(path) for path in paths}
    second = type(model.second).__name__ if model.second else None
    manifest = sealed(Manifest(FORMAT, model.schema, second, model.gate, model.facts, files))
    (folder / MANIFEST).write_bytes(format_manifest(manifest))
    model = replace(model, version=manifest.version)
    write_card(model, folder / CARD)
    return model


def _load_second(kind: str, folder: Path) -> Reader:
    if kind not in _SECOND_READERS:
        raise ValueError(f"its second reader is of the unknown kind {kind!r}")
    return getattr(import_module(_SECOND_READERS[kind], __package__), kind).load(folder)


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
