"""Calls that go through a core's special registers, and the scalar instructions on bits."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import binary, convert, to_bits, truth
from npuscope.frontends.python.builder import ARCH, Builder
from npuscope.frontends.python.bytecode import BLOCK_INDEX, Code
from npuscope.frontends.python.lowering.arrays import load_element, store_element
from npuscope.frontends.python.lowering.calls import issue
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.instructions import dtype_of, lower_instruction, members_of
from npuscope.frontends.python.lowering.tensors import set_value
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar
from npuscope.language import special
from npuscope.language.intrinsic import Instruction
from npuscope.machine.call import Option
from npuscope.machine.isa import Arch, Op
from npuscope.support.translation import tr

_DEQUANT_SCALES = 16


@lowers(special.is_on_950)
def is_on_950(b: Builder, wanted: bool = True) -> Scalar:
    test = b.unseen(Code.EQUAL if wanted else Code.NOT_EQUAL, Scalar(ARCH, DType.INT64), int(Arch.A5))
    return Scalar(test.register, DType.BOOL)


def special_register(b: Builder, name: str, words: int = 1) -> int:
    """The first of the registers that each core keeps under a name."""
    if name not in b.special_registers:
        b.special_registers[name] = b.array(words)
    return b.special_registers[name]


@lowers(special.special_register)
def _special_register(b: Builder, name: str, words: int = 1) -> Object:
    members = {"dtype": asc.int64, "address": special_register(b, name, words), "length": words}
    return Object(asc.Array, members)


@lowers(asc.ascend_is_aic)
def _is_aic(b: Builder) -> bool:
    b.ask_for_cube()
    return b.on_cube


@lowers(special.has_cube_core)
def _has_cube_core(b: Builder) -> bool:
    b.ask_for_cube()
    return bool(b.mix.cubes)


@lowers(asc.get_task_ratio)
def _task_ratio(b: Builder) -> int:
    return 1 if b.on_cube else b.mix.vectors


@lowers(asc.get_sub_block_idx)
def _sub_block(b: Builder) -> Number:
    if _task_ratio(b) == 1:
        return 0
    return Scalar(b.unseen(Code.AND, Scalar(BLOCK_INDEX, DType.INT32), 1).register, DType.INT32)


lowers(asc.ascend_is_aiv)(lambda b: not _is_aic(b))
lowers(special.is_cube_core)(lambda b: b.on_cube)


def _dequant_word(b: Builder, scale: Number, offset: Number, sign_mode: Number) -> Number:
    word = convert(b, to_bits(b, scale, DType.FLOAT32), DType.INT64)
    for field, bit in ((binary(b, ast.BitAnd, offset, 0x1FF), 37), (truth(b, sign_mode), 46)):
        word = binary(b, ast.BitOr, word, binary(b, ast.LShift, convert(b, field, DType.INT64), bit))
    return word


@lowers(asc.set_deq_scale)
def _set_deq_scale(b: Builder, vdeq: Any = None, vdeq_info: Any = None, **one: Number) -> None:
    if len(one) == 1:
        issue(b, Op.SET_DEQ_SCALE, dtype=DType.FLOAT16, value=to_bits(b, one["scale"], DType.FLOAT16))
        return
    if vdeq:
        columns = members_of(b, vdeq_info).values()
        if dtype_of(b, vdeq).size != 8 or {len(each) for each in columns} != {_DEQUANT_SCALES}:
            raise Refusal(
                tr("set_deq_scale takes a uint64 tensor, and 16 each of scales, offsets and signs.")
            )
        for lane, fields in enumerate(zip(*columns, strict=True)):
            set_value(b, vdeq, _dequant_word(b, *fields), lane)
        flag, _ = issue(b, Op.FETCH_EVENT, mode=asc.HardEvent.S_V)
        for op in Op.SET_FLAG, Op.WAIT_FLAG:
            issue(b, op, mode=asc.HardEvent.S_V, count=flag)
    word = b.read(vdeq, "address") if vdeq else _dequant_word(b, **one)
    store_element(b, _special_register(b, "dequant"), 0, word)


@lowers(asc.cast_deq)
def _cast_deq(b: Builder, is_vec_deq: Any, half_block: Any, **arguments: Any) -> None:
    if isinstance(is_vec_deq, Scalar) or isinstance(half_block, Scalar):
        raise Refusal(tr("is_vec_deq and half_block are compile-time constants."))
    if dtype_of(b, arguments["src"]) is DType.INT32:
        lower_instruction(b, Instruction(Op.CAST, asc.cast_deq), arguments)
        return
    word = load_element(b, _special_register(b, "dequant"), 0)
    options = Option.UPPER_HALF * bool(half_block) | Option.SCALAR_IN_UB * bool(is_vec_deq)
    fields: dict[str, Any] = {"options": options, "src1" if is_vec_deq else "value": word}
    lower_instruction(b, Instruction(Op.CAST_DEQUANT, asc.cast_deq, **fields), arguments)


def _ones(b: Builder, word: Number) -> Scalar:
    """How many bits are set. The chip has an instruction for it, so only the last step costs."""
    for shift, every_other in ((1, (1 << 64) // 3), (2, (1 << 64) // 5), (4, (1 << 64) // 17)):
        upper = b.unseen(Code.SHIFT_RIGHT_UNSIGNED, word, shift)
        word = b.unseen(
            Code.ADD, b.unseen(Code.AND, word, every_other), b.unseen(Code.AND, upper, every_other)
        )
    return b.compute(DType.INT64, Code.SHIFT_RIGHT_UNSIGNED, b.unseen(Code.MUL, word, (1 << 64) // 255), 56)


def _with_ones_for(b: Builder, value_in: Number, count_value: Number) -> Scalar:
    if isinstance(count_value, Scalar) or count_value not in (0, 1):
        raise Refusal(tr("count_value is the constant 0 or 1."))
    return b.unseen(Code.XOR, convert(b, value_in, DType.UINT64), count_value - 1)


@lowers(asc.scalar_get_count_of_value)
def _count_of_value(b: Builder, value_in: Number, count_value: Number) -> Number:
    return _ones(b, _with_ones_for(b, value_in, count_value))


@lowers(asc.scalar_get_sff_value)
def _first_of_value(b: Builder, value_in: Number, count_value: Number) -> Number:
    word = _with_ones_for(b, value_in, count_value)
    below = b.unseen(Code.SUB, b.unseen(Code.AND, word, b.unseen(Code.SUB, 0, word)), 1)
    return b.unseen(Code.SELECT, word, _ones(b, below), -1)


@lowers(asc.scalar_count_leading_zero)
def _leading_zeros(b: Builder, value_in: Number) -> Number:
    word = convert(b, value_in, DType.UINT64)
    for shift in 1, 2, 4, 8, 16, 32:
        word = b.unseen(Code.OR, word, b.unseen(Code.SHIFT_RIGHT_UNSIGNED, word, shift))
    return _ones(b, b.unseen(Code.XOR, word, -1))


@lowers(asc.count_bits_cnt_same_as_sign_bit)
def _like_the_sign(b: Builder, value_in: Number) -> Number:
    value = convert(b, value_in, DType.INT64)
    unlike = b.unseen(Code.XOR, value, b.unseen(Code.SHIFT_RIGHT, value, 63))
    return b.unseen(Code.SELECT, unlike, b.unseen(Code.SUB, _leading_zeros(b, unlike), 1), -1)
