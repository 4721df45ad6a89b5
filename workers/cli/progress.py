"""Progress of a long job, on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

from .terminal import printable


def say(line: str) -> None:
    print(printable(line), file=sys.stderr, flush=True)


@contextmanager
def show_progress() -> Iterator[Callable[[str, float], None]]:
    """Takes a stage and its finished share. A terminal gets bars, and a log a line each fifth."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress, TimeElapsedColumn

    text, bar, share, _ = Progress.get_default_columns()
    live = sys.stderr.isatty()
    bars = Progress(text, bar, share, TimeElapsedColumn(), console=Console(stderr=True))
    tasks, logged = {}, set()

    def show(stage: str, done: float) -> None:
        if live:
            if stage not in tasks:
                tasks[stage] = bars.add_task(escape(printable(stage)), total=1)
            bars.update(tasks[stage], completed=done)
        elif (mark := (stage, int(done * 5))) not in logged:
            logged.add(mark)
            say(f"{stage}: {done:.0%}")

    with bars if live else nullcontext():
        yield show
