"""The dashboard and the alerts, against a real Prometheus that scrapes running processes."""

import json
import math
import re
import subprocess
import uuid
from contextlib import ExitStack, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlencode

import pytest
import yaml
from support import Process, create_topic, free_port, produce, start_tocsin, unique_name, wait_for
from support.boards import BoardClient
from support.learning import event
from support.workers import Flow, http_get, metrics_port, scrape

from deploy.prometheus import metric_list

DEPLOY = Path(__file__).resolve().parents[2] / "deploy"
DASHBOARD = json.loads((DEPLOY / "grafana/dashboards/tocsin.json").read_text())
GROUPS = yaml.safe_load((DEPLOY / "prometheus/alerts.yml").read_text())["groups"]
ALERTS = {rule["alert"]: rule["expr"] for group in GROUPS for rule in group["rules"]}
RULE_TESTS = Path(__file__).with_name("alerts_test.yml")


def test_promtool_passes_the_configuration_and_each_alerts_test(tool):
    promtool = tool("promtool")
    subprocess.run([promtool, "check", "config", DEPLOY / "prometheus/prometheus.yml"], check=True)
    subprocess.run([promtool, "test", "rules", RULE_TESTS], check=True)
    cases = yaml.safe_load(RULE_TESTS.read_text())["tests"]
    checks = [check for case in cases for check in case["alert_rule_test"]]
    assert {check["alertname"] for check in checks if "exp_alerts" in check} == set(ALERTS)


def test_the_docs_list_every_metric_and_alert():
    page = metric_list.PAGE.read_text("utf-8")
    assert page == metric_list.current_page(), "run `python deploy/prometheus/metric_list.py`"
    assert set(re.findall(r"^\| `(Tocsin\w+)`", page, re.M)) == set(ALERTS)


@pytest.fixture(scope="module")
def system(tool, kafka, tmp_path_factory):
    """A worker, a learner and a board, and Prometheus with the shipped configuration."""
    prometheus, folder = tool("prometheus"), tmp_path_factory.mktemp("monitoring")
    flow, feedback = Flow(kafka, create_topic(kafka, partitions=2)), unique_name("feedback")
    store = ("--store", folder / "store")
    common = ("--brokers", kafka.bootstrap, "--labels", flow.output, "--feedback", feedback, *store)
    with ExitStack() as stack:
        start = stack.enter_context
        processes = {
            "worker": start(flow.worker("--entities", DEPLOY / "entities.toml", *store)),
            "learner": start(start_tocsin("learner", *common, "--metrics-port", 0)),
            "board": start(start_tocsin("board", *common, "--metrics-port", 0, "--port", 0)),
        }
        ports = {name: metrics_port(process) for name, process in processes.items()}
        config = yaml.safe_load((DEPLOY / "prometheus/prometheus.yml").read_text())
        config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
        config["rule_files"] = [str(DEPLOY / "prometheus" / name) for name in config["rule_files"]]
        for job in config["scrape_configs"]:
            job.pop("dns_sd_configs", None)
            port = ports[job["job_name"].removeprefix("tocsin-")]
            job["static_configs"] = [{"targets": [f"127.0.0.1:{port}"]}]
        (folder / "prometheus.yml").write_text(yaml.safe_dump(config))
        port = free_port()
        start(Process([prometheus, "--config.file=prometheus.yml", "--storage.tsdb.path=data",
                       f"--web.listen-address=127.0.0.1:{port}"], cwd=folder))  # fmt: skip
        for name, process in processes.items():
            process.wait_for(lambda at=ports[name]: http_get(at, "/readyz")[0] == 200, name, 120)
        system = SimpleNamespace(flow=flow, feedback=feedback, ports=ports, prometheus=port, sent=0)
        system.board = BoardClient.of(processes["board"])
        wait_for(lambda: len(query(system, "up == 1")) == 3, "the first scrapes")
        yield system


def query(system, expression):
    """Each series' labels and its value, if that is a number."""
    question = urlencode({"query": expression.replace("$__rate_interval", "5m")})
    with suppress(OSError):  # Prometheus may still be starting.
        status, body = http_get(system.prometheus, f"/api/v1/query?{question}")
        assert status in (200, 503), body
        found = json.loads(body)["data"]["result"] if status == 200 else []
        return [one["metric"] for one in found if math.isfinite(float(one["value"][1]))]
    return []


def use(system, count=100):
    """Posts, dead letters, corrections and a claim, none of which shares a name with another."""
    kafka, names = system.flow.cluster, [uuid.uuid4().hex for _ in range(count)]
    plea = "Red Cross, we are trapped on the roof in Kathmandu, please send a boat #{} @{}"
    posts = [{"id": name, "text": plea.format(name, name[:9]), name: 1} for name in names]
    produce(kafka, system.flow.input, [*posts, *({name: 1} for name in names)], names * 2)
    produce(kafka, system.feedback, [*event(count, seed=system.sent), *names[:5]])
    system.sent += count
    case = wait_for(lambda: system.board.cases(status="active"), "a case")[0]
    assert system.board.act(case, "take_over", responder=names[0])[0] == 200
    system.board.ask(f"api/{names[0]}")
    totals = {"worker": ("tocsin_posts_total", "fast"), "learner": ("tocsin_corrections",)}
    totals["board"] = ("tocsin_board_mentions_total", "counted")
    for name, key in totals.items():
        wait_for(lambda n=name, k=key: scrape(system.ports[n])[k] == system.sent, f"the {name}")


def test_every_panel_has_data_and_a_flood_of_dead_letters_sets_off_its_alert(system):
    use(system)

    queries = [one["expr"] for panel in DASHBOARD["panels"] for one in panel.get("targets", ())]
    assert len(queries) > 25
    for expression in queries:
        wait_for(lambda asked=expression: query(system, asked), f"data for {expression}", 30)
    for name in set(re.findall(r"\btocsin_\w+", " ".join(ALERTS.values()))):
        assert query(system, name), f"an alert uses {name}, which nothing exports"
    alerts = wait_for(lambda: query(system, 'ALERTS{alertname=~".*Flood"}'), "the alert")
    assert [alert["alertname"] for alert in alerts] == ["TocsinDeadLetterFlood"]


def test_what_users_send_adds_no_series(system):
    def series():
        # A model's version and the guards' figures change with learning, and replace each other.
        changing = re.compile("model_info|decision_|rolling_f1")
        found = [(name, *key) for name, at in system.ports.items() for key in scrape(at)]
        assert len(found) < 600
        return {key for key in found if not changing.search(key[1])}

    use(system)
    before = series()
    use(system, 700)
    assert series() == before
    assert sum(key[0] == "tocsin_model_info" for key in scrape(system.ports["worker"])) == 1
