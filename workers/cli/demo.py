import os
import sys
from contextlib import suppress
from typing import Annotated

from typer import Option

from ..board.settings import WebSettings
from ..options import ModelChoice

_POSTS_WHEN_PIPED = 30


def demo(
    web: WebSettings,
    choice: ModelChoice,
    rate: Annotated[float, Option(help="Posts a second.", min=0.01)] = 2,
    count: Annotated[
        int | None,
        Option(
            help="Stop after this many posts, or 0 to go on until Ctrl-C.",
            min=0,
            show_default=f"0 on a terminal, else {_POSTS_WHEN_PIPED}",
        ),
    ] = None,
    browser: Annotated[bool, Option(help="Open the page, if this is a terminal.")] = True,
) -> None:
    """Open the board on written sample posts, with no broker. It learns from your corrections."""
    import asyncio
    import signal

    on_terminal = sys.stdout.isatty()
    most = (None if on_terminal else _POSTS_WHEN_PIPED) if count is None else count or None
    # A shell starts a background job with SIGINT ignored.
    for number in (signal.SIGTERM, signal.SIGINT):
        signal.signal(number, signal.default_int_handler)
    with suppress(KeyboardInterrupt):
        from ..board.demo import Demo
        from ..board.server import address_of, listen
        from .table import PostTable

        with listen(web) as listener:
            address = address_of(listener)
            print("Loading the model. The first run also compiles it.", file=sys.stderr)

            def ready() -> None:
                until = f"for {most} posts (--count 0 goes on)" if most else "until Ctrl-C"
                print(f"The board is at {address} {until}\n", flush=True)
                if browser and on_terminal:
                    _open(address)

            model = choice.load()
            running = Demo(model, PostTable(model.schema, sys.stdout).write)
            asyncio.run(running.run(listener, web.token, rate, most, ready))


def _open(address: str) -> None:
    import threading
    import webbrowser

    # With no display, a text browser would take over the terminal.
    if sys.platform != "linux" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"}:
        threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
