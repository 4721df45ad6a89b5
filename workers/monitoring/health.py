"""Liveness and readiness that follow a processing loop, not the web thread that reports them."""

import time

# Longer than a broker restart or the slowest batch.
_STALL_S = 120.0


class Health:
    def __init__(self, stall_s: float = _STALL_S) -> None:
        self._stall_s = stall_s
        self._last_turn = time.monotonic()
        # Why the process cannot do its job now, or None.
        self.obstacle: str | None = "starting"

    def turned(self) -> None:
        """The loop calls this each time round, busy or idle."""
        self._last_turn = time.monotonic()

    @property
    def idle_s(self) -> float:
        return time.monotonic() - self._last_turn

    def not_live(self) -> str | None:
        stalled = self.idle_s > self._stall_s
        return f"the loop has not turned for {self.idle_s:.0f} s" if stalled else None

    def not_ready(self) -> str | None:
        return self.not_live() or self.obstacle
