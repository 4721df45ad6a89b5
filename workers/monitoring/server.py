"""Serves /metrics, /healthz and /readyz from a thread."""

import logging
import socket
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer

from prometheus_client import CollectorRegistry, Gauge, ProcessCollector, make_wsgi_app
from prometheus_client.exposition import ThreadingWSGIServer

from ...models.errors import TocsinError
from .health import Health

log = logging.getLogger(__name__)


class _QuietHandler(WSGIRequestHandler):
    timeout = 10

    def log_message(self, format: str, *args: Any) -> None:
        pass


def new_registry(health: Health) -> CollectorRegistry:
    """A registry with what every Tocsin process reports."""
    registry = CollectorRegistry()
    ProcessCollector(registry=registry)
    Gauge(
        "tocsin_loop_idle_seconds", "Time since the processing loop last turned.", registry=registry
    ).set_function(lambda: health.idle_s)
    Gauge("tocsin_ready", "1 while /readyz passes.", registry=registry).set_function(
        lambda: health.not_ready() is None
    )
    return registry


@contextmanager
def serve_monitoring(
    registry: CollectorRegistry, health: Health, host: str, port: int | None, usual_port: int
) -> Iterator[int]:
    """Yields the port: `port` if given (0 for any), else `usual_port` or any if that is taken."""
    metrics = make_wsgi_app(registry)
    probes = {"/healthz": health.not_live, "/readyz": health.not_ready}

    def app(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
        if environ["PATH_INFO"] == "/metrics":
            return metrics(environ, start_response)
        if probe := probes.get(environ["PATH_INFO"]):
            status, body = (
                ("503 Service Unavailable", why) if (why := probe()) else ("200 OK", "ok")
            )
        else:
            status, body = "404 Not Found", "try /metrics, /healthz or /readyz"
        start_response(status, [("Content-Type", "text/plain; charset=utf-8")])
        return [f"{body}\n".encode()]

    with _listen(host, port, usual_port) as server:
        server.set_app(app)
        threading.Thread(target=server.serve_forever, args=(0.1,), daemon=True).start()
        log.info("Metrics are at http://%s:%d/metrics", host, server.server_port)
        try:
            yield server.server_port
        finally:
            server.shutdown()


def _listen(host: str, port: int | None, usual_port: int) -> WSGIServer:
    class Server(ThreadingWSGIServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

    if port is None:
        with suppress(OSError):
            return Server((host, usual_port), _QuietHandler)
    try:
        return Server((host, port or 0), _QuietHandler)
    except OSError as error:
        raise TocsinError(f"cannot serve metrics on {host}:{port}: {error.strerror}") from error
