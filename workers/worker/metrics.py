"""The worker's metrics. They are updated once a batch, after it is delivered."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import get_args

import numpy as np
from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import (
    CounterMetricFamily,
    GaugeMetricFamily,
    HistogramMetricFamily,
    Metric,
)
from prometheus_client.registry import Collector

from ...models.arrays import Floats, Ints
from ...models.labels.rendering import READERS
from ...models.labels.tally import SCORE_BINS, Tally
from ...models.model import Model
from ...pipelines.reading.post import Reason
from ..monitoring.metrics import expired_counter, new_counter
from .routing import Routed

_BATCH_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_END_TO_END_S = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60, 300, 3600)
_TENTHS = [step / SCORE_BINS for step in range(1, SCORE_BINS + 1)]


class WorkerMetrics(Collector):
    def __init__(self, registry: CollectorRegistry, model: Model) -> None:
        counter = partial(new_counter, registry)
        self._records_in = counter("records_in", "Records consumed.")
        self._records = counter(
            "records",
            "Records consumed, by what became of them. They sum to tocsin_records_in_total.",
            outcome=("labelled", "skipped", "dead"),
        )
        self._posts = counter("posts", "Posts written, by the reader that decided.", reader=READERS)
        self._dead = counter(
            "dead_letters", "Dead letters written, by reason.", reason=get_args(Reason)
        )
        self.expired = expired_counter(registry)
        self.reconnections = counter(
            "reconnections",
            "Times that the worker closed its Kafka clients after a fault and made new ones.",
        )
        self._unfamiliar = counter(
            "unknown_text",
            "Each post adds the share of its letters that are in words the model does not know.",
        )
        self._batch_s = Histogram(
            "tocsin_batch_seconds",
            "Time from taking a batch until its output is acknowledged.",
            buckets=_BATCH_S,
            registry=registry,
        )
        self._latency_bins = np.zeros(len(_END_TO_END_S) + 1, np.int64)
        self._latency_sum = 0.0
        self._tally = Tally(model.schema)
        self.model = model
        # By topic and partition. Replaced whole, so that a lost partition's series goes with it.
        self.lag: Mapping[tuple[str, int], int] = {}
        registry.register(self)

    def delivered(self, routed: Routed, batch_s: float, latencies_s: Floats) -> None:
        predictions = routed.predictions
        self._records_in.inc(len(latencies_s))
        self._records.labels("skipped").inc(routed.skipped)
        self._records.labels("dead").inc(len(routed.dead_reasons))
        self._records.labels("labelled").inc(
            len(latencies_s) - routed.skipped - len(routed.dead_reasons)
        )
        for reason in routed.dead_reasons:
            self._dead.labels(reason).inc()
        reread = int(np.count_nonzero(predictions.reread))
        for reader, count in zip(READERS, (len(predictions) - reread, reread), strict=True):
            self._posts.labels(reader).inc(count)
        self._unfamiliar.inc(max(0, len(predictions) - float(predictions.familiarity.sum())))
        if predictions.schema != self._tally.schema:
            self._tally = Tally(predictions.schema)
        self._tally.add(predictions.scores, predictions.chosen)
        self._batch_s.observe(batch_s)
        bins = np.searchsorted(_END_TO_END_S, latencies_s)
        self._latency_bins += np.bincount(bins, minlength=len(self._latency_bins))
        self._latency_sum += float(latencies_s.sum())

    def collect(self) -> Iterator[Metric]:
        labels = CounterMetricFamily(
            "tocsin_labels", "Posts written, by label and value.", labels=["label", "value"]
        )
        for names, count in self._tally.labels().items():
            labels.add_metric(names, count)
        scores = HistogramMetricFamily("tocsin_score", "The scores written.", labels=["label"])
        for name, (bins, total) in self._tally.scores().items():
            scores.add_metric([name], _buckets(_TENTHS, np.append(bins, 0)), total)
        latency = HistogramMetricFamily(
            "tocsin_end_to_end_seconds",
            "Time from a record's Kafka timestamp until its output is acknowledged.",
            _buckets(_END_TO_END_S, self._latency_bins),
            self._latency_sum,
        )
        lag = GaugeMetricFamily(
            "tocsin_consumer_lag",
            "Records not yet taken, in each partition that this worker holds.",
            labels=["topic", "partition"],
        )
        for (topic, partition), count in self.lag.items():
            lag.add_metric([topic, str(partition)], count)
        model = GaugeMetricFamily(
            "tocsin_model_info", "The model in use. Always 1.", labels=["version", "mode"]
        )
        model.add_metric([self.model.version, "accurate" if self.model.second else "fast"], 1)
        yield from (labels, scores, latency, lag, model)


def _buckets(bounds: Sequence[float], bins: Ints) -> list[tuple[str, float]]:
    names = [*(str(float(bound)) for bound in bounds), "+Inf"]
    return list(zip(names, np.cumsum(bins).tolist(), strict=True))
