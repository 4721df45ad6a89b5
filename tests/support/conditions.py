import os
import time

import pytest


def require(available, reason):
    """Skip a test whose real part is missing; in CI, fail it."""
    if available:
        return
    if os.environ.get("CI", "").lower() not in ("", "0", "false"):
        pytest.fail(reason, pytrace=False)
    pytest.skip(reason)


def wait_for(condition, what="the condition", timeout_s=60):
    """Call `condition` until it returns something true, and return that."""
    deadline = time.monotonic() + timeout_s
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"waited {timeout_s} s for {what}")
        time.sleep(0.05)
    return result
