"""How hot loops are compiled."""

import logging
from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

log = logging.getLogger(__name__)


class _FirstRunNotice(event.Listener):
    """Says once why nothing seems to happen."""

    given = False

    def on_start(self, event: Any) -> None:
        if not self.given:
            log.info("Compiling for this processor. It takes a few seconds, and only once.")
        self.given = True

    def on_end(self, event: Any) -> None:
        pass


event.register("numba:compile", _FirstRunNotice())


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first use and cache on disk. It holds the GIL, so it may share scratch space."""
    return numba.njit(cache=True, error_model="numpy")(function)


def leaf(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so can skip counting references to its arrays."""
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy"}
    return numba.njit(cache=True, **options)(function)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A leaf that is small enough to be copied into each kernel that calls it."""
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    return numba.njit(**options)(function)
