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

import msgspec

from ..errors import ModelError
from ..fast.reader import FastReader
from ..model import Model
from ..reader import Reader
from .card import write_card
from .manifest import CARD, FORMAT, MANIFEST, Manifest, Versioned

Mode = Literal["accurate", "fast"]
BUNDLED = Path(__file__).parents[1] / "bundled"
_FAST, _SECOND = "fast", "second"
# The only classes that a manifest can name, each with its module.
_SECOND_READERS = {"SecondReader": "..second.reader"}


def load(path: str | PathLike[str] | None = None, mode: Mode = "accurate") -> Model:
    """The model in a folder, by default the bundled one. Mode "fast" skips the second reader."""
    if mode not in get_args(Mode):
        raise ModelError(f"mode is 'accurate' or 'fast', not {mode!r}")
    folder = BUNDLED if path is None else Path(path)
    manifest = read_manifest(folder)
    second = manifest.second if mode == "accurate" else None
    try:
        for name, checksum in manifest.files.items():
            used = second or not name.startswith(f"{_SECOND}/")
            if used and _checksum(folder / name) != checksum:
                raise ValueError(f"{name} does not match its checksum")
        return Model(
            FastReader.load(folder / _FAST, manifest.schema),
            _load_second(second, folder / _SECOND) if second else None,
            manifest.gate,
            manifest.facts,
            manifest.version,
        )
    except (OSError, ValueError, TypeError, KeyError, BadZipFile) as error:
        raise ModelError(f"the model in {folder} is damaged: {error}") from error


def read_manifest(folder: Path) -> Manifest:
    try:
        stored = (folder / MANIFEST).read_bytes()
        if (found := msgspec.json.decode(stored, type=Versioned).format) != FORMAT:
            raise ModelError(f"{folder} has model format {found}, and this Tocsin reads {FORMAT}")
        manifest = msgspec.json.decode(stored, type=Manifest)
    except OSError as error:
        raise ModelError(f"no model in {folder}: {MANIFEST}: {error.strerror}") from error
    except msgspec.DecodeError as error:
        raise ModelError(f"the model in {folder} is damaged: {MANIFEST}: {error}") from error
    if manifest.version != _version(stored):
        raise ModelError(f"the model in {folder} is damaged: {MANIFEST} was changed after saving")
    return manifest


def check_target(folder: Path) -> None:
    """Refuse a place where saving would destroy anything but an earlier model."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise ModelError(f"{folder} is a file, and a model needs a folder")
    ours = {MANIFEST, CARD, _FAST, _SECOND} if (folder / MANIFEST).exists() else set()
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
    for name, reader in ((_FAST, model.fast), (_SECOND, model.second)):
        if reader:
            (folder / name).mkdir(parents=True)
            reader.save(folder / name)
    paths = sorted(path for path in folder.rglob("*") if path.is_file())
    files = {path.relative_to(folder).as_posix(): _checksum(path) for path in paths}
    second = type(model.second).__name__ if model.second else None
    manifest = Manifest(FORMAT, model.schema, second, model.gate, model.facts, files)
    manifest.version = _version(msgspec.json.encode(manifest))
    (folder / MANIFEST).write_bytes(msgspec.json.format(msgspec.json.encode(manifest)) + b"\n")
    model = replace(model, version=manifest.version)
    write_card(model, folder / CARD)
    return model


def _load_second(kind: str, folder: Path) -> Reader:
    if kind not in _SECOND_READERS:
        raise ValueError(f"its second reader is of the unknown kind {kind!r}")
    return getattr(import_module(_SECOND_READERS[kind], __package__), kind).load(folder)


def _version(manifest_json: bytes) -> str:
    # From the stored fields, not the class's, so that a later release's new field changes nothing.
    fields = msgspec.json.decode(manifest_json) | {"version": ""}
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()[:12]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
