"""A Quix Streams application with fastText, using msgspec in place of its slower JSON step."""

from quixstreams import Application

from . import job
from .fasttext_model import FastText


def main() -> None:
    options = job.read_options()
    intention, aid = (FastText(options.models, label).predict_one for label in job.LABELS)

    def label(value: bytes) -> bytes:
        post = job.decode(value)
        text = post.text
        return job.encode(
            job.Labelled(post.id, text, post.created_at, *intention(text), *aid(text))
        )

    app = Application(
        broker_address=options.brokers,
        consumer_group=options.group,
        auto_offset_reset="earliest",
        processing_guarantee="at-least-once",
        consumer_extra_config=job.LIBRDKAFKA_CONSUMER,
        producer_extra_config={**job.LIBRDKAFKA_PRODUCER, "compression.type": options.compression},
        loglevel="WARNING",
    )
    posts = app.topic(options.input, value_deserializer="bytes")
    app.dataframe(posts).apply(label).to_topic(app.topic(options.output, value_serializer="bytes"))
    job.calm_garbage_collector()
    app.run()


if __name__ == "__main__":
    main()
