"""The topics from the workers to the board, which are named after the workers' output."""


def aid_topic_of(output: str) -> str:
    return f"{output}.aid"


def mentions_topic_of(output: str) -> str:
    return f"{output}.mentions"
