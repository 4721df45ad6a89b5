"""The worker, the board and the learner in one process, with no broker and nothing saved."""

import asyncio
import logging
import math
import socket
import time
from collections.abc import Callable
from itertools import islice
from typing import Annotated, Any

import msgspec
from aiohttp import web
from prometheus_client import CollectorRegistry

from ...models.errors import InputError
from ...models.model import Model
from ...pipelines.labelling.labeller import Labelled, aid_feed, label
from ...pipelines.labelling.samples import WINDOW_S, Samples
from ...pipelines.learning.learner import Learner
from ...pipelines.reading.payloads import PayloadReader
from ...pipelines.reputation.entities import Entities
from ...pipelines.triage.changes import Changes
from ...pipelines.triage.places.finder import PlaceFinder
from ...pipelines.triage.places.gazetteer import load_gazetteer
from ..monitoring.health import Health
from .api import Api, answer, read_body
from .desk import Desk
from .metrics import BoardMetrics
from .server import serve

log = logging.getLogger(__name__)


class _Written(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(min_length=1, max_length=2000)]
    # The writer says that it is a need, which the model missed.
    missed: bool = False


class Demo:
    def __init__(self, model: Model, show: Callable[[Labelled], None]) -> None:
        self._model, self._show = model, show
        self._learner: Learner | None = None
        self._learnt: set[str] = set()
        self._feedback: asyncio.Queue[dict[str, Any]] = asyncio.Queue()
        self._samples, self._reader = Samples(), PayloadReader()
        self._entities = Entities(self._samples.brands)
        health, metrics = Health(), BoardMetrics(CollectorRegistry())
        health.obstacle = None
        finder = PlaceFinder(load_gazetteer())
        self._desk = Desk(finder, WINDOW_S, math.inf, self._note_feedback, metrics, health)

    async def run(
        self,
        listener: socket.socket,
        token: str | None,
        rate: float,
        count: int | None,
        on_ready: Callable[[], None],
    ) -> None:
        await self._desk.restore({})
        await self._take(self._samples.past(time.time()))
        api = Api(self._desk, lambda: self._model, lambda: {"learnt": len(self._learnt)})
        async with (
            serve(listener, token, api, [web.post("/api/posts", self._take_written)]),
            asyncio.TaskGroup() as tasks,
        ):
            chores = [tasks.create_task(self._desk.tend()), tasks.create_task(self._learn())]
            on_ready()
            for text in islice(self._samples.texts(), count):
                self._show(await self._take([self._samples.payload(text, time.time())]))
                await asyncio.sleep(1 / rate)
            for chore in chores:
                chore.cancel()

    async def _take(self, payloads: list[bytes]) -> Labelled:
        labelled = label(self._model, self._reader.read(payloads, str))
        await self._desk.take_aid(value for _, value in aid_feed(labelled))
        await self._desk.take_mentions(value for _, value in self._entities.feed(labelled))
        return labelled

    async def _take_written(self, request: web.Request) -> web.Response:
        written = await read_body(request, _Written)
        labelled = await self._take([self._samples.payload(written.text, time.time())])
        if not labelled.records:
            raise InputError("the post has no text")
        self._show(labelled)
        record = msgspec.json.decode(labelled.records[0])
        if written.missed:
            await self._desk.take_aid([msgspec.json.encode(record | {"aid": "need"})])
        case = self._desk.triage.case_with(record["id"])
        return answer(record | {"case": case and case.id})

    async def _note_feedback(self, changes: Changes) -> None:
        for (outlet, post_id), value in changes.messages.items():
            if outlet == "feedback":
                row = msgspec.json.decode(value) if value else {"id": post_id, "deleted": True}
                self._feedback.put_nowait(row)

    async def _learn(self) -> None:
        while True:
            row = await self._feedback.get()
            try:
                self._learner = self._learner or await asyncio.to_thread(Learner, self._model)
                self._model = await asyncio.to_thread(self._learner.teach, [row])
            except InputError as error:
                log.warning("Could not learn from a correction: %s", error)
                continue
            (self._learnt.discard if row.get("deleted") else self._learnt.add)(row["id"])
