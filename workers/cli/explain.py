import sys
from typing import Annotated

from typer import Argument, Option

from ...models.errors import InputError
from ..options import ModelChoice
from .terminal import printable


def explain(
    choice: ModelChoice,
    post: Annotated[str | None, Argument(help="The post to explain.")] = None,
    text: Annotated[str | None, Option(help="The same, as an option.")] = None,
    top: Annotated[int, Option(help="Terms to show on each side.", min=1)] = 5,
    as_json: Annotated[bool, Option("--json", help="Write JSON, not a table.")] = False,
) -> None:
    """Show which terms decided each of a post's labels."""
    import msgspec
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from ...pipelines.labelling import explanation

    if (text := text if post is None else post) is None:
        raise InputError('give the post to explain, as in: tocsin explain "We need water"')
    result = explanation.explain(choice.load(), text, top)
    if as_json:
        sys.stdout.buffer.write(msgspec.json.encode(result) + b"\n")
        return
    table = Table("label", "score", "for", "against", box=box.SIMPLE_HEAD, leading=1)
    for item in result.evidence:
        value = item.value if item.chosen else f"not {item.value}"
        sides = (
            Text("\n".join(f"{weight:+.2f} {printable(term)}" for term, weight in side), style)
            for side, style in ((item.supporting, "green"), (item.opposing, "red"))
        )
        name = Text(printable(f"{item.label}: {value}"), "bold" if item.chosen else "dim")
        table.add_row(name, f"{item.score:.0%}", *sides)
    if result.record["reader"] == "second":
        table.caption = "The second reader decided. The terms are the fast reader's view."
    Console().print(table)
