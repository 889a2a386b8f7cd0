"""Sixteen float32 values that Numba kernels treat as one number.

Numba vectorises neither short loops nor searches for a minimum, and distances between clouds are made of both. These
are plain LLVM vectors, which compile to whatever the processor has: AVX-512, AVX2, SSE or NEON. The operators +, -
and * work on them. The functions here can be called only from kernels.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16

Lanes = Any

_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDICES = ir.VectorType(ir.IntType(32), WIDTH)
_FLAGS = ("contract",)


class _LanesType(types.Type):
    pass


_LANES = _LanesType("lanes")
register_model(_LanesType)(lambda manager, lanes: models.PrimitiveModel(manager, lanes, _VECTOR))


@intrinsic
def load(typing_context: Any, array: types.Array, start: types.Integer) -> Any:
    """`array.flat[start : start + WIDTH]` of a contiguous float32 array."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> ir.Value:
        return builder.load(_address(context, builder, array, *values), align=4)

    return _LANES(array, types.intp), emit


@intrinsic
def store(typing_context: Any, array: types.Array, start: types.Integer, lanes: Lanes) -> Any:
    """The reverse of `load`."""

    def emit(context: Any, builder: ir.IRBuilder, signature: Any, values: list[ir.Value]) -> None:
        builder.store(values[2], _address(context, builder, array, *values[:2]), align=4)

    return types.void(array, types.intp, _LANES), emit


@intrinsic
def splat(typing_context: Any, number: types.Number) -> Any:
    """The same number in every lane."""
    return _LANES(types.float32), lambda context, builder, signature, values: _splat(builder, *values)


@intrinsic
def count_from(typing_context: Any, number: types.Number) -> Any:
    """The number in the first lane, and one more in each of the next."""
    steps = _VECTOR([float(lane) for lane in range(WIDTH)])
    return _LANES(types.float32), lambda _, builder, signature, values: builder.fadd(_splat(builder, *values), steps)


def _address(context: Any, builder: ir.IRBuilder, kind: types.Array, array: ir.Value, start: ir.Value) -> ir.Value:
    if kind.dtype != types.float32 or kind.layout != "C":
        raise TypeError(f"Lanes need a contiguous float32 array, not {kind}.")
    first = builder.gep(context.make_array(kind)(context, builder, array).data, [start])
    return builder.bitcast(first, _VECTOR.as_pointer())


def _splat(builder: ir.IRBuilder, number: ir.Value) -> ir.Value:
    first = builder.insert_element(_VECTOR(None), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, _INDICES(None))


def _sqrt(builder: ir.IRBuilder, a: ir.Value) -> ir.Value:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, f"llvm.sqrt.v{WIDTH}f32"), [a])


def _where_less(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, then: ir.Value, otherwise: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)


def _minimum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return _where_less(builder, a, b, a, b)


def _maximum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return _where_less(builder, b, a, a, b)


def _less_bits(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.zext(builder.bitcast(builder.fcmp_ordered("<", a, b), ir.IntType(WIDTH)), ir.IntType(64))


def _fold(builder: ir.IRBuilder, combine: Callable[..., ir.Value], a: ir.Value) -> ir.Value:
    """Combine each half of the lanes with the other, then each quarter, and so on down to one number."""
    for half in (8, 4, 2, 1):
        a = combine(builder, a, builder.shuffle_vector(a, a, _INDICES([lane ^ half for lane in range(WIDTH)])))
    return builder.extract_element(a, ir.IntType(32)(0))


def _pick_least(builder: ir.IRBuilder, keys: ir.Value, values: ir.Value) -> ir.Value:
    least_key = _splat(builder, _fold(builder, _minimum, keys))
    return _fold(builder, _minimum, _where_less(builder, least_key, keys, _VECTOR(float("inf")), values))


def _define(result: types.Type, count: int, emit: Callable[..., ir.Value], function: Any = None) -> Any:
    """A function of `count` lanes, which compiles to the instructions that `emit(builder, *arguments)` writes."""
    function = function or (lambda: None)

    def typer(*arguments: types.Type) -> types.Type | None:
        return result if arguments == (_LANES,) * count else None

    fixed_arity = {1: lambda a: typer(a), 2: lambda a, b: typer(a, b), 4: lambda a, b, c, d: typer(a, b, c, d)}
    type_callable(function)(lambda context: fixed_arity[count])
    lower_builtin(function, *[_LANES] * count)(lambda context, builder, signature, values: emit(builder, *values))
    return function


_define(_LANES, 2, lambda builder, a, b: builder.fadd(a, b, flags=_FLAGS), operator.add)
_define(_LANES, 2, lambda builder, a, b: builder.fsub(a, b, flags=_FLAGS), operator.sub)
_define(_LANES, 2, lambda builder, a, b: builder.fmul(a, b, flags=_FLAGS), operator.mul)
sqrt = _define(_LANES, 1, _sqrt)
minimum = _define(_LANES, 2, _minimum)
maximum = _define(_LANES, 2, _maximum)
# where_less(a, b, c, d) is c in the lanes where a < b, and d in the others.
where_less = _define(_LANES, 4, _where_less)
# less_bits(a, b) is an integer whose bit k says whether a < b in lane k.
less_bits = _define(types.int64, 2, _less_bits)
least = _define(types.float32, 1, lambda builder, a: _fold(builder, _minimum, a))
greatest = _define(types.float32, 1, lambda builder, a: _fold(builder, _maximum, a))
total = _define(types.float32, 1, lambda builder, a: _fold(builder, ir.IRBuilder.fadd, a))
# pick_least(keys, values) is the value in the lane with the least key.
pick_least = _define(types.float32, 2, _pick_least)
