"""The job that every Kafka peer does: read a flat post, write it back with intention and aid."""

import argparse
import gc
from pathlib import Path

import msgspec

LABELS = ["intention", "aid"]


class Post(msgspec.Struct, gc=False):
    id: str
    text: str
    created_at: str


class Labelled(Post, gc=False):
    intention: str
    intention_score: float
    aid: str
    aid_score: float


decode = msgspec.json.Decoder(Post).decode
encode = msgspec.json.Encoder().encode

# At-least-once with large batches. Without the short backoff, librdkafka stops fetching for a
# whole second each time that its queue fills.
LIBRDKAFKA_CONSUMER = {"fetch.queue.backoff.ms": 10, "fetch.wait.max.ms": 50}
LIBRDKAFKA_PRODUCER = {"acks": "all", "linger.ms": 50, "queue.buffering.max.messages": 1_000_000}


def read_options() -> argparse.Namespace:
    """The same options as `tocsin worker`, and where the peers' models are."""
    parser = argparse.ArgumentParser()
    for name in ("brokers", "input", "output", "group", "compression"):
        parser.add_argument(f"--{name}", required=True)
    parser.add_argument("--models", type=Path, required=True)
    return parser.parse_args()


def calm_garbage_collector() -> None:
    gc.freeze()
    gc.set_threshold(100_000)
