import asyncio
import json
import threading
from contextlib import AsyncExitStack

import pytest
from prometheus_client import CollectorRegistry
from support.boards import BoardClient
from tocsin.models import load
from tocsin.pipelines.triage.places.finder import PlaceFinder
from tocsin.pipelines.triage.places.gazetteer import load_gazetteer
from tocsin.workers.board.api import Api
from tocsin.workers.board.desk import Desk
from tocsin.workers.board.metrics import BoardMetrics
from tocsin.workers.board.server import address_of, listen, serve
from tocsin.workers.board.settings import WebSettings
from tocsin.workers.monitoring.health import Health


class Served(BoardClient):
    """The real desk and web server on a thread, with a journal that a test can hold up."""

    def __init__(self, loop, model, token):
        self._loop, self._stack, self.feedback = loop, AsyncExitStack(), []
        self.saving, self.may_save = threading.Event(), threading.Event()
        self.may_save.set()
        health, metrics = Health(), BoardMetrics(CollectorRegistry())
        health.obstacle = None
        self.desk = Desk(PlaceFinder(load_gazetteer()), 60, 3600, self._save, metrics, health)
        listener = listen(WebSettings(port=0, token=token))
        super().__init__(address_of(listener), token)
        self._run(self.desk.restore({}))
        self._run(
            self._stack.enter_async_context(serve(listener, token, Api(self.desk, lambda: model)))
        )

    def _run(self, work):
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(30)

    async def _save(self, changes):
        self.saving.set()
        await asyncio.to_thread(self.may_save.wait, 30)
        messages = changes.messages.items()
        self.feedback += [
            value and json.loads(value) for (to, _), value in messages if to == "feedback"
        ]

    def add(self, *records):
        self._run(self.desk.take_aid([json.dumps(record).encode() for record in records]))

    def mention(self, mentions):
        self._run(self.desk.take_mentions([json.dumps(mentions).encode()]))

    def stop(self):
        self._run(self._stack.aclose())


@pytest.fixture(scope="session")
def explainer():
    return load(mode="fast")


@pytest.fixture
def serve_board(explainer):
    loop, boards = asyncio.new_event_loop(), []
    thread = threading.Thread(target=loop.run_forever)
    thread.start()

    def start(token=None):
        boards.append(Served(loop, explainer, token))
        return boards[-1]

    yield start
    for board in boards:
        board.stop()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()


@pytest.fixture
def served(serve_board):
    return serve_board()
