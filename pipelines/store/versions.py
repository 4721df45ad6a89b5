"""Immutable versions, which share their unchanged files by content hash."""

import hashlib
import re
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import msgspec

from ...models.bundle.folder import Mode, assemble, needed_files, read_manifest, save
from ...models.bundle.manifest import (
    FAST,
    SECOND,
    UPDATE,
    Manifest,
    format_manifest,
    parse_manifest,
    sealed,
)
from ...models.errors import ModelError
from ...models.model import Model
from ...models.online.update import Update
from .files import Files

VERSIONS, CONTENTS = "versions", "files"


def is_version(name: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{12}", name))


class Loaded(NamedTuple):
    manifest: Manifest
    model: Model


class Versions:
    """A version's manifest is written after its files, so a half-written one is never seen."""

    def __init__(self, files: Files) -> None:
        self._files = files

    def names(self) -> list[str]:
        names = (name.removesuffix(".json") for name in self._files.names(VERSIONS))
        return list(filter(is_version, names))

    def manifest(self, version: str) -> Manifest:
        try:
            if not is_version(version):
                raise FileNotFoundError
            stored = self._files.read(f"{VERSIONS}/{version}.json")
        except FileNotFoundError:
            raise ModelError(f"the store {self._files.name} has no version {version}") from None
        if (manifest := parse_manifest(stored, self._place(version))).version != version:
            raise ModelError(f"the model in {self._place(version)} is damaged: it is another")
        return manifest

    def add(self, model: Model) -> str:
        with TemporaryDirectory(prefix="tocsin-") as scratch:
            save(model, folder := Path(scratch) / "model")
            return self.add_folder(folder)

    def add_folder(self, folder: Path, mend: bool = False) -> str:
        """With `mend`, files that the store seems to have are written too."""
        manifest = read_manifest(folder)
        present = set() if mend else set(self._files.names(CONTENTS))
        for name, checksum in manifest.files.items():
            if checksum not in present:
                self._files.write(f"{CONTENTS}/{checksum}", (folder / name).read_bytes())
        return self._add_manifest(manifest)

    def add_update(self, base: Manifest, update: Update) -> str:
        """Writes the update alone."""
        content = update.packed()
        checksum = hashlib.sha256(content).hexdigest()
        self._files.write(f"{CONTENTS}/{checksum}", content)
        files = base.files | {UPDATE: checksum}
        return self._add_manifest(sealed(msgspec.structs.replace(base, files=files)))

    def load(self, version: str, mode: Mode = "accurate", *at_hand: Loaded | None) -> Loaded:
        """Checks every file that it reads. A reader of `at_hand` that has not changed is shared."""
        manifest, fast, second = self.manifest(version), None, None
        for other in filter(None, at_hand):
            if _same(FAST, manifest, other.manifest):
                fast = other.model.base.fast
            if _same(SECOND, manifest, other.manifest):
                second = second or other.model.second
        with TemporaryDirectory(prefix="tocsin-") as scratch:
            for name in needed_files(manifest, mode, fast, second):
                try:
                    content = self._files.read(f"{CONTENTS}/{manifest.files[name]}")
                except FileNotFoundError:
                    damage = f"the model in {self._place(version)} is damaged: {name} is missing"
                    raise ModelError(damage) from None
                (path := Path(scratch, name)).parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(content)
            model = assemble(Path(scratch), manifest, mode, self._place(version), fast, second)
        return Loaded(manifest, model)

    def _add_manifest(self, manifest: Manifest) -> str:
        self._files.write(f"{VERSIONS}/{manifest.version}.json", format_manifest(manifest))
        return manifest.version

    def _place(self, version: str) -> str:
        return f"{self._files.name} (version {version})"


def _same(reader: str, one: Manifest, other: Manifest) -> bool:
    def files(manifest: Manifest) -> dict[str, str]:
        return {
            name: sum_ for name, sum_ in manifest.files.items() if name.startswith(reader + "/")
        }

    return one.schema == other.schema and files(one) == files(other)
