from ..kafka.connection import Connection
from ..options import ModelChoice
from ..worker.settings import WorkerSettings


def worker(settings: WorkerSettings, choice: ModelChoice, connection: Connection) -> None:
    """Label the posts of one Kafka topic into another, at least once, until stopped."""
    from ..worker.service import run_worker

    with choice.serving(keep_aid=bool(settings.aid_topic_name)) as (current_model, metrics):
        run_worker(connection, settings, current_model, metrics)
