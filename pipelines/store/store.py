"""Which version is deployed, how it came to be, and what the guards decided."""

import re
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

import msgspec
from msgspec.structs import replace

from ...models.bundle.folder import BUNDLED, load, read_manifest
from ...models.bundle.manifest import base_of
from .files import Files
from .records import FORMAT, Conflict, Decision, Deployment, Kind, Stored, StoreError
from .retention import DECISIONS, DEPLOYMENTS, kept_deployments, prune_decisions, prune_models
from .versions import Versions

_Record = TypeVar("_Record", bound=Stored)
_DEPLOYMENT = re.compile(r"\d{10}\.json")


class Store:
    """Deploying creates the next numbered record, which only one writer can do. So the pointer
    moves atomically, and an update that races with a rollback cannot undo it."""

    def __init__(self, url: str) -> None:
        self.files = Files(url)
        self.versions = Versions(self.files)
        self._read: dict[int, Deployment] = {}

    def numbers(self) -> list[int]:
        names = filter(_DEPLOYMENT.fullmatch, self.files.names(DEPLOYMENTS))
        return [int(name.removesuffix(".json")) for name in names]

    def deployment(self, number: int) -> Deployment:
        record = self._record(_name(number), Deployment)
        return replace(record, number=number)

    def current(self) -> Deployment | None:
        numbers = self.numbers()
        return self.deployment(numbers[-1]) if numbers else None

    def history(self) -> list[Deployment]:
        """Oldest first, without any record that cannot be read."""
        known, self._read = self._read, {}
        for number in self.numbers():
            with suppress(StoreError):
                self._read[number] = known.get(number) or self.deployment(number)
        return list(self._read.values())

    def decisions(self) -> list[Decision]:
        """Oldest first."""
        found = []
        for name in self.files.names(DECISIONS):
            with suppress(StoreError):
                found.append(self._record(f"{DECISIONS}/{name}", Decision))
        return sorted(found, key=lambda decision: decision.at)

    def record(self, decision: Decision) -> None:
        name = f"{DECISIONS}/{decision.kind}-{time.time_ns()}.json"
        self.files.write(name, msgspec.json.encode(decision))
        prune_decisions(self.files)

    def start(self, folder: Path | None = None) -> Deployment:
        """The current deployment. An empty store is first given this model, or the bundled one."""
        while not (current := self.current()):
            with suppress(Conflict):
                self.deploy(self._first_deployment(self._import(folder or BUNDLED), "start"), 0)
        return current

    def promote(self, model: str | Path | None = None, drop_feedback: bool = False) -> Deployment:
        """Deploy a model's folder, a stored version, or the current one. It ends a hold."""
        version = self._import(model) if isinstance(model, Path) else model
        if version is None:
            version = self._required(self.history())[-1].version
        return self._deploy_by_hand(version, "promotion", drop_feedback)

    def rollback(self, version: str | None = None) -> Deployment:
        """Go back, and hold that version until the next `promote`."""
        return self._deploy_by_hand(version or self._previous(), "rollback")

    def deploy(self, deployment: Deployment, after: int) -> Deployment:
        """Raises `Conflict` unless `after` is the current deployment's number."""
        deployment = replace(deployment, number=after + 1, at=time.time())
        try:
            # Retention may have freed that number.
            if max(self.numbers(), default=0) != after:
                raise FileExistsError
            self.files.write(_name(after + 1), msgspec.json.encode(deployment), exclusive=True)
        except FileExistsError:
            raise Conflict(f"another version was deployed to {self.files.name} meanwhile") from None
        history = self.history()
        kept = kept_deployments(history)
        for old in history:
            if old not in kept:
                self.files.remove(_name(old.number))
        prune_models(self.files, self.versions, history, kept)
        return deployment

    def _deploy_by_hand(self, version: str, kind: Kind, drop_feedback: bool = False) -> Deployment:
        self.versions.load(version)
        while True:
            after, history = max(self.numbers(), default=0), self.history()
            earlier = [each for each in history if each.version == version]
            wanted = earlier[-1] if earlier else self._first_deployment(version, kind)
            since = time.time() if drop_feedback else history[-1].feedback_since if history else 0
            with suppress(Conflict):
                return self.deploy(replace(wanted, kind=kind, feedback_since=since), after)

    def _previous(self) -> str:
        """What served before the current version, a run of online updates counting as one."""
        history = self._required(self.history())
        if history[-1].number != self.numbers()[-1]:
            return history[-1].version
        current = history[-1]
        if current.version != current.base:
            return current.base
        before = None
        for earlier, later in pairwise(history):
            if later.version == current.version != earlier.version and not later.held:
                before = earlier.version
        if before is None:
            raise StoreError(f"{self.files.name} has no version before {current.version}")
        return before

    def _required(self, history: list[Deployment]) -> list[Deployment]:
        if not history:
            raise StoreError(f"nothing has been deployed to {self.files.name}")
        return history

    def _import(self, folder: Path) -> str:
        model = load(folder)
        version = self.versions.add_folder(folder, mend=True)
        if base_of(read_manifest(folder)).version != version:
            self.versions.add(model.base)
        return version

    def _first_deployment(self, version: str, kind: Kind) -> Deployment:
        base = base_of(self.versions.manifest(version)).version
        return Deployment(version=version, kind=kind, base=base, origin=base)

    def _record(self, name: str, kind: type[_Record]) -> _Record:
        place = f"{name} in the store {self.files.name}"
        try:
            stored = self.files.read(name)
            if (found := msgspec.json.decode(stored, type=Stored).format) != FORMAT:
                raise StoreError(f"{place} has format {found}, and this Tocsin reads {FORMAT}")
            return msgspec.json.decode(stored, type=kind)
        except (FileNotFoundError, UnicodeDecodeError, msgspec.DecodeError) as error:
            raise StoreError(f"{place} is damaged: {error}") from error


def _name(number: int) -> str:
    return f"{DEPLOYMENTS}/{number:010}.json"
