from ..kafka.connection import Connection
from ..options import ModelChoice
from ..worker.settings import WorkerSettings


def worker(settings: WorkerSettings, choice: ModelChoice, connection: Connection) -> None:
    """Label the posts of one Kafka topic into another, at least once, until stopped."""
    from ..worker.service import run_worker

    model = choice.load()
    run_worker(connection, settings, lambda: model)
