import signal
import sys
from collections.abc import Iterator
from typing import Annotated

from typer import Argument, Option

from ..kafka.connection import Connection
from ..options import CompressionOption, Partitions, TextField


def replay(
    connection: Connection,
    file: Annotated[str, Argument(help="A file of posts, or - for standard input.")],
    topic: Annotated[str, Option(help="Created if it is missing.")] = "posts",
    rate: Annotated[
        float | None, Option(help="Records a second.", show_default="full speed", min=0.001)
    ] = None,
    partitions: Partitions = 4,
    compression: CompressionOption = "none",
    text_field: TextField = None,
) -> None:
    """Send a file's records to a Kafka topic: JSON as it stands, a table's rows as flat JSON."""
    import asyncio

    from ..kafka.replaying import send_values
    from ..kafka.topics import open_topics

    # Python's own handler would wait for the thread that is reading a silent pipe.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    with open_topics(connection) as topics:
        target = topics.ensure(topic, partitions)
    sent = asyncio.run(
        send_values(connection, target, _arriving(file, text_field), rate, compression)
    )
    print(f"Sent {sent:,} records to {topic}", file=sys.stderr)


def _arriving(file: str, text_field: str | None) -> Iterator[bytes | None]:
    """The records, with None after each read, which on a pipe may be the last for a while."""
    from ...pipelines.reading.files import read_values

    for values in read_values(file, text_field):
        yield from values
        yield None
