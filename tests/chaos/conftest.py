import pytest

from .rig import Rig

SHORT_POSTS = 40_000
_results = []


def pytest_addoption(parser):
    parser.addoption("--posts", type=int, help="Posts for each fault. Also adds the slow faults.")


@pytest.fixture
def full(request):
    return request.config.getoption("--posts", None) is not None


@pytest.fixture
def full_only(full):
    if not full:
        pytest.skip("too slow for the short form: `make chaos` runs it")


@pytest.fixture
def rig_on(request, full):
    """Makes a `Rig` on a cluster, at the scale asked for."""
    posts = request.config.getoption("--posts", None) or SHORT_POSTS
    # The full form keeps the default session, and the short one takes the least that Kafka allows.
    options = () if full else ("--session-timeout-s", 6)
    return lambda cluster: Rig(cluster, posts, options, _results)


@pytest.fixture
def rig(rig_on, kafka):
    with rig_on(kafka) as rig:
        yield rig


def pytest_terminal_summary(terminalreporter):
    if not _results:
        return
    terminalreporter.section("faults")
    terminalreporter.line("| fault | posts | lost | repeated | longest pause | also |")
    terminalreporter.line("|---|--:|--:|--:|--:|---|")
    for fault, audit in _results:
        counts = f"{audit.posts:,} | {audit.lost:,} | {audit.repeated:,}"
        terminalreporter.line(f"| {fault} | {counts} | {audit.pause_s:.1f} s | {audit.note} |")
