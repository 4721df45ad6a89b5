"""Who may read and write the board, and what a browser may do with its page."""

import hmac
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from ...models.errors import InputError
from .settings import WebSettings

_SHORTEST_TOKEN = 8
HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    # A deleted post must not live on in a cache.
    "Cache-Control": "no-store",
}


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ip_address(host or "").is_loopback
    except ValueError:
        return False


def check_settings(settings: WebSettings) -> None:
    token = settings.token
    if not token and not is_loopback(settings.host):
        raise InputError(
            f"the board shows people's places and phone numbers, so serving it on "
            f"{settings.host!r} needs a token: set TOCSIN_TOKEN"
        )
    if token and not (len(token) >= _SHORTEST_TOKEN and all("!" <= sign <= "~" for sign in token)):
        raise InputError(
            f"the token takes {_SHORTEST_TOKEN} or more ASCII characters and no spaces"
        )


def refusal(request: web.Request, token: str | None) -> tuple[int, str] | None:
    """A status and a reason, unless the request may go on."""
    # Another site can point a name of its own at this machine, but has no token to send.
    if not token and not is_loopback(_host_of(request)):
        return 403, "without a token, the board answers only to localhost"
    if token and request.path.startswith("/api/"):
        given = request.headers.get("Authorization", "").encode(errors="replace")
        if not hmac.compare_digest(given, f"Bearer {token}".encode()):
            return 401, "the token is missing or wrong"
    if request.method not in ("GET", "HEAD"):
        if _is_cross_site(request):
            return 403, "other sites may not write to the board"
        # No form can send this type, and no other site's script without our consent.
        if request.content_type != "application/json":
            return 415, "send application/json"
    return None


def _host_of(request: web.Request) -> str | None:
    try:
        return urlsplit(f"//{request.headers.get('Host', '')}").hostname
    except ValueError:
        return None


def _is_cross_site(request: web.Request) -> bool:
    if site := request.headers.get("Sec-Fetch-Site"):
        return site != "same-origin"
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("Host")
