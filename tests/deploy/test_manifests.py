"""The image, Compose and Kubernetes files, held against their tools and against the commands."""

import json
import os
import re
import subprocess
from importlib import import_module
from pathlib import Path

import kubernetes_validate
import pytest
import yaml
from tocsin.workers.cli.building import build_app
from tocsin.workers.worker.settings import WorkerSettings

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
DOCKERFILE = (DEPLOY / "Dockerfile").read_text().replace("\\\n", " ")
IMAGE_ENV = dict(pair.split("=") for pair in re.search(r"^ENV (.*)", DOCKERFILE, re.M)[1].split())
SECRETS = {"TOCSIN_TOKEN": "a-long-token", "GRAFANA_PASSWORD": "a-long-password"}
PROCESSES = ("worker", "learner", "board")


def options_of(arguments, env, monkeypatch):
    """What the command makes of a container's arguments and environment."""
    name, env = arguments[0], {k: v for k, v in (IMAGE_ENV | env).items() if "TOCSIN_" in k}
    function = getattr(import_module(f"tocsin.workers.cli.{name}"), name)
    command = build_app({name: function}).commands[name]
    assert set(env) <= {parameter.envvar for parameter in command.params}
    for variable, value in env.items():
        monkeypatch.setenv(variable, value)
    return command.make_context(name, arguments[1:]).params


def compose(tool, secrets):
    command = [tool("docker-compose"), "--env-file", os.devnull, "-f", DEPLOY / "compose.yaml"]
    return subprocess.run(
        [*command, "config", "--format", "json"], env=secrets, capture_output=True, text=True
    )


@pytest.fixture(scope="module")
def services(tool):
    result = compose(tool, SECRETS)
    assert result.returncode == 0, result.stderr
    return json.loads(result.stdout)["services"]


@pytest.fixture(scope="module")
def resources(tool):
    built = subprocess.check_output([tool("kustomize"), "build", DEPLOY / "kubernetes"])
    return {(one["kind"], one["metadata"]["name"]): one for one in yaml.safe_load_all(built)}


def test_the_image_copies_just_what_its_context_admits():
    lines = (DEPLOY.parent / ".dockerignore").read_text().splitlines()
    copies = re.findall(r"^COPY ((?!--from).*) \S+$", DOCKERFILE, re.M)
    sources = {source for copy in copies for source in copy.split()}
    assert sources == {line[1:] for line in lines if line.startswith("!")}
    assert [source for source in sources if not (DEPLOY.parent / source).exists()] == []


def test_the_image_is_not_root_and_writes_only_to_its_volume():
    assert int(re.search(r"^USER (\d+)", DOCKERFILE, re.M)[1]) > 0
    volume = re.search(r"^VOLUME (\S+)", DOCKERFILE, re.M)[1]
    assert all(IMAGE_ENV[name].startswith(volume) for name in ("NUMBA_CACHE_DIR", "TMPDIR"))


@pytest.mark.parametrize("missing", SECRETS)
def test_compose_has_no_default_password(tool, missing):
    result = compose(tool, SECRETS | {missing: ""})
    assert result.returncode != 0
    assert missing in result.stderr


def test_compose_publishes_on_loopback_and_mounts_files_that_exist(services):
    assert set(services) == {*PROCESSES, "kafka", "prometheus", "grafana"}
    for service in services.values():
        assert {port["host_ip"] for port in service.get("ports", ())} <= {"127.0.0.1"}
        mounts = [mount for mount in service["volumes"] if mount["type"] == "bind"]
        assert all(Path(mount["source"]).exists() for mount in mounts)


@pytest.mark.parametrize("name", PROCESSES)
def test_a_compose_service_runs_its_command_where_prometheus_looks(services, name, monkeypatch):
    options = options_of(services[name]["command"], services[name]["environment"], monkeypatch)

    assert (
        f"//{options['brokers']}" in services["kafka"]["environment"]["KAFKA_ADVERTISED_LISTENERS"]
    )
    assert options["store"] in [mount["target"] for mount in services[name]["volumes"]]
    jobs = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())["scrape_configs"]
    (job,) = (job for job in jobs if job["job_name"] == f"tocsin-{name}")
    assert re.search(rf"'{name}\b.*\b{options['metrics_port']}\b", str(job))


def test_the_manifests_fit_kubernetes_schemas(resources):
    for (kind, _), resource in resources.items():
        if kind != "ScaledObject":
            kubernetes_validate.validate(
                resource, kubernetes_validate.latest_version(), strict=True
            )


@pytest.mark.parametrize("name", PROCESSES)
def test_a_pod_runs_its_command_with_probes_and_limits(resources, name, monkeypatch):
    pod = resources["Deployment", f"tocsin-{name}"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    settings = resources["ConfigMap", container["envFrom"][0]["configMapRef"]["name"]]["data"]
    secrets = {entry["name"]: "a-long-token" for entry in container.get("env", ())}

    options = options_of(container["args"], settings | secrets, monkeypatch)

    ports = {port["name"]: port["containerPort"] for port in container["ports"]}
    for probe in ("startupProbe", "livenessProbe", "readinessProbe"):
        assert ports[container[probe]["httpGet"]["port"]] == options["metrics_port"]
    assert ports.get("web") == options.get("port")
    assert name != "board" or options["token"]
    assert set(container["resources"]["limits"]) == {"cpu", "memory"}
    mounts = {mount["mountPath"]: mount["name"] for mount in container["volumeMounts"]}
    assert set(mounts) == {options["store"], IMAGE_ENV["TMPDIR"]}
    assert set(mounts.values()) == {volume["name"] for volume in pod["volumes"]}


def test_autoscaling_watches_the_workers_own_group(resources):
    scaling = resources["ScaledObject", "tocsin-worker"]["spec"]
    watched, defaults = scaling["triggers"][0]["metadata"], WorkerSettings()
    assert (watched["topic"], watched["consumerGroup"]) == (defaults.input, defaults.group_name)
    assert "replicas" not in resources["Deployment", scaling["scaleTargetRef"]["name"]]["spec"]
