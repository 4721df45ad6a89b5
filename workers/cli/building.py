"""Turns functions into commands, with option groups, TOCSIN_* variables and one-line errors."""

import dataclasses
import inspect
import logging
import os
import sys
from collections.abc import Callable, Mapping
from functools import wraps
from importlib.metadata import version
from typing import Annotated, Any

import typer

from ...models.errors import TocsinError
from .terminal import printable

Command = Callable[..., None]


def build_app(commands: Mapping[str, Command | typer.Typer]) -> Any:
    app = typer.Typer(no_args_is_help=True, add_completion=False, rich_markup_mode="markdown")
    app.callback()(_tocsin)
    for name, command in commands.items():
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name, no_args_is_help=True)
        else:
            app.command(name)(with_groups(command))
    root: Any = typer.main.get_command(app)
    _read_environment(root)
    return root


def _show_version(asked: bool) -> None:
    if asked:
        print(f"tocsin {version('tocsin')}")
        raise typer.Exit


def _tocsin(
    version: Annotated[
        bool, typer.Option("--version", help="Show the version.", callback=_show_version)
    ] = False,
) -> None:
    """Label short posts with their writer's intention, and with needs and offers of relief."""


def with_groups(command: Command) -> Command:
    """Offer each field of a dataclass parameter as an option of its own."""
    own = inspect.signature(command).parameters
    groups: dict[str, Any] = {
        name: p.annotation for name, p in own.items() if dataclasses.is_dataclass(p.annotation)
    }
    members = {name: inspect.signature(group).parameters for name, group in groups.items()}
    flat = [
        parameter.replace(kind=inspect.Parameter.KEYWORD_ONLY)
        for name in own
        for parameter in members.get(name, {name: own[name]}).values()
    ]

    @wraps(command)
    def grouped(**values: Any) -> None:
        for name, group in groups.items():
            values[name] = group(**{member: values.pop(member) for member in members[name]})
        command(**values)

    grouped.__annotations__ = {parameter.name: parameter.annotation for parameter in flat}
    vars(grouped)["__signature__"] = inspect.Signature(flat)
    return grouped


def _read_environment(group: Any) -> None:
    for command in getattr(group, "commands", {}).values():
        for parameter in command.params:
            if parameter.param_type_name == "option":
                name = max(parameter.opts, key=len).removeprefix("--")
                parameter.envvar = "TOCSIN_" + name.replace("-", "_").upper()
        _read_environment(command)


def run(app: Any) -> None:
    logging.basicConfig(format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("tocsin").setLevel(logging.INFO)
    # These repeat each failed attempt many times a second. We report the cause once.
    logging.getLogger("aiokafka").setLevel(logging.CRITICAL)
    # Small matrices gain nothing from BLAS threads, and starting them slows every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    try:
        app(prog_name="tocsin")
    except (TocsinError, OSError) as error:
        sys.exit(f"tocsin: {printable(str(error))}")
