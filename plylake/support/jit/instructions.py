"""Machine instructions that Numba does not reach by itself: bit counts and vector arithmetic.

LLVM turns the vectors into whatever the processor has, down to plain registers.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable


def _instruction(build: Callable[[Any, Any], Any], returns: Any = types.int64) -> Any:
    """A function of a bitboard, from the LLVM that `build` writes for it."""

    def typed(_context: Any, _bits: Any) -> Any:
        return returns(types.uint64), lambda _target, builder, _sig, given: build(builder, given[0])

    return intrinsic(typed)


_ZERO_IS_DEFINED = ir.IntType(1)(0)

popcount = _instruction(lambda builder, bits: builder.ctpop(bits))
lowest_bit = _instruction(lambda builder, bits: builder.cttz(bits, _ZERO_IS_DEFINED))
highest_bit = _instruction(
    lambda builder, bits: builder.sub(bits.type(63), builder.ctlz(bits, _ZERO_IS_DEFINED))
)
reversed_bytes = _instruction(lambda builder, bits: builder.bswap(bits), types.uint64)


@intrinsic
def prefetch(_context: Any, table: Any, _index: Any) -> Any:
    """Start fetching an entry from memory."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        entries = target.make_array(signature.args[0])(target, builder, arguments[0]).data
        byte, flag = ir.IntType(8).as_pointer(), ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [byte, flag, flag, flag])
        address = builder.bitcast(builder.gep(entries, [arguments[1]]), byte)
        to_read, every_cache, as_data = flag(0), flag(3), flag(1)
        fetch = builder.module.declare_intrinsic("llvm.prefetch.p0", fnty=kind)
        builder.call(fetch, [address, to_read, every_cache, as_data])
        return target.get_dummy_value()

    return types.none(table, types.uint64), generate


def _loaded(kind: Any, target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    text = target.make_array(signature.args[0])(target, builder, arguments[0]).data
    return builder.load(
        builder.bitcast(builder.gep(text, [arguments[1]]), kind.as_pointer()), align=1
    )


@intrinsic
def word_at(_context: Any, text: Any, _at: Any) -> Any:
    """Eight bytes, of which the first is the lowest. All of them must lie in the array."""
    return types.uint64(text, types.int64), lambda *given: _loaded(ir.IntType(64), *given)


@intrinsic
def byte_at(_context: Any, _address: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.load(builder.inttoptr(arguments[0], ir.IntType(8).as_pointer()))

    return types.uint8(types.int64), generate


@intrinsic
def places_of(_context: Any, text: Any, _at: Any, _byte: Any) -> Any:
    """A bit for each of 32 bytes that is this one. All of them must lie in the array."""
    kind = ir.VectorType(ir.IntType(8), 32)

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(kind(None), arguments[2], ir.IntType(32)(0))
        sought = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), 32)(None))
        same = builder.icmp_unsigned(
            "==", _loaded(kind, target, builder, signature, arguments), sought
        )
        return builder.zext(builder.bitcast(same, ir.IntType(32)), ir.IntType(64))

    return types.uint64(text, types.int64, types.uint8), generate


class _LanesType(types.Type):
    """Four 64-bit boards worked on at once. The operators below go lane by lane."""


