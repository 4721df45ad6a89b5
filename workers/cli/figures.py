"""Evaluation figures on a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ...pipelines.evaluation.tables import Cells
from .terminal import printable


def print_cells(cells: Cells, heading: str = "", detail: str = "") -> None:
    header, rows = cells
    table = Table(box=box.SIMPLE_HEAD)
    for at, name in enumerate(header):
        table.add_column(Text(printable(name)), justify="right" if at else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console()
    if not console.is_terminal:
        console.width = 1000
    console.print(Text.assemble((printable(heading), "bold"), detail and f": {printable(detail)}"))
    console.print(table)
