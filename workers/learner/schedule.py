"""When a refresh is due."""

import math
import re

from croniter import croniter

from ...models.errors import InputError

_UNITS_S = {"s": 1, "m": 60, "h": 3600, "d": 86_400}
# Drift can go on for hours, and a refresh takes a core.
_REST_AFTER_RUN_S = 300


class Schedule:
    """With nothing new to learn, a set time is skipped, while a drift waits for feedback."""

    def __init__(self, setting: str, now: float) -> None:
        self._setting = setting.strip().lower()
        self._last_run, self._drifted = -math.inf, False
        try:
            self._next = self._after(now)
        except ValueError:
            raise InputError(
                "--refresh takes an interval such as 30m, a cron line such as '0 3 * * *', "
                f"'drift' or 'off', not {setting!r}"
            ) from None

    def drifted(self) -> None:
        self._drifted = self._setting != "off"

    def due(self, now: float) -> bool:
        return now >= self._next or (self._drifted and now >= self._last_run + _REST_AFTER_RUN_S)

    def skip(self, now: float) -> None:
        if now >= self._next:
            self._next = self._after(now)

    def ran(self, at: float) -> None:
        self._last_run, self._drifted, self._next = at, False, self._after(at)

    def _after(self, time: float) -> float:
        if self._setting in ("drift", "off"):
            return math.inf
        if interval := re.fullmatch(r"([1-9]\d{0,8}) ?([smhd])", self._setting):
            return time + int(interval[1]) * _UNITS_S[interval[2]]
        return croniter(self._setting, time).get_next(float)
