"""Each entity's windows and alerts. A post counts once, in the window in which it was written."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec
from msgspec.structs import replace

from ..triage.changes import Changes, read_row
from ..triage.reports import web_link
from ..triage.times import event_time, spell
from .mentions import Mention
from .spikes import BASELINE_WINDOWS, SpikeTest
from .windows import CHUNK_BYTES, Sample, Window, digest_of, entry_of

# Of each entity's windows that have posts: two days of five minutes.
KEPT_WINDOWS = 576
# A spike that lasts gives one alert, unless it gets much worse.
_QUIET_WINDOWS = 6
_MUCH_WORSE = 4
# A row's key is its kind, the window's length and start, the entity and a name, as JSON.
_PREFIX = "reputation:"
_Key = tuple[str, int, int, str, str | int]


class Alert(msgspec.Struct, frozen=True):
    entity: str
    signal: str
    start: str
    count: int
    expected: float
    volume: int


@dataclass
class _Entity:
    windows: dict[int, Window] = field(default_factory=dict)
    seen: set[bytes] = field(default_factory=set)
    alerts: dict[tuple[int, str], Alert] = field(default_factory=dict)


class Reputation:
    def __init__(self, window_s: int, test: SpikeTest | None = None) -> None:
        self.window_s, self._test = window_s, test or SpikeTest()
        self._entities: dict[str, _Entity] = defaultdict(_Entity)
        self._sampled: dict[str, set[tuple[str, int]]] = defaultdict(set)

    def restore(self, rows: Mapping[str, bytes], changes: Changes) -> None:
        """Windows of another length cannot be used, and are removed."""
        keys = [key for key in rows if key.startswith(_PREFIX)]
        parsed = [(msgspec.json.decode(key.removeprefix(_PREFIX), type=_Key), key) for key in keys]
        for (kind, window_s, start, name, part), key in sorted(parsed):
            if window_s != self.window_s:
                changes.save(key, None)
                continue
            entity = self._entities[name]
            window = entity.windows.setdefault(start, Window())
            if kind == "entries":
                window.entries += read_row(key, rows[key], bytes)
            elif kind == "alert":
                entity.alerts[start, str(part)] = read_row(key, rows[key], Alert)
            elif window.keep(read_row(key, rows[key], Sample)):
                self._sampled[str(part)].add((name, start))
        for entity in self._entities.values():
            for window in entity.windows.values():
                entity.seen.update(window.digests())

    def add(
        self,
        mentions: Iterable[Mention],
        now: float,
        changes: Changes,
        deleted: Container[str] = (),
    ) -> tuple[Counter[str], list[Alert]]:
        """Returns what became of the mentions, and any new alerts."""
        outcomes, sizes_before = Counter[str](), dict[tuple[str, int], int]()
        for mention in mentions:
            digest, written = digest_of(mention.id), event_time(mention.created_at, now)
            start = int(written // self.window_s * self.window_s)
            labels = mention.intention, mention.sentiment
            sample = Sample(mention.id, mention.text, written, web_link(mention.url), *labels)
            for name in mention.entities:
                entity = self._entities[name]
                if digest in entity.seen:
                    outcomes["repeated"] += 1
                elif (window := self._window(name, start, changes)) is None:
                    outcomes["late"] += 1
                else:
                    outcomes["counted"] += 1
                    entity.seen.add(digest)
                    sizes_before.setdefault((name, start), len(window.entries))
                    window.entries += entry_of(digest, *labels)
                    if mention.id not in deleted and window.keep(sample):
                        self._sampled[mention.id].add((name, start))
                        changes.save(self._key("post", start, name, mention.id), sample)
        alerts = []
        for (name, start), size in sorted(sizes_before.items()):
            if start in self._entities[name].windows:
                self._save(name, start, size, changes)
                alerts += self._raise_alerts(name, start, changes)
                changes.publish("reputation", f"{name}|{spell(start)}", self._view(name, start))
        return outcomes, alerts

    def delete(self, post_id: str, changes: Changes) -> None:
        """Its text goes. It still counts, since it was written."""
        for name, start in self._sampled.pop(post_id, ()):
            window = self._entities[name].windows[start]
            window.kinds[window.samples.pop(post_id).kind] -= 1
            changes.save(self._key("post", start, name, post_id), None)

    def names(self) -> list[str]:
        return sorted(name for name, entity in self._entities.items() if entity.windows)

    def series(self, name: str, length: int, back: int = 0) -> list[dict[str, Any]]:
        """The windows up to `back` before the entity's latest, empty ones included."""
        last = max(self._entities[name].windows) - back * self.window_s
        starts = range(last - (length - 1) * self.window_s, last + 1, self.window_s)
        return [self._view(name, start) for start in starts if start >= 0]

    def posts(self, name: str, start: int) -> list[Sample]:
        window = self._entities.get(name, _Entity()).windows.get(start, Window())
        return sorted(window.samples.values(), key=lambda sample: sample.written, reverse=True)

    def alerts(self) -> list[Alert]:
        """With their windows' counts as they are now, since an alert is raised early in a spike."""
        found = []
        for entity in self._entities.values():
            for (start, signal), alert in entity.alerts.items():
                window = entity.windows[start]
                found.append(replace(alert, count=window.signals()[signal], volume=window.volume))
        return sorted(found, key=lambda alert: alert.start, reverse=True)

    def _key(self, kind: str, start: int, name: str, part: str | int) -> str:
        return _PREFIX + msgspec.json.encode((kind, self.window_s, start, name, part)).decode()

    def _view(self, name: str, start: int) -> dict[str, Any]:
        entity = self._entities[name]
        window = entity.windows.get(start, Window())
        return {
            "entity": name,
            "start": spell(start),
            "end": spell(start + self.window_s),
            "volume": window.volume,
            **window.counts(),
            "alerts": [signal for signal in window.signals() if (start, signal) in entity.alerts],
        }

    def _window(self, name: str, start: int, changes: Changes) -> Window | None:
        windows = self._entities[name].windows
        if start not in windows:
            if len(windows) >= KEPT_WINDOWS:
                if start < (oldest := min(windows)):
                    return None
                self._drop(name, oldest, changes)
            windows[start] = Window()
        return windows[start]

    def _drop(self, name: str, start: int, changes: Changes) -> None:
        entity = self._entities[name]
        window = entity.windows.pop(start)
        entity.seen.difference_update(window.digests())
        for offset in range(0, len(window.entries), CHUNK_BYTES):
            changes.save(self._key("entries", start, name, offset), None)
        for post_id in window.samples:
            changes.save(self._key("post", start, name, post_id), None)
            self._sampled[post_id].discard((name, start))
            if not self._sampled[post_id]:
                del self._sampled[post_id]
        for signal in window.signals():
            if entity.alerts.pop((start, signal), None):
                changes.save(self._key("alert", start, name, signal), None)

    def _save(self, name: str, start: int, size_before: int, changes: Changes) -> None:
        entries = self._entities[name].windows[start].entries
        for offset in range(size_before - size_before % CHUNK_BYTES, len(entries), CHUNK_BYTES):
            chunk = entries[offset : offset + CHUNK_BYTES]
            changes.save(self._key("entries", start, name, offset), chunk)

    def _has_alerted(self, entity: _Entity, start: int, signal: str, count: int) -> bool:
        reach = _QUIET_WINDOWS * self.window_s
        return any(
            (at, signal) in entity.alerts
            and count < _MUCH_WORSE * entity.windows[at].signals()[signal]
            for at in range(start - reach, start + reach + 1, self.window_s)
        )

    def _raise_alerts(self, name: str, start: int, changes: Changes) -> list[Alert]:
        entity, step, raised = self._entities[name], self.window_s, []
        window = entity.windows[start]
        for signal, count in window.signals().items():
            if count < self._test.fewest_posts or self._has_alerted(entity, start, signal, count):
                continue
            first = max(min(entity.windows), start - BASELINE_WINDOWS * step)
            earlier = [entity.windows.get(at) for at in range(first, start, step)]
            history = [(old.signals()[signal], old.volume) if old else (0, 0) for old in earlier]
            if (usual := self._test.expected(history, count, window.volume)) is not None:
                alert = Alert(name, signal, spell(start), count, round(usual, 1), window.volume)
                entity.alerts[start, signal] = alert
                changes.save(self._key("alert", start, name, signal), alert)
                changes.publish("alerts", f"{name}|{alert.start}|{signal}", alert)
                raised.append(alert)
        return raised
