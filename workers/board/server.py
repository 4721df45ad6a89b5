"""Serves the page and its API."""

import socket
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler

from ...models.errors import InputError, TocsinError
from ...pipelines.triage.actions import Conflict
from .api import Api, answer
from .desk import NoSuchCase
from .guards import HEADERS, check_settings, refusal
from .settings import WEB_PORT, WebSettings

_STATIC = Path(__file__).parent / "static"
# Not left to `mimetypes`, whose answers depend on the machine.
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_STATUSES = {InputError: 400, NoSuchCase: 404, Conflict: 409}
_LARGEST_REQUEST_BYTES = 64 * 1024


def listen(settings: WebSettings) -> socket.socket:
    """Takes the port before anything slow is done, so that a wrong setting shows at once."""
    check_settings(settings)
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    if settings.port is None:
        with suppress(OSError):
            return socket.create_server((settings.host, WEB_PORT), family=family)
    try:
        return socket.create_server((settings.host, settings.port or 0), family=family)
    except OSError as error:
        place = f"{settings.host}:{settings.port or WEB_PORT}"
        raise TocsinError(f"cannot serve the board on {place}: {error.strerror}") from error


def address_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@asynccontextmanager
async def serve(
    listener: socket.socket, token: str | None, api: Api, more: Iterable[web.RouteDef] = ()
) -> AsyncIterator[None]:
    @web.middleware
    async def guard(request: web.Request, handler: Handler) -> web.StreamResponse:
        if refused := refusal(request, token):
            return answer({"error": refused[1]}, refused[0])
        try:
            with api.desk.metrics.request_s.time():
                return await handler(request)
        except TocsinError as error:
            return answer({"error": str(error)}, _STATUSES.get(type(error), 503))

    async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
        response.headers.update(HEADERS)

    app = web.Application(middlewares=[guard], client_max_size=_LARGEST_REQUEST_BYTES)
    app.on_response_prepare.append(add_headers)
    files = (_file_route(path) for path in _STATIC.iterdir() if path.suffix in _TYPES)
    app.add_routes([*api.routes(), *more, *files])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.SockSite(runner, listener).start()
        yield
    finally:
        await runner.cleanup()


def _file_route(path: Path) -> web.RouteDef:
    body = path.read_bytes()

    async def send(request: web.Request) -> web.Response:
        return web.Response(body=body, content_type=_TYPES[path.suffix], charset="utf-8")

    return web.get("/" + path.name.removesuffix("index.html"), send)
