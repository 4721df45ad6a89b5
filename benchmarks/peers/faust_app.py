"""A Faust agent on uvloop that labels batches with scikit-learn."""

import asyncio

import faust
import uvloop

from . import job
from .sklearn_model import Tfidf

BATCH = 1_000


def main() -> None:
    options = job.read_options()
    model = Tfidf(options.models, job.LABELS)
    loop = uvloop.new_event_loop()
    asyncio.set_event_loop(loop)
    app = faust.App(
        options.group,
        broker=";".join(f"kafka://{address}" for address in options.brokers.split(",")),
        loop=loop,
        web_enabled=False,
        topic_disable_leader=True,
        value_serializer="raw",
        consumer_auto_offset_reset="earliest",
        broker_check_crcs=False,
        broker_max_poll_records=BATCH,
        stream_buffer_maxsize=16 * BATCH,
        producer_acks=-1,
        producer_max_batch_size=500_000,
        producer_compression_type=None if options.compression == "none" else options.compression,
    )

    @app.agent(app.topic(options.input))
    async def label(stream: faust.Stream) -> None:
        # take() would acknowledge a batch even if it failed.
        async for events in stream.noack_take(BATCH, within=0.1):
            posts = [job.decode(event.value) for event in events]
            results = model.predict([post.text for post in posts])
            deliveries = []
            for event, post, result in zip(events, posts, results, strict=True):
                value = job.encode(job.Labelled(post.id, post.text, post.created_at, *result))
                sent = await app.producer.send(options.output, event.key, value, None, None, None)
                deliveries.append(sent)
            await asyncio.gather(*deliveries)
            for event in events:
                await stream.ack(event)

    job.calm_garbage_collector()
    faust.Worker(app, loop=loop, loglevel="warning", quiet=True).execute_from_commandline()


if __name__ == "__main__":
    main()