_LANES = _LanesType("Lanes")
_VECTOR = ir.VectorType(ir.IntType(64), 4)
register_model(_LanesType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _lanewise(symbol: Any, instruction: str) -> None:
    type_callable(symbol)(lambda _: lambda a, b: _LANES if a == b == _LANES else None)
    lower_builtin(symbol, _LanesType, _LanesType)(
        lambda _target, builder, _signature, arguments: getattr(builder, instruction)(*arguments)
    )


_lanewise(operator.and_, "and_")
_lanewise(operator.or_, "or_")
_lanewise(operator.sub, "sub")
_lanewise(operator.xor, "xor")
_lanewise(operator.lshift, "shl")
_lanewise(operator.rshift, "lshr")


@intrinsic
def lanes(_context: Any, _a: Any, _b: Any, _c: Any, _d: Any) -> Any:
    """Four boards side by side."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        vector = _VECTOR(None)
        for lane, board in enumerate(arguments):
            vector = builder.insert_element(vector, board, ir.IntType(32)(lane))
        return vector

    return _LANES(*[types.uint64] * 4), generate


@intrinsic
def lanes_in(_context: Any, boards: Any) -> Any:
    """The first four boards of an array."""

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = target.make_array(signature.args[0])(target, builder, arguments[0]).data
        return builder.load(builder.bitcast(first, _VECTOR.as_pointer()), align=8)

    return _LANES(boards), generate


@intrinsic
def leading_zeros(_context: Any, _boards: Any) -> Any:
    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        kind = ir.FunctionType(_VECTOR, [_VECTOR, _ZERO_IS_DEFINED.type])
        count = builder.module.declare_intrinsic("llvm.ctlz.v4i64", fnty=kind)
        return builder.call(count, [arguments[0], _ZERO_IS_DEFINED])

    return _LANES(_LANES), generate


@intrinsic
def kept_where(_context: Any, _boards: Any, _tests: Any) -> Any:
    """The boards, emptied in each lane whose test has no bit set."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        boards, tests = arguments
        passed = builder.icmp_unsigned("!=", tests, _VECTOR(None))
        return builder.select(passed, boards, _VECTOR(None))

    return _LANES(_LANES, _LANES), generate


@intrinsic
def merged(_context: Any, _boards: Any) -> Any:
    """The union of the four boards."""

    def generate(_target: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        a, b, c, d = (builder.extract_element(arguments[0], ir.IntType(32)(n)) for n in range(4))
        return builder.or_(builder.or_(a, b), builder.or_(c, d))

    return types.uint64(_LANES), generate


def row_summer(width: int, row_length: int) -> Any:
    narrow, wide = (ir.VectorType(ir.IntType(size), width) for size in (16, 32))
    word = ir.IntType(64)

    def generate(target: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        table, starts, out = (
            target.make_array(signature.args[n])(target, builder, arguments[n]).data
            for n in (0, 3, 4)
        )
        # Knowing the table's address, LLVM would spell out that of each of its sixteen parts.
        table = builder.asm(ir.FunctionType(table.type, [table.type]), "", "=r,0", [table], False)
        total = narrow(None)
        low = word(0x0F0F0F0F0F0F0F0F)
        for half in range(2):
            own, other = (
                builder.and_(builder.lshr(x, word(4 * half)), low) for x in arguments[1:3]
            )
            pairs = builder.or_(own, builder.shl(other, word(4)))
            for byte in range(8):
                value = builder.and_(builder.lshr(pairs, word(8 * byte)), word(255))
                number = builder.add(value, word(256 * (2 * byte + half)))
                row = builder.gep(table, [builder.mul(number, word(row_length))])
                row = builder.bitcast(row, narrow.as_pointer())
                total = builder.add(total, builder.load(row, align=2))
        starts, out = (builder.bitcast(each, wide.as_pointer()) for each in (starts, out))
        total = builder.add(builder.zext(total, wide), builder.load(starts, align=4))
        builder.store(total, out, align=4)
        # They are then loaded again, which is quicker than picking them out of the vector.
        builder.asm(ir.FunctionType(ir.VoidType(), []), "", "~{memory}", [], True)
        return target.get_dummy_value()

    @intrinsic
    def sum_rows(_context: Any, table: Any, _own: Any, _other: Any, starts: Any, out: Any) -> Any:
        return types.none(table, types.uint64, types.uint64, starts, out), generate

    return sum_rows


def _rows(row: Any, target: Any, builder: Any, signature: Any, arguments: Any) -> list[Any]:
    pairs = zip(signature.args, arguments, strict=True)
    arrays = (target.make_array(kind)(target, builder, value) for kind, value in pairs)
    return [builder.bitcast(array.data, row.as_pointer()) for array in arrays]


def adder(width: int) -> Any:
    """Make `add(total, row)`, for so many float32."""

    def generate(target: Any, builder: Any, *call: Any) -> Any:
        rows = _rows(ir.VectorType(ir.FloatType(), width), target, builder, *call)
        builder.store(builder.fadd(*(builder.load(x, align=4) for x in rows)), rows[0], align=4)
        return target.get_dummy_value()

    return intrinsic(lambda _context, total, row: (types.none(total, row), generate))


def adagrad(*rates: float) -> Any:
    """Make `step(row, gradient)`. The row has a weight for each rate, and then their squares."""
    kind = ir.VectorType(ir.FloatType(), len(rates))

    def generate(target: Any, builder: Any, *call: Any) -> Any:
        weights, given = _rows(kind, target, builder, *call)
        squares, slope = builder.gep(weights, [ir.IntType(32)(1)]), builder.load(given, align=4)
        total = builder.fadd(builder.load(squares, align=4), builder.fmul(slope, slope))
        builder.store(total, squares, align=4)
        root = builder.module.declare_intrinsic(
            f"llvm.sqrt.v{len(rates)}f32", fnty=ir.FunctionType(kind, [kind])
        )
        step = builder.fdiv(builder.fmul(kind(list(rates)), slope), builder.call(root, [total]))
        builder.store(builder.fadd(builder.load(weights, align=4), step), weights, align=4)
        return target.get_dummy_value()

    return intrinsic(lambda _context, row, gradient: (types.none(row, gradient), generate))
