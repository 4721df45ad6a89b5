"""The board's metrics. No label takes its values from posts or from the entities file."""

from collections.abc import Mapping
from functools import partial

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from ..monitoring.metrics import expired_counter, new_counter

_SECONDS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.2, 0.5, 1, 2, 5, 10, 60)
_OUTCOMES = ("new", "folded", "repeated", "deleted", "ignored", "unreadable")
_MENTION_OUTCOMES = ("counted", "repeated", "late", "unreadable")
_ACTIONS = ("claim", "take_over", "reopen", "resolve", "dismiss", "correct")


class BoardMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"tocsin_board_{name}", meaning, labels, registry=registry)

        def histogram(name: str, meaning: str) -> Histogram:
            return Histogram(f"tocsin_board_{name}", meaning, buckets=_SECONDS, registry=registry)

        counter = partial(new_counter, registry)
        self.records = counter(
            "board_records", "Needs, offers and deletions read, by outcome.", outcome=_OUTCOMES
        )
        self.mentions = counter(
            "board_mentions", "Entity mentions read, by outcome.", outcome=_MENTION_OUTCOMES
        )
        self.expired = expired_counter(registry)
        self.actions = counter("board_actions", "Responders' actions saved.", action=_ACTIONS)
        self.alerts = counter(
            "board_alerts", "Reputation spikes found.", signal=("negative", "influence")
        )
        self.cases = gauge("cases", "Needs on the board, by status.", "status")
        self.offers = gauge("offers", "Offers that can be matched.")
        self.urgent = gauge("urgent_open", "Urgent needs that nobody has claimed.")
        self.urgent_wait_s = gauge(
            "oldest_urgent_seconds", "How long the oldest unclaimed urgent need has been shown."
        )
        self.unmatched = gauge("unmatched", "Needs whose matches are still to be published.")
        self.lag = gauge("lag", "Records still to be read, by feed: aid or mentions.", "feed")
        self.write_s = histogram("write_seconds", "Time until Kafka acknowledges some changes.")
        self.request_s = histogram("request_seconds", "Time to answer the page.")


def count(counter: Counter, outcomes: Mapping[str, int]) -> None:
    for outcome, number in outcomes.items():
        counter.labels(outcome).inc(number)
