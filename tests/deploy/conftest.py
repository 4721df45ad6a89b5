import os
import shutil
from pathlib import Path

import pytest
from support import require

ROOT = Path(__file__).resolve().parents[2]


@pytest.fixture(scope="session")
def tool():
    """Finds a program on the PATH or in .tools, or skips the test."""

    def find(name):
        found = shutil.which(name, path=f"{os.environ['PATH']}{os.pathsep}{ROOT / '.tools/bin'}")
        require(found, f"there is no `{name}`: .ci/install-ops-tools installs it")
        return found

    return find
