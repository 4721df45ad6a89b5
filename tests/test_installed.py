"""Tocsin as users get it: installed outside the checkout."""

import json
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
from support import Process, create_topic, produce, read_json, require, unique_name

ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    result = subprocess.run(list(map(str, command)), cwd=cwd, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def wheel(folder):
    """Built from a clone, so that it holds only what is committed."""
    run("git", "clone", "--quiet", ROOT, "clone", cwd=folder)
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "./clone", cwd=folder)
    shutil.rmtree(folder / "clone")
    return next(folder.glob("tocsin-*.whl"))


@pytest.mark.parametrize("source", [wheel, lambda _: f"git+{ROOT.as_uri()}"], ids=["wheel", "git"])
def test_classify_and_worker_run(source, kafka, tmp_path):
    require(shutil.which("git") and (ROOT / ".git").exists(), "this is not a git checkout")
    environment = tmp_path / "venv"
    run(sys.executable, "-m", "venv", "--without-pip", environment, cwd=tmp_path)
    install = (sys.executable, "-m", "pip", "--python", environment / "bin/python", "install")
    run(*install, "--no-deps", source(tmp_path), cwd=tmp_path)
    # Lends it our libraries. Our editable Tocsin hooks in by a .pth file, which is not followed.
    (packages,) = environment.glob("lib/python*/site-packages")
    (packages / "libraries.pth").write_text(sysconfig.get_path("purelib"))
    assert not {"models", "pipelines", "workers"} & {path.name for path in packages.iterdir()}
    tocsin = environment / "bin/tocsin"

    record = json.loads(run(tocsin, "classify", "--text", "We need drinking water", cwd=tmp_path))
    assert (record["aid"], record["reader"]) == ("need", "second")
    assert any(packages.glob("tocsin/models/fast/__pycache__/*.nbi"))

    posts, labels = create_topic(kafka), unique_name()
    produce(kafka, posts, ["We need drinking water"])
    topics = ("--input", posts, "--output", labels, "--metrics-port", 0)
    with Process([tocsin, "worker", "--brokers", kafka.bootstrap, *topics], cwd=tmp_path):
        assert read_json(kafka, labels, at_least=1)[0]["need_score"] == record["need_score"]
