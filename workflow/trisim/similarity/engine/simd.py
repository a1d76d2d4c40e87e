"""A Numba type for a SIMD vector of LANES floats.

LLVM's own vectoriser will not keep a sum in registers across a loop of indirect loads, nor
transpose with shuffles. With this type the loops do both and still read as scalar code; LLVM
maps it to whatever vector registers the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import extending, types
from numba.core import cgutils
from numba.extending import models, type_callable
from numpy.typing import DTypeLike, NDArray

LANES = 32
CACHE_LINE = 64

Floats = NDArray[np.floating[Any]]  # float32 or float64, as `solvers.precision` chooses

Decorator = Callable[[Callable[..., Any]], Any]
intrinsic: Decorator = extending.intrinsic
lower_builtin: Callable[..., Decorator] = extending.lower_builtin
register_model: Callable[..., Decorator] = extending.register_model


def padded(count: int) -> int:
    """Round `count` up to a multiple of LANES."""
    return -(-count // LANES) * LANES


def zeros(dtype: DTypeLike, *shape: int) -> Floats:
    """Return an array of zeros that starts on a cache line, so that vector loads are aligned."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    spare = np.zeros(size + CACHE_LINE, np.uint8)
    skip = -spare.ctypes.data % CACHE_LINE
    return spare[skip : skip + size].view(dtype).reshape(shape)


def striped(matrix: Floats, dtype: DTypeLike) -> Floats:
    """Pad a square matrix and cut it into stripes of LANES columns, as the compiled loops need."""
    width = padded(len(matrix))
    stripes = zeros(dtype, width // LANES, width, LANES)
    for stripe, low in zip(stripes, range(0, width, LANES), strict=True):
        columns = matrix[:, low : low + LANES]
        stripe[: len(matrix), : columns.shape[1]] = columns
    return stripes


def unstriped(stripes: Floats, size: int) -> Floats:
    return stripes[:, :size].transpose(1, 0, 2).reshape(size, -1)[:, :size]


class Vector(types.Type):  # type: ignore[misc]
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"Vector({element})")


class Vectors(types.Type):  # type: ignore[misc]
    """A pointer to vectors. Unlike an array it has no bounds, wrapping or reference count."""

    def __init__(self, element: Any) -> None:
        self.vector = Vector(element)
        super().__init__(f"Vectors({element})")


@register_model(Vector)
@register_model(Vectors)
def _model(manager: Any, kind: Vector | Vectors) -> Any:
    if isinstance(kind, Vectors):
        pointer = manager.lookup(kind.vector).get_value_type().as_pointer()
        return models.PrimitiveModel(manager, kind, pointer)
    element = manager.lookup(kind.element).get_value_type()
    return models.PrimitiveModel(manager, kind, ir.VectorType(element, LANES))


@intrinsic
def vectors(_: Any, array: Any) -> Any:
    """View a C-ordered array as a pointer to vectors, which can be indexed or advanced with +."""
    kind = Vectors(array.dtype)

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        data = context.make_array(array)(context, builder, args[0]).data
        return builder.bitcast(data, context.get_value_type(kind))

    return (kind(array), build) if array.layout == "C" else None


@lower_builtin(operator.add, Vectors, types.Integer)
def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.intp)])


