"""The two sparse products of a linear model, for eight classes at once in one vector register.

Numba does not vectorise a loop as short as eight, and the plain loops run several times slower.
Every array is contiguous, `weights` has `LANES` columns, and all but `terms` hold float32.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

LANES = 8
_VECTOR = ir.VectorType(ir.FloatType(), LANES)


def _row_loop(step: Any, *kinds: Any) -> Any:
    """Code that calls `step(builder, value, weights of the term, vector)` for each term of a row.

    `step` returns the new vector.
    """

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        terms, values, weights, vector = (
            context.make_array(kind)(context, builder, argument)
            for kind, argument in zip(signature.args, arguments, strict=True)
        )
        rows, home = (builder.bitcast(a.data, _VECTOR.as_pointer()) for a in (weights, vector))
        held = cgutils.alloca_once_value(builder, builder.load(home, align=4))
        with cgutils.for_range(builder, terms.nitems) as loop:
            term, value = (builder.load(builder.gep(a.data, [loop.index])) for a in (terms, values))
            spread: Any = ir.Constant(_VECTOR, None)
            for lane in range(LANES):
                spread = builder.insert_element(spread, value, ir.IntType(32)(lane))
            row = builder.gep(rows, [term])
            builder.store(step(builder, spread, row, builder.load(held)), held)
        builder.store(builder.load(held), home, align=4)

    usable = all(kind.layout == "C" for kind in kinds) and all(
        kind.dtype == types.float32 for kind in kinds[1:]
    )
    return (types.void(*kinds), generate) if usable else None


def _read(builder: Any, value: Any, row: Any, vector: Any) -> Any:
    return builder.fadd(vector, builder.fmul(value, builder.load(row, align=4)))


def _write(builder: Any, value: Any, row: Any, vector: Any) -> Any:
    updated = builder.fadd(builder.load(row, align=4), builder.fmul(value, vector))
    builder.store(updated, row, align=4)
    return vector


@intrinsic
def _gather(context: Any, terms: Any, values: Any, weights: Any, vector: Any) -> Any:
    return _row_loop(_read, terms, values, weights, vector)


@intrinsic
def _scatter(context: Any, terms: Any, values: Any, weights: Any, vector: Any) -> Any:
    return _row_loop(_write, terms, values, weights, vector)


# gather(terms, values, weights, vector) is: vector += values @ weights[terms]
gather: Any = _gather
# scatter(terms, values, weights, vector) is: weights[terms] += outer(values, vector)
scatter: Any = _scatter
