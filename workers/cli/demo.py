from typing import Annotated

from typer import Option

from ..options import ModelChoice


def demo(
    choice: ModelChoice,
    rate: Annotated[float, Option(help="Posts a second.", min=0.01)] = 3,
    count: Annotated[int, Option(help="Stop after this many posts.", min=1)] = 45,
) -> None:
    """Stream written sample posts through the worker's pipeline, with no broker."""
    import sys
    import time
    from itertools import islice

    from ...pipelines.labelling.labeller import label
    from ...pipelines.labelling.samples import sample_payloads
    from ...pipelines.reading.payloads import PayloadReader
    from .table import PostTable

    model = choice.load()
    reader, table = PayloadReader(), PostTable(model.schema, sys.stdout)
    for payload in islice(sample_payloads(), count):
        table.write(label(model, reader.read([payload], str)))
        time.sleep(1 / rate)