@lower_builtin(operator.getitem, Vectors, types.Integer)
def _load(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.load(_address(context, builder, signature, args), align=4)


@lower_builtin(operator.setitem, Vectors, types.Integer, Vector)
def _store(context: Any, builder: Any, signature: Any, args: Any) -> None:
    builder.store(args[2], _address(context, builder, signature, args), align=4)


type_callable(operator.add)(lambda _: lambda a, i: a if type(a) is Vectors else None)
type_callable(operator.getitem)(lambda _: lambda a, i: a.vector if type(a) is Vectors else None)
type_callable(operator.setitem)(
    lambda _: lambda a, i, v: types.void if type(a) is Vectors else None
)


@intrinsic
def zero(_: Any, source: Any) -> Any:
    """Return a vector of zeros with the same element type as `source`."""
    return source.vector(source), lambda context, *_: context.get_constant_null(source.vector)


@intrinsic
def prefetch(_: Any, source: Any, index: Any) -> Any:
    """Start loading `source[index]`, which may lie past the end, into the cache."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = builder.bitcast(builder.gep(args[0], [args[1]]), cgutils.voidptr_t)
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [start.type, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [start.type], kind)
        for line in range(0, source.vector.element.bitwidth // 8 * LANES, CACHE_LINE):
            builder.call(function, [builder.gep(start, [flag(line)]), flag(0), flag(2), flag(1)])

    return types.void(source, types.intp), build


@intrinsic
def above(_: Any, left: Any, right: Any) -> Any:
    """Compare two vectors, and return a bit mask of the lanes in which left > right."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        bits = builder.bitcast(builder.fcmp_ordered(">", *args), ir.IntType(LANES))
        return builder.zext(bits, ir.IntType(64))

    return types.int64(left, right), build


@intrinsic
def lowest_bit(_: Any, bits: Any) -> Any:
    return bits(bits), lambda _, builder, __, args: builder.cttz(args[0], cgutils.true_bit)


def _shuffle(builder: Any, first: Any, second: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(first, second, ir.VectorType(ir.IntType(32), len(picks))(picks))


def _define_arithmetic(instruction: str, *operators: Callable[..., Any]) -> None:
    """Define an operator between two vectors, or between a vector and a number."""

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        (kind, right_kind), (left, right) = signature.args, args
        if right_kind != kind:
            number = context.cast(builder, right, right_kind, kind.element)
            seeded = builder.insert_element(left, number, ir.IntType(32)(0))
            right = _shuffle(builder, seeded, seeded, [0] * LANES)
        if instruction == "max":
            return builder.select(builder.fcmp_ordered(">", left, right), left, right)
        return getattr(builder, instruction)(left, right, flags=("contract",))

    for function in operators:
        type_callable(function)(lambda _: lambda a, b: a if isinstance(a, Vector) else None)
        lower_builtin(function, Vector, Vector)(build)
        lower_builtin(function, Vector, types.Number)(build)


_define_arithmetic("fadd", operator.add, operator.iadd)
_define_arithmetic("max", max)
_define_arithmetic("fsub", operator.sub)
_define_arithmetic("fmul", operator.mul, operator.imul)


@intrinsic
def sigmoid(_: Any, x: Any) -> Any:
    """Compute 1 / (1 + e^-x) in each lane, with e^-x as a power of 2 times a short series."""
    bits = x.element.bitwidth
    mantissa, series_terms = {32: (23, 8), 64: (52, 10)}[bits]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats, integers = args[0].type, ir.VectorType(ir.IntType(bits), LANES)

        def constant(number: float) -> Any:
            return floats([number] * LANES)

        power = builder.fmul(args[0], constant(-math.log2(math.e)))
        for beyond, bound in ("<", constant(-80)), (">", constant(80)):
            power = builder.select(builder.fcmp_ordered(beyond, power, bound), bound, power)
        # Adding this rounds to a whole number and leaves that number in the low bits.
        rounder = constant(1.5 * 2**mantissa)
        whole = builder.fadd(power, rounder)
        rest = builder.fsub(power, builder.fsub(whole, rounder))
        *lower, series = [
            constant(math.log(2) ** k / math.factorial(k)) for k in range(series_terms)
        ]
        for coefficient in reversed(lower):
            series = builder.fmul(series, rest, flags=("contract",))
            series = builder.fadd(series, coefficient, flags=("contract",))
        exponent = builder.shl(builder.bitcast(whole, integers), integers([mantissa] * LANES))
        exp = builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), floats)
        return builder.fdiv(constant(1), builder.fadd(exp, constant(1)))

    return x(x), build


@intrinsic
def transpose(_: Any, source: Any, source_start: Any, target: Any, target_start: Any) -> Any:
    """Transpose LANES vectors of `source` into `target`. The two must not overlap.

    It takes square pieces as wide as a cache line, which fit the registers.
    """
    width = CACHE_LINE * 8 // source.vector.element.bitwidth
    half, picks = width // 2, [lane // 2 + lane % 2 * width for lane in range(width)]

    def build(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        piece = ir.VectorType(context.get_value_type(source.vector.element), width)
        number, pieces = args[1].type, LANES // width

        def pointers(down: Any, across: Any, data: Any, start: Any) -> list[Any]:
            top = builder.gep(data, [builder.add(start, builder.mul(down, number(width)))])
            corner = builder.gep(builder.bitcast(top, piece.as_pointer()), [across])
            return [builder.gep(corner, [number(row * pieces)]) for row in range(width)]

        with cgutils.loop_nest(builder, [number(pieces)] * 2, number) as (i, j):
            rows = [builder.load(pointer, align=4) for pointer in pointers(i, j, *args[:2])]
            for _ in range(half.bit_length()):  # Interleaving the rows repeatedly transposes them.
                rows = [
                    _shuffle(builder, upper, lower, [pick + side for pick in picks])
                    for upper, lower in zip(rows[:half], rows[half:], strict=True)
                    for side in (0, half)
                ]
            for row, pointer in zip(rows, pointers(j, i, *args[2:]), strict=True):
                builder.store(row, pointer, align=4)

    return types.void(source, types.intp, target, types.intp), build
