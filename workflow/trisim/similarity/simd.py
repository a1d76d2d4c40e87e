"""A Numba type for LANES float32 values that are computed on as one.

LLVM's own vectoriser will not keep a sum in registers across a loop of indirect loads, nor
transpose with shuffles. With this type the kernels do both and still read as scalar code; LLVM
maps it to whatever vector registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array
from numpy.typing import NDArray

LANES = 32

Floats = NDArray[np.float32]

_FLOATS = ir.VectorType(ir.FloatType(), LANES)
_INTEGERS = ir.VectorType(ir.IntType(32), LANES)


def padded(count: int) -> int:
    """The next multiple of LANES."""
    return -(-count // LANES) * LANES


def zeros(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles more lines than it fills."""
    size = math.prod(shape)
    spare = np.zeros(size + LANES, np.float32)
    skip = -spare.ctypes.data % (4 * LANES) // 4
    return spare[skip : skip + size].reshape(shape)


class Vector(types.Type):
    def __init__(self) -> None:
        super().__init__("Vector")


VECTOR = Vector()
register_model(Vector)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


@intrinsic
def vectors(_: Any, array: Any) -> Any:
    """View a C-ordered float32 array as vectors: its last axis becomes LANES times shorter."""
    viewed = types.Array(VECTOR, array.ndim, "C", aligned=False)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source = context.make_array(array)(context, builder, args[0])
        *shape, width = cgutils.unpack_tuple(builder, source.shape)
        *strides, _ = cgutils.unpack_tuple(builder, source.strides)
        view = context.make_array(viewed)(context, builder)
        populate_array(
            view,
            data=builder.bitcast(source.data, _FLOATS.as_pointer()),
            shape=[*shape, builder.udiv(width, width.type(LANES))],
            strides=[*strides, width.type(4 * LANES)],
            itemsize=width.type(4 * LANES),
            meminfo=None,  # the kernel's caller keeps the array alive
        )
        return view._getvalue()

    return (viewed(array), build) if (array.dtype, array.layout) == (types.float32, "C") else None


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.Constant(_INTEGERS, picks))


def _operands(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    """The arguments as vectors, a number being repeated in every lane."""
    operands = []
    for kind, value in zip(signature.args, args, strict=True):
        if kind != VECTOR:
            number = context.cast(builder, value, kind, types.float32)
            seeded = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
            value = _shuffle(builder, seeded, seeded, [0] * LANES)
        operands.append(value)
    return operands


def _define_arithmetic(instruction: str, *operators: Callable[..., Any]) -> None:
    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        operands = _operands(context, builder, signature, args)
        return getattr(builder, instruction)(*operands, flags=("contract",))

    for function in operators:
        type_callable(function)(lambda _: lambda a, b: VECTOR if VECTOR in (a, b) else None)
        for pair in (Vector, Vector), (Vector, types.Number), (types.Number, Vector):
            lower_builtin(function, *pair)(build)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul, operator.imul)


@intrinsic
def splat(_: Any, number: Any) -> Any:
    """A number in every lane."""
    return VECTOR(number), lambda *call: _operands(*call)[0]


@intrinsic
def sigmoid(_: Any, x: Any) -> Any:
    """1 / (1 + e^-x) to float32 precision, with e^-x = 2^whole * 2^rest and a series for rest."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def constant(number: float) -> Any:
            return _FLOATS([float(np.float32(number))] * LANES)

        power = builder.fmul(args[0], constant(-math.log2(math.e)))
        for beyond, bound in ("<", constant(-80)), (">", constant(80)):
            power = builder.select(builder.fcmp_ordered(beyond, power, bound), bound, power)
        # Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
        shifted = builder.fadd(power, constant(1.5 * 2**23))
        rest = builder.fsub(power, builder.fsub(shifted, constant(1.5 * 2**23)))
        *lower, series = [constant(math.log(2) ** k / math.factorial(k)) for k in range(8)]
        for coefficient in reversed(lower):
            series = builder.fmul(series, rest, flags=("contract",))
            series = builder.fadd(series, coefficient, flags=("contract",))
        exponent = builder.shl(builder.bitcast(shifted, _INTEGERS), _INTEGERS([23] * LANES))
        exp = builder.bitcast(builder.add(builder.bitcast(series, _INTEGERS), exponent), _FLOATS)
        return builder.fdiv(constant(1), builder.fadd(exp, constant(1)))

    return VECTOR(x), build


@intrinsic
def transpose(_: Any, squares: Any, index: Any) -> Any:
    """Transpose `squares[index]`, LANES vectors, in place by repeated interleaving."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(squares)(context, builder, args[0]).data
        start = builder.gep(data, [builder.mul(args[1], args[1].type(LANES))])
        places = [builder.gep(start, [args[1].type(row)]) for row in range(LANES)]
        rows = [builder.load(place, align=4) for place in places]
        half = LANES // 2
        picks = [lane // 2 + lane % 2 * LANES for lane in range(LANES)]
        for _ in range(half.bit_length()):
            rows = [
                _shuffle(builder, upper, lower, [pick + side for pick in picks])
                for upper, lower in zip(rows[:half], rows[half:], strict=True)
                for side in (0, half)
            ]
        for row, place in zip(rows, places, strict=True):
            builder.store(row, place, align=4)
        return context.get_dummy_value()

    return types.void(squares, types.intp), build
