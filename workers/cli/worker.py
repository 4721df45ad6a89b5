from ..kafka.connection import Connection
from ..options import ModelChoice
from ..worker.settings import WorkerSettings


def worker(settings: WorkerSettings, choice: ModelChoice, connection: Connection) -> None:
    """Label the posts of one Kafka topic into another, at least once, until stopped."""
    from ..worker.service import run_worker

    if not choice.store:
        model = choice.load()
        run_worker(connection, settings, lambda: model)
        return
    from ..learner.metrics import FollowerMetrics

    with (follower := choice.follower()).following():
        run_worker(connection, settings, lambda: follower.model, FollowerMetrics(follower))
