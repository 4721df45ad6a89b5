from ..kafka.connection import Connection
from ..learner.settings import LearnerSettings


def learner(settings: LearnerSettings, connection: Connection) -> None:
    """Learn from the feedback topic, and deploy what passes the guards to a model store."""
    from ..learner.service import run_learner

    run_learner(connection, settings)
