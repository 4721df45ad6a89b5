"""Builds a Faust app from a `Connection`, and runs it as one of our commands."""

import asyncio
import logging
import signal
import warnings
from typing import Any

import faust
from aiokafka.errors import KafkaError
from faust.auth import SASLCredentials, SSLCredentials

from ...models.errors import TocsinError
from .connection import BrokerError, Connection
from .gaps import CountExpired, OffsetGuard
from .topics import open_topics

# Within the 30 s that Kubernetes allows by default.
_STOP_TIMEOUT_S = 20
_SETTINGS: dict[str, Any] = {
    # A value that Faust cannot decode ends the agent, so agents take bytes.
    "key_serializer": "raw",
    "value_serializer": "raw",
    "consumer_auto_offset_reset": "earliest",
    # With the defaults, work resumes 70 s after a kill -9.
    "broker_session_timeout": 10,
    "broker_heartbeat_interval": 1,
    "broker_commit_interval": 0.5,
    "stream_recovery_delay": 0,
    "table_standby_replicas": 0,
    "topic_partitions": 1,
    # Faust would make topics with one copy. `run_app` makes them instead.
    "topic_allow_declare": False,
    "topic_disable_leader": True,
    "web_enabled": False,
    "web_bind": "127.0.0.1",
    "web_host": "127.0.0.1",
}


class App(faust.App):
    """Keeps its tables in memory, and stops when an agent fails."""

    def _create_directories(self) -> None:
        pass

    async def _on_agent_error(self, agent: Any, exc: BaseException) -> None:
        # Faust would restart the agent after the batch that failed, and so lose that batch.
        self._crash(exc)
        await asyncio.Event().wait()


def new_app(connection: Connection, group: str, **settings: Any) -> App:
    """An app in the consumer group `group`. `settings` are Faust's, and override ours.

    Take batches with `noack_take` and acknowledge them afterwards: the other ways of reading a
    stream acknowledge what failed too.
    """
    loop = asyncio.new_event_loop()
    asyncio.set_event_loop(loop)
    return App(
        group,
        loop=loop,
        broker=[f"kafka://{server}" for server in connection.servers],
        broker_credentials=_credentials(connection),
        **_SETTINGS | settings,
    )


def run_app(app: App, connection: Connection, count_expired: CountExpired) -> None:
    """Creates the tables' changelog topics, then runs until SIGTERM, SIGINT or a failure.

    The app's other topics are the caller's to create. A failure of any agent, task or timer is
    raised here.
    """
    # They log a traceback for each service that a failure passes through. We raise it once.
    for name in ("faust", "mode", "aiokafka", __name__):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    with open_topics(connection) as topics:
        for table in app.tables.values():
            partitions = table.partitions or app.conf.topic_partitions
            config = {"cleanup.policy": "compact", **(table.extra_topic_configs or {})}
            changelog = topics.ensure(table.changelog_topic.get_topic_name(), partitions, config)
            topics.require_compaction(changelog.name)
        if not app.conf.topic_disable_leader:
            topics.ensure(f"{app.conf.id}-__assignor-__leader", 1)
    try:
        app.loop.run_until_complete(_serve(app, OffsetGuard(app, count_expired)))
    except KafkaError as error:
        raise BrokerError(f"Kafka at {connection.brokers} failed: {error}") from error
    finally:
        _cancel_the_rest(app.loop)


async def _serve(app: App, guard: OffsetGuard) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        app.loop.add_signal_handler(number, stopping.set)

    async def run() -> None:
        await app.start()
        await app.wait_for_stopped()

    app.finalize()
    app.on_rebalance_complete.connect(guard.check)
    app.add_future(guard.watch())
    running = asyncio.create_task(run())
    await asyncio.wait(
        [running, asyncio.create_task(stopping.wait())], return_when="FIRST_COMPLETED"
    )
    failure = app.crash_reason or (running.exception() if running.done() else None)
    if failure:
        # A batch that failed is never acknowledged, so there is nothing to wait for.
        with warnings.catch_warnings(action="ignore"):  # Faust objects to so late a change.
            app.conf.stream_wait_empty = False
    stopped, _ = await asyncio.wait([asyncio.create_task(app.stop())], timeout=_STOP_TIMEOUT_S)
    if failure:
        raise failure
    if not stopped:
        raise TocsinError(f"did not stop within {_STOP_TIMEOUT_S} s: the last batch will repeat")


def _cancel_the_rest(loop: asyncio.AbstractEventLoop) -> None:
    if tasks := asyncio.all_tasks(loop):
        for task in tasks:
            task.cancel()
        loop.run_until_complete(asyncio.wait(tasks, timeout=1))


def _credentials(connection: Connection) -> Any:
    options = connection.client_options()
    context = options["ssl_context"]
    if "sasl_mechanism" not in options:
        return SSLCredentials(context) if context else None
    return SASLCredentials(
        username=connection.sasl_username,
        password=connection.sasl_password,
        mechanism=connection.sasl_mechanism,
        ssl_context=context,
    )
