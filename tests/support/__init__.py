"""What tests of real processes and real Kafka share."""

from deploy.kafka.broker import Cluster, free_port

from .conditions import require, wait_for
from .processes import TOCSIN, Process, run_tocsin, start_tocsin
from .topics import (
    committed,
    count_records,
    create_topic,
    local_kafka,
    produce,
    read_json,
    read_topic,
    unique_name,
)

__all__ = [
    "TOCSIN",
    "Cluster",
    "Process",
    "committed",
    "count_records",
    "create_topic",
    "free_port",
    "local_kafka",
    "produce",
    "read_json",
    "read_topic",
    "require",
    "run_tocsin",
    "start_tocsin",
    "unique_name",
    "wait_for",
]
