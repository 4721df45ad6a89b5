"""model.json, which says what a model's folder holds."""

import hashlib
import re
from typing import Any

import msgspec

from ..errors import ModelError
from ..gate import Gate
from ..labels.schema import Schema

FORMAT = 1
MANIFEST, CARD = "model.json", "README.md"
PARTS = FAST, SECOND, SHIFT, UPDATE = "fast", "second", "shift.npz", "update.npz"
_FILE_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)*")
_CHECKSUM = re.compile(r"[0-9a-f]{64}")


class Facts(msgspec.Struct, frozen=True):
    """What the card says beyond what the model itself shows."""

    # A line of Markdown for each source of training data, or base model.
    sources: list[str] = []
    # What the figures were measured on.
    measured_on: str = ""
    # By mode, then by the figure's name.
    figures: dict[str, dict[str, float]] = {}
    # How it was trained, such as the seed.
    settings: dict[str, Any] = {}


class Versioned(msgspec.Struct):
    format: int


class Manifest(Versioned):
    schema: Schema
    # The second reader's kind, if there is one.
    second: str | None
    gate: Gate
    facts: Facts
    # SHA-256 by path within the folder.
    files: dict[str, str]
    # A hash of all the above.
    version: str = ""


def sealed(manifest: Manifest) -> Manifest:
    """With the version that its other fields give it."""
    return msgspec.structs.replace(manifest, version=_version(msgspec.json.encode(manifest)))


def base_of(manifest: Manifest) -> Manifest:
    """The manifest of the same model without its online update."""
    if UPDATE not in manifest.files:
        return manifest
    files = {name: checksum for name, checksum in manifest.files.items() if name != UPDATE}
    return sealed(msgspec.structs.replace(manifest, files=files))


def format_manifest(manifest: Manifest) -> bytes:
    return msgspec.json.format(msgspec.json.encode(manifest)) + b"\n"


def parse_manifest(stored: bytes, place: str) -> Manifest:
    damaged = f"the model in {place} is damaged: {MANIFEST}"
    try:
        if (found := msgspec.json.decode(stored, type=Versioned).format) != FORMAT:
            raise ModelError(f"{place} has model format {found}, and this Tocsin reads {FORMAT}")
        manifest = msgspec.json.decode(stored, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError) as error:
        raise ModelError(f"{damaged}: {error}") from error
    if manifest.version != _version(stored):
        raise ModelError(f"{damaged} was changed after saving")
    for name, checksum in manifest.files.items():
        # Both become paths, which must stay inside the model's folder and the store.
        if not (_FILE_NAME.fullmatch(name) and _CHECKSUM.fullmatch(checksum)):
            raise ModelError(f"{damaged} lists the file {name!r}")
    return manifest


def _version(manifest_json: bytes) -> str:
    # From the stored fields, not the class's, so that a later release's new field changes nothing.
    fields = msgspec.json.decode(manifest_json) | {"version": ""}
    return hashlib.sha256(msgspec.json.encode(fields, order="sorted")).hexdigest()[:12]
