"""The learner's metrics."""

from functools import partial
from typing import get_args

from prometheus_client import CollectorRegistry, Gauge

from ...pipelines.store.records import Decision, Deployment, Outcome
from ..monitoring.metrics import expired_counter, new_counter

SIGNALS = ("errors", "scores", "unknown_words")


class LearnerMetrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        def gauge(name: str, meaning: str, *labels: str) -> Gauge:
            return Gauge(f"tocsin_{name}", meaning, labels, registry=registry)

        counter = partial(new_counter, registry)
        self.feedback = counter(
            "feedback",
            "Feedback records consumed, by what became of them.",
            outcome=("accepted", "repeated", "dead"),
        )
        self.expired = expired_counter(registry)
        self.corrections = gauge("corrections", "Posts that have a correction.")
        self.rolling_f1 = gauge(
            "rolling_f1",
            "F1 from 0 to 1 on the latest corrections, each scored before it was learnt.",
            *("label", "mode"),
        )
        self.withheld = gauge(
            "label_withheld", "1 while a guard holds back some of a label's feedback.", "label"
        )
        self.drift_events = counter("drift_events", "Drifts detected.", signal=SIGNALS)
        self.drift = gauge("drift", "1 for 15 minutes after a drift is detected.", "signal")
        self.drift_sampled = counter("drift_sampled_posts", "Labelled posts sampled for drift.")
        self.refreshes = counter(
            "refreshes", "Refresh runs, by outcome.", outcome=(*get_args(Outcome), "failed")
        )
        self.refreshing = gauge("refresh_running", "1 while the learner's refresh runs.")
        self.refresh_seconds = gauge("refresh_duration_seconds", "How long the last refresh took.")
        self.refresh_success = gauge(
            "refresh_last_success_timestamp_seconds",
            "When a refresh last reached a decision, or 0 if none has.",
        )
        self.store_errors = counter("store_errors", "Rounds in which the learner's store failed.")
        self._decisions = counter(
            "decisions",
            "Candidate models judged by the guards.",
            kind=("online", "refresh"),
            outcome=get_args(Outcome),
        )
        self._held_out = gauge(
            "decision_held_out",
            "The last refresh's figures on feedback that neither model trained on.",
            *("figure", "model"),
        )
        self._reference = gauge(
            "decision_reference_points",
            "The last candidate's figures on the reference set, less the origin's.",
            *("kind", "figure"),
        )
        self._deployed = gauge(
            "deployed_model_info", "The store's current version. Always 1.", "version", "kind"
        )
        self._created = gauge(
            "deployed_model_created_timestamp_seconds", "When that version was first deployed."
        )
        self._held = gauge("deployment_held", "1 from a rollback until the next promotion.")
        self._latest: dict[str, Decision] = {}

    def deployed(self, deployment: Deployment) -> None:
        self._deployed.clear()
        self._deployed.labels(deployment.version, deployment.kind).set(1)
        self._created.set(deployment.created_at)
        self._held.set(deployment.held)

    def decided(self, decision: Decision) -> None:
        self._decisions.labels(decision.kind, decision.outcome).inc()
        self.show(decision)

    def show(self, decision: Decision) -> None:
        self._latest[decision.kind] = decision
        self._reference.clear()
        for kind, latest in self._latest.items():
            for figure, points in latest.reference.items():
                self._reference.labels(kind, figure).set(points)
        if decision.kind == "refresh":
            self.refresh_success.set(decision.at)
            self._held_out.clear()
            for figure, (champion, challenger) in decision.held_out.items():
                self._held_out.labels(figure, "champion").set(champion)
                self._held_out.labels(figure, "challenger").set(challenger)
