"""How hot loops are compiled, and cached on disk."""

import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime.nrt import rtsys
from numba.extending import intrinsic

log = logging.getLogger(__name__)


class _Cache(FunctionCache):
    """numba's cache with two changes, which are why pyproject.toml caps numba's version."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # numba would first import its whole compiler, which takes a third of a second.
        rtsys.initialize(target_context)
        loaded = self._load_overload(sig, target_context)
        if loaded is None:
            _announce_compiling()
        return loaded

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        # numba watches only a kernel's own file, and would keep stale copies of what it calls.
        return (*super()._index_key(sig, codegen), _sources_changed_at())


@cache
def _sources_changed_at() -> float:
    return max(path.stat().st_mtime for path in Path(__file__).parent.rglob("*.py"))


@cache
def _announce_compiling() -> None:
    log.info("Compiling for this processor. It takes a few seconds, and only once.")


def _cached(function: Callable[..., Any], **options: Any) -> Callable[..., Any]:
    dispatcher: Any = numba.njit(error_model="numpy", **options)(function)
    dispatcher._cache = _Cache(function)
    return dispatcher


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compiled on first use. It holds the GIL, so it may share scratch space."""
    return _cached(function)


def leaf(function: Callable[..., Any]) -> Callable[..., Any]:
    """A kernel that allocates nothing, and so can skip counting references to its arrays."""
    return _cached(function, _nrt=False)


def inline(function: Callable[..., Any]) -> Callable[..., Any]:
    """A leaf that is small enough to be copied into each kernel that calls it."""
    options: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "forceinline": True}
    return numba.njit(**options)(function)


def _prefetch(_: Any, array: Any, index: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        word = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, word, word, word])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(hint, [address, word(0), word(3), word(1)])
        return context.get_dummy_value()

    return numba.void(array, numba.int64), emit


# `prefetch(array, flat_index)` starts loading an item that will be read soon. It never faults.
prefetch: Any = intrinsic(_prefetch)
