"""Metrics that more than one kind of process has."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING

from prometheus_client import CollectorRegistry, Counter
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

if TYPE_CHECKING:
    from ...pipelines.store.following import Follower


def new_counter(
    registry: CollectorRegistry, name: str, meaning: str, **labels: Iterable[str]
) -> Counter:
    """Every series starts at 0, and so shows its first increase."""
    metric = Counter(f"tocsin_{name}", meaning, list(labels), registry=registry)
    for values in product(*labels.values()) if labels else ():
        metric.labels(*values)
    return metric


def expired_counter(registry: CollectorRegistry) -> Counter:
    return new_counter(registry, "expired_records", "Records that Kafka deleted unread.")


class FollowerMetrics(Collector):
    """What a worker or a board with `--store` adds to its own."""

    def __init__(self, follower: "Follower") -> None:
        self._follower = follower

    def collect(self) -> Iterator[Metric]:
        yield CounterMetricFamily(
            "tocsin_models_refused",
            "Deployments that failed their checks, so that the old model went on serving.",
            self._follower.refused,
        )
        yield GaugeMetricFamily(
            "tocsin_store_up", "1 while the model store answers.", self._follower.reachable
        )
