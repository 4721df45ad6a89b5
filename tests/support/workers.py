"""A worker on topics of its own."""

import json
from urllib.error import HTTPError
from urllib.request import urlopen

from prometheus_client.parser import text_string_to_metric_families

from .processes import start_tocsin
from .topics import committed, unique_name


def http_get(port, path):
    """The status and body from a local server."""
    try:
        with urlopen(f"http://127.0.0.1:{port}{path}", timeout=10) as response:
            return response.status, response.read().decode()
    except HTTPError as error:
        with error:
            return error.code, error.read().decode()


def scrape(port):
    """Each sample's value, by its name and its label values in the order of their names."""
    families = text_string_to_metric_families(http_get(port, "/metrics")[1])
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def metrics_port(process):
    return int(process.wait_for_log(r":(\d+)/metrics")[1])


def values(records):
    return [json.loads(record.value) for record in records]


class Flow:
    """Topic and group names, and workers that use them."""

    def __init__(self, cluster, input=None, output=None):
        self.cluster = cluster
        self.input, self.output = input or unique_name("in"), output or unique_name("out")
        self.dead, self.aid = f"{self.output}.dead", f"{self.output}.aid"
        self.group = unique_name("group")

    def worker(self, *options, env=None):
        """Later options override these."""
        return start_tocsin(
            *("worker", "--brokers", self.cluster.bootstrap, "--group", self.group),
            *("--input", self.input, "--output", self.output),
            *("--mode", "fast", "--metrics-port", 0, *options),
            env=env,
        )

    def settle(self, worker, count):
        """Wait until the group has committed `count` records."""
        worker.wait_for(lambda: committed(self.cluster, self.group) >= count, f"{count} commits")

    def run(self, count, *options, env=None):
        """Run one worker over `count` records, and return its metrics."""
        with self.worker(*options, env=env) as worker:
            self.settle(worker, count)
            samples = scrape(metrics_port(worker))
            assert worker.stop() == 0
        return samples
