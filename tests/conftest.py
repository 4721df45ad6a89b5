import pytest
from hypothesis import HealthCheck, settings
from support import local_kafka

# Seeded, and with no time limits: a first call may compile, and a busy machine is no failure.
settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def kafka(tmp_path_factory):
    """One real broker for the whole run. A test that stops brokers starts its own `local_kafka`."""
    with local_kafka(tmp_path_factory.mktemp("kafka"), secure=True) as cluster:
        yield cluster
