"""The command line."""

import gc
import sys
from importlib import import_module

from .building import build_app, run

# Each is the function, or the group of commands, of that name in the module of that name.
COMMANDS = (
    "classify",
    "explain",
    "worker",
    "replay",
    "learner",
    "refresh",
    "models",
    "board",
    "demo",
    "train",
    "evaluate",
    "study",
)


def main() -> None:
    # Imports and batches make many objects and few cycles, so collect seldom.
    gc.set_threshold(100_000)
    # Only the chosen command is imported and built, which keeps `classify --text` quick.
    names = [name for name in COMMANDS if [name] == sys.argv[1:2]] or COMMANDS
    try:
        run(build_app({name: getattr(import_module(f".{name}", __name__), name) for name in names}))
    finally:
        # Spares the exit a walk over every module.
        gc.freeze()
