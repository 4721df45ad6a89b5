"""Checks the connection and sets up topics, before any other client starts."""

import logging
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource, ConfigResourceType
from kafka.errors import (
    AuthorizationError,
    KafkaError,
    KafkaTimeoutError,
    SaslAuthenticationFailedError,
    TopicAlreadyExistsError,
    UnknownTopicOrPartitionError,
    for_code,
)

from .connection import BrokerError, Connection

log = logging.getLogger(__name__)

_KAFKAS_MAX_MESSAGE_BYTES = 1_048_588
_SAFE_REPLICAS = 3
_LEADERS_TIMEOUT_MS = 30_000


@dataclass(frozen=True)
class Topic:
    name: str
    partitions: int
    max_message_bytes: int


class Topics:
    def __init__(self, admin: Any) -> None:
        self._admin = admin

    def ensure(self, name: str, partitions: int, config: dict[str, Any] | None = None) -> Topic:
        """The topic as it is, or as created with these settings if it was missing."""
        try:
            if self._describe(name)["error_code"] == UnknownTopicOrPartitionError.errno:
                self._create(name, partitions, config or {})
            described = self._describe(name)
            if not described["partitions"]:
                raise for_code(described["error_code"])()
            limit = self._setting(name, "max.message.bytes") or _KAFKAS_MAX_MESSAGE_BYTES
            return Topic(name, len(described["partitions"]), int(limit))
        except (KafkaError, ValueError) as error:
            raise BrokerError(f"cannot set up the topic {name!r}: {error}") from error

    def require_compaction(self, name: str) -> None:
        try:
            policy = self._setting(name, "cleanup.policy")
        except KafkaError as error:
            raise BrokerError(f"cannot check the topic {name!r}: {error}") from error
        if policy is None:
            log.warning("Not allowed to check that %s has cleanup.policy=compact", name)
        elif policy != "compact":
            raise BrokerError(
                f"{name} has cleanup.policy={policy}, so Kafka would delete the state that it "
                "holds: set cleanup.policy=compact"
            )

    def wait_for_leaders(self, names: list[str]) -> None:
        try:
            self._admin.wait_for_topics(names, timeout_ms=_LEADERS_TIMEOUT_MS)
        except KafkaTimeoutError as error:
            raise BrokerError(f"a partition of {', '.join(names)} has no leader") from error

    def _describe(self, name: str) -> dict[str, Any]:
        return self._admin.describe_topics([name])[0]

    def _create(self, name: str, partitions: int, config: dict[str, Any]) -> None:
        # Kafka's default is one copy, and then an acknowledged record dies with its broker.
        replicas = min(len(self._admin.describe_cluster()["brokers"]), _SAFE_REPLICAS)
        configs = {key: str(value) for key, value in config.items()}
        if replicas == _SAFE_REPLICAS:
            # By default a leader that has lost its followers acknowledges alone.
            configs["min.insync.replicas"] = str(_SAFE_REPLICAS - 1)
        layout = {"num_partitions": partitions, "replication_factor": replicas, "configs": configs}
        with suppress(TopicAlreadyExistsError):
            self._admin.create_topics({name: layout})
            log.info("Created the topic %s with %d partition(s)", name, partitions)
            if replicas < _SAFE_REPLICAS:
                log.warning("%s has only %d replica(s), one for each broker", name, replicas)
        self.wait_for_leaders([name])

    def _setting(self, name: str, setting: str) -> str | None:
        resource = ConfigResource(ConfigResourceType.TOPIC, name, {setting: ""})
        # A client may be allowed to write to a topic and not to read its settings.
        with suppress(AuthorizationError, KeyError):
            found = self._admin.describe_configs([resource], config_filter="all")
            return found["topic"][name][setting]["value"]
        return None


class _FirstComplaint(logging.Handler):
    """kafka-python raises a bare time-out when it cannot connect, and only logs the cause."""

    cause = ""

    def emit(self, record: logging.LogRecord) -> None:
        arguments = record.args if isinstance(record.args, tuple) else ()
        for error in arguments:
            if isinstance(error, SaslAuthenticationFailedError):
                self.cause = str(error)
            elif isinstance(error, Exception) and not isinstance(error, KafkaTimeoutError):
                self.cause = self.cause or str(error)


@contextmanager
def open_topics(connection: Connection) -> Iterator[Topics]:
    """Raises `BrokerError` with the cause if no broker lets us in."""
    complaint, client_log = _FirstComplaint(), logging.getLogger("kafka")
    client_log.addHandler(complaint)
    client_log.propagate = False
    try:
        timeout_ms = int(connection.connect_timeout_s * 1000)
        options = connection.client_options()
        options["bootstrap_timeout_ms"] = timeout_ms
        admin = KafkaAdminClient(**options)
    except KafkaError as error:
        cause = complaint.cause or str(error)
        # kafka-python drops the broker's refusal if the hang-up arrives together with it.
        if connection.protocol.startswith("SASL") and "disconnected" in cause:
            cause += ". Invalid username or password, or the wrong protocol for this port?"
        place = f"{connection.brokers} ({connection.protocol})"
        raise BrokerError(f"cannot connect to Kafka at {place}: {cause}") from error
    finally:
        client_log.handlers = [logging.NullHandler()]
    with closing(admin):
        yield Topics(admin)
