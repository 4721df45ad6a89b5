"""Times as the board keeps them, in seconds since 1970, and as records spell them."""

from datetime import UTC, datetime


def event_time(created_at: str | None, now: float) -> float:
    """When a post was written. One with no time, or with a time still to come, counts as new."""
    try:
        moment = datetime.fromisoformat(created_at or "")
    except ValueError:
        return now
    return min(max(moment.replace(tzinfo=moment.tzinfo or UTC).timestamp(), 0.0), now)


def spell(seconds: float) -> str:
    return datetime.fromtimestamp(int(seconds), UTC).isoformat().replace("+00:00", "Z")
