"""A hand-tuned confluent-kafka batch loop with fastText."""

import time

from confluent_kafka import Consumer, KafkaError, KafkaException, Message, Producer

from . import job
from .fasttext_model import FastText

BATCH = 10_000
# The loop stands idle while it waits for deliveries, so it does not wait after every batch.
COMMIT_INTERVAL_S = 1


def fail(error: KafkaError, _: Message) -> None:
    raise KafkaException(error)


def main() -> None:
    options = job.read_options()
    intention, aid = (FastText(options.models, label).predict_one for label in job.LABELS)
    consumer = Consumer(
        {
            **job.LIBRDKAFKA_CONSUMER,
            "bootstrap.servers": options.brokers,
            "group.id": options.group,
            "auto.offset.reset": "earliest",
            "enable.auto.commit": False,
        }
    )
    producer = Producer(
        {
            **job.LIBRDKAFKA_PRODUCER,
            "bootstrap.servers": options.brokers,
            "compression.type": options.compression,
            # Failures are still seen before the commit, without a Python call for each success.
            "delivery.report.only.error": True,
            "on_delivery": fail,
        }
    )
    consumer.subscribe([options.input])
    job.calm_garbage_collector()
    decode, encode, labelled = job.decode, job.encode, job.Labelled
    produce, output = producer.produce, options.output
    uncommitted, committed_at = 0, time.monotonic()
    while True:
        messages = consumer.consume(BATCH, 0.05)
        for message in messages:
            post = decode(message.value())
            text = post.text
            record = labelled(post.id, text, post.created_at, *intention(text), *aid(text))
            produce(output, encode(record), message.key())
        uncommitted += len(messages)
        if uncommitted and time.monotonic() - committed_at > COMMIT_INTERVAL_S:
            producer.flush()
            consumer.commit(asynchronous=True)
            uncommitted, committed_at = 0, time.monotonic()


if __name__ == "__main__":
    main()
