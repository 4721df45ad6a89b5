"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba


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
