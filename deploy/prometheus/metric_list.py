"""Rewrites the list at the end of docs/metrics.md from the code's own declarations."""

from collections.abc import Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from prometheus_client import CollectorRegistry
from tocsin.models import load
from tocsin.workers.board.metrics import BoardMetrics
from tocsin.workers.learner.metrics import LearnerMetrics
from tocsin.workers.monitoring.health import Health
from tocsin.workers.monitoring.metrics import FollowerMetrics
from tocsin.workers.monitoring.server import new_registry
from tocsin.workers.worker.metrics import WorkerMetrics

PAGE = Path(__file__).resolve().parents[2] / "docs/metrics.md"
_MARKER = "<!-- The rest is written by `python deploy/prometheus/metric_list.py`. -->\n"


def _registries() -> dict[str, CollectorRegistry]:
    worker, learner, board = (CollectorRegistry(auto_describe=True) for _ in range(3))
    WorkerMetrics(worker, load(mode="fast"))
    follower: Any = SimpleNamespace(refused=0, reachable=True)
    worker.register(FollowerMetrics(follower))
    LearnerMetrics(learner)
    BoardMetrics(board)
    board.register(FollowerMetrics(follower))
    every = new_registry(Health())
    return {"Every process": every, "Worker": worker, "Learner": learner, "Board": board}


def _rows(registry: CollectorRegistry) -> Iterator[str]:
    for collector in registry._collector_to_names:
        for family in collector.collect():
            if family.name.startswith("tocsin_"):
                name = family.name + ("_total" if family.type == "counter" else "")
                declared = family if hasattr(family, "_labelnames") else collector
                labels = ", ".join(f"`{label}`" for label in vars(declared)["_labelnames"])
                yield f"| `{name}` | {family.type} | {labels} | {family.documentation} |\n"


def current_page() -> str:
    head = "| metric | type | labels | meaning |\n|---|---|---|---|\n"
    tables = (f"\n### {name}\n\n{head}{''.join(_rows(at))}" for name, at in _registries().items())
    return PAGE.read_text("utf-8").partition(_MARKER)[0] + _MARKER + "".join(tables)


if __name__ == "__main__":
    PAGE.write_text(current_page(), "utf-8")
