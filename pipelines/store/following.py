"""Follows a store's pointer, loading and checking each new version beside the one in use."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...models.bundle.folder import BUNDLED, Mode, load, read_manifest
from ...models.errors import ModelError
from ...models.labels.schema import AID
from ...models.model import Model
from .store import Store
from .versions import Loaded

log = logging.getLogger(__name__)

_POLL_S = 1
# A refused version is tried again after this many polls, in case it was mended.
_POLLS_BEFORE_RETRY = 5
_PROBES = ["We need water", ""]


class Follower:
    """`model` is always usable: the newest deployment that passed its checks, or else the model
    in `fallback`, by default the bundled one. With `keep_aid`, a model that has the aid label is
    never swapped for one that lacks it."""

    def __init__(
        self,
        store: Store,
        mode: Mode = "accurate",
        fallback: Path | None = None,
        keep_aid: bool = False,
    ) -> None:
        self._store, self._keep_aid = store, keep_aid
        self._mode: Mode = mode
        # Deployments that were refused, and whether the store answered last time.
        self.refused, self.reachable = 0, True
        self._loaded: Loaded | None = None
        self._refused_number = self._polls_since_refusal = 0
        try:
            numbers = store.numbers()
        except ModelError as error:
            numbers, self.reachable = [], False
            log.error("Starting without the store, and following it once it answers: %s", error)
        self._number = next((number for number in reversed(numbers) if self._take(number)), 0)
        self._refused_number = max(numbers, default=0)
        if self._loaded is None:
            log.info("%s gave no usable model, so %s serves", store.files.name, fallback or BUNDLED)
            self._loaded = Loaded(read_manifest(fallback or BUNDLED), load(fallback, mode))

    @property
    def model(self) -> Model:
        assert self._loaded
        return self._loaded.model

    def poll(self) -> None:
        """Never raises for anything that is wrong with the store."""
        try:
            number = max(self._store.numbers(), default=self._number)
        except ModelError as error:
            if self.reachable:
                log.warning("Still serving %s: %s", self.model.version, error)
            self.reachable = False
            return
        self.reachable = True
        self._polls_since_refusal += 1
        waiting = number == self._refused_number and self._polls_since_refusal < _POLLS_BEFORE_RETRY
        if number != self._number and not waiting and self._take(number):
            self._number = number

    @contextmanager
    def following(self) -> Iterator[None]:
        """Polls on a thread of its own."""
        done = threading.Event()

        def follow() -> None:
            while not done.wait(_POLL_S):
                self.poll()

        threading.Thread(target=follow, name="follower", daemon=True).start()
        try:
            yield
        finally:
            done.set()

    def _take(self, number: int) -> bool:
        try:
            version = self._store.deployment(number).version
            if not (self._loaded and self._loaded.model.version == version):
                self._require_aid(version)
                loaded = self._store.versions.load(version, self._mode, self._loaded)
                _try_out(loaded.model)
                self._loaded = loaded
                log.info("Serving model %s", version)
        except Exception as error:  # Whatever a new version does, the old one goes on serving.
            if number != self._refused_number:
                self.refused += 1
                log.error("Refused deployment %d: %s", number, error)
            self._refused_number, self._polls_since_refusal = number, 0
            return False
        return True

    def _require_aid(self, version: str) -> None:
        needed = self._keep_aid and self._loaded and AID in self.model.schema.heads
        if needed and AID not in self._store.versions.manifest(version).schema.heads:
            raise ModelError(
                f"model {version} lacks the standard aid label, so the board would get no pleas: "
                "restart the worker to serve it all the same"
            )


def _try_out(model: Model) -> None:
    """Builds its tables and starts its runtime here, so that the first batch need not wait."""
    predictions = model.predict(_PROBES)
    predictions.json_lines()
    scores = model.second_scores(_PROBES) if model.second else predictions.scores
    if not (np.isfinite(scores).all() and np.isfinite(predictions.scores).all()):
        raise ModelError(f"model {model.version} gives scores that are not numbers")
