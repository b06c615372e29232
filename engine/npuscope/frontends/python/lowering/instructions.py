"""Turns the arguments of an `Instruction` into the fields of its call record, by their names."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import binary, choose, to_bits, truth
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.lowering.calls import hand_over, issue
from npuscope.frontends.python.lowering.scratch import scratch_fields
from npuscope.frontends.python.values import Object, Refusal, Scalar, Unset, is_a, is_integer
from npuscope.language import reg
from npuscope.language.intrinsic import Instruction
from npuscope.machine.architecture import Pipe
from npuscope.machine.call import NO_MASK, Option, Span
from npuscope.machine.decode.compound import CONVERSIONS
from npuscope.machine.isa import Family, Op, SelectMode
from npuscope.support.translation import tr

_SPELLINGS = {
    "dst": "dst",
    "src0": "src src0",
    "src1": "src1 src_offset shared_tmp_buffer src1_pattern unaligned offset indices",
    "src2": "sel_mask",
    "address": "pointer",
    "value": "scalar src1_scalar first_value enabled elements",
    "mode": "round_mode cmp_mode mode sel_mode order event pipe part built_in_pattern mode_id",
    "count": "count event_id layout flag_id",
    "length": "src_base length1",
    "repeats": "repeat repeat_time repeat_times",
    "mask_low": "mask_low length",
    "mask_high": "mask_high",
    "dst_block": "dst_blk_stride dst_block_stride dst_stride",
    "src0_block": "src_blk_stride src0_blk_stride src0_block_stride src_stride",
    "src1_block": "src1_blk_stride",
    "dst_repeat": "dst_rep_stride dst_repeat_stride dst_repeat_size",
    "src0_repeat": "src_rep_stride src0_rep_stride src0_repeat_stride src_repeat_size",
    "src1_repeat": "src1_rep_stride src1_repeat_stride",
}
FIELD_OF = {name: field for field, names in _SPELLINGS.items() for name in names.split()}
"""The field that a parameter, or a member of a parameter struct, fills."""

_OPTION_OF = {
    "keep_subnormals": Option.KEEP_SUBNORMALS,
    "round_en": Option.ROUND,
    "cal_index": Option.WITH_INDEX,
    "reduce_mode": Option.REDUCE_MODE,
    "merge": Option.MERGE,
    "is_reuse_source": Option.REUSE_SOURCE,
}
_NO_FIELD = ("dtype", "gather_mask_mode", "temp_buffer")
"""The first and the last are read apart, and `gather_mask_mode` has one value."""
_ONLY_FOR = {
    "keep_subnormals": (Op.EXP, Op.LN, Op.SQRT, Op.RSQRT, Op.DIV, Op.RECIPROCAL),
    "round_en": (Op.SHIFT_RIGHT,),
    "cal_index": (Op.REDUCE_MAX, Op.REDUCE_MIN),
}
"""Switches of a signature that several calls share."""
_TWO_TYPES = (Op.CAST, Op.AXPY, Op.MUL_ADD_DST, *CONVERSIONS)
_TYPED_APART = (
    "sel_mask",
    "src_offset",
    "shared_tmp_buffer",
    "src1_pattern",
    "temp_buffer",
    "offset",
    "indices",
)
_VALUE_TYPE = {
    Op.SET_SATURATION: DType.BOOL,
    Op.STORE_UNALIGNED: DType.INT64,
}


def dtype_of(b: Builder, tensor: Object) -> DType:
    dtype = b.read(tensor, "dtype")
    if dtype is Unset.PENDING:
        raise Refusal(tr("This GlobalTensor points nowhere yet. Call set_global_buffer on it first."))
    return dtype.element


def same_dtype(b: Builder, title: str, tensors: dict[str, Object]) -> DType:
    dtypes = {name: dtype_of(b, tensor) for name, tensor in tensors.items()}
    if len(set(dtypes.values())) > 1:
        listed = ", ".join(tr("{name} is {dtype}", name=name, dtype=dtype) for name, dtype in dtypes.items())
        raise Refusal(
            tr(
                "{title} needs one dtype, but {listed}. Use asc.cast or reinterpret_cast.",
                title=title,
                listed=listed,
            )
        )
    return next(iter(dtypes.values()), DType.BOOL)


def with_option(b: Builder, options: Any, option: Option, enabled: Any) -> Any:
    return binary(b, ast.BitOr, options, choose(b, truth(b, enabled), int(option), 0))


def members_of(b: Builder, struct: Object) -> dict[str, Any]:
    return {name: b.read(struct, name) for name in struct.members}


def lower_instruction(b: Builder, instruction: Instruction, arguments: dict[str, Any]) -> Any:
    op = instruction.op
    if op is Op.CLEAN_CACHE:
        return _clean_cache(b, **arguments)
    _spell_out(b, arguments)
    _refuse_what_the_chip_lacks(b, op, arguments)
    fields: dict[str, Any] = {"options": 0, **instruction.fixed_fields, **_dtypes(b, op, arguments)}
    if "temp_buffer" in arguments:
        fields |= scratch_fields(b, arguments["temp_buffer"], arguments.pop("spoilt_bytes", None))
    fields |= _through_compare_mask(op, arguments)
    _rename_ambiguous(op, arguments)
    if any(is_a(each, reg.RegTensor) or is_a(each, reg.MaskReg) for each in arguments.values()):
        fields["src2"] = NO_MASK
        if op.family is not Family.REGISTER:
            fields["span"] = Span.PREDICATE
    for name, value in arguments.items():
        fields |= _fields_of(b, op, name, value, fields)
    hand_over(b, Pipe.VECTOR, *dict.fromkeys(each for each in arguments.values() if isinstance(each, Object)))
    result, _ = issue(b, op, **fields)
    return Scalar(result.register, DType.UINT64) if op in (Op.GATHER_MASK, Op.GET_GATHERED) else None


def _clean_cache(b: Builder, entire_type: asc.CacheLine, dst: Object, dcci_dst: asc.DcciDst | None) -> None:
    if dcci_dst in (asc.DcciDst.CACHELINE_UB, asc.DcciDst.CACHELINE_ATOMIC):
        raise Refusal(
            tr("{dcci_dst} is not supported. Use CACHELINE_OUT or CACHELINE_ALL.", dcci_dst=dcci_dst.name)
        )
    issue(b, Op.CLEAN_CACHE, dtype=dtype_of(b, dst), mode=entire_type, address=b.read(dst, "address"))


def _refuse_what_the_chip_lacks(b: Builder, op: Op, arguments: dict[str, Any]) -> None:
    for name, ops in _ONLY_FOR.items():
        if op not in ops and arguments.get(name):
            raise Refusal(tr("{op} has no {name}. Leave it out.", op=op.label, name=name))
    if op is Op.GATHER_MASK and arguments["src1_pattern"] == 0:
        raise Refusal(tr("GatherMask has the built-in patterns 1 to 7, not 0."))
    if op is Op.COPY and arguments.get("merge", True) is not True:
        raise Refusal(tr("A copy between registers always merges. For zeros, use reg.select."))
    if op is Op.CAST and arguments.get("layout"):
        narrow, wide = sorted(dtype_of(b, arguments[name]).size for name in ("dst", "src"))
        if narrow < wide <= arguments["layout"] * narrow:
            raise Refusal(tr("Between these two widths a cast has only RegLayout.ZERO and ONE."))
        if arguments["merge"]:
            raise Refusal(tr("A cast merges only with RegLayout.ZERO."))


def _spell_out(b: Builder, arguments: dict[str, Any]) -> None:
    """Give a library function its default count, and put a struct's members in the struct's place."""
    if arguments.get("count", 0) is None:
        source = arguments.get("src") or arguments["src0"]
        arguments["count"] = binary(b, ast.FloorDiv, b.read(source, "size"), dtype_of(b, source).size)
    if "merge" in arguments and arguments["mask"] is None:
        del arguments["merge"]
    for name in "repeat_params", "params":
        if name in arguments:
            arguments |= members_of(b, arguments.pop(name))


def _through_compare_mask(op: Op, arguments: dict[str, Any]) -> dict[str, Any]:
    """The fields of a Compare or a Select for which that register stands in for an operand."""
    if op is Op.COMPARE and "dst" not in arguments:
        return {"options": int(Option.CMP_MASK), "repeats": 1}
    if op is not Op.SELECT or "mask" in arguments or "repeat_times" not in arguments:
        return {}
    mode = arguments.pop("sel_mode", None)
    if mode is SelectMode.VSEL_TENSOR_SCALAR_MODE:
        raise Refusal(tr("select takes a number as src1 with VSEL_TENSOR_SCALAR_MODE, and only with it."))
    mode = SelectMode.VSEL_TENSOR_SCALAR_MODE if mode is None else mode
    return {"options": Option.CMP_MASK | Option.KEEP_MASK, "span": Span.LANES, "mode": mode}


def _rename_ambiguous(op: Op, arguments: dict[str, Any]) -> None:
    """Some calls have parameters whose name alone does not say which field they fill."""
    if "sel_mode" in arguments:
        is_scalar = not isinstance(arguments["src1"], Object)
        if is_scalar != (arguments["sel_mode"] is SelectMode.VSEL_TENSOR_SCALAR_MODE):
            raise Refusal(tr("select takes a number as src1 with VSEL_TENSOR_SCALAR_MODE, and only with it."))
        if is_scalar:
            arguments["scalar"] = arguments.pop("src1")
        arguments.pop("is_set_mask", None)  # Huawei's Select sets the mask whatever this says.
    if op in (Op.CROSS_SET, Op.CROSS_WAIT):
        arguments["repeat"] = arguments.pop("pipe")
    if op is Op.GATHER_MASK:
        arguments["count"] = arguments.pop("mask")
        if not isinstance(arguments["src1_pattern"], Object):
            arguments["built_in_pattern"] = arguments.pop("src1_pattern")


def _fields_of(b: Builder, op: Op, name: str, value: Any, fields: dict[str, Any]) -> dict[str, Any]:
    """What one argument adds to `fields`."""
    if name == "mask":
        # The 950's Compare reads its number of lanes even where the mask register is kept.
        is_kept = op is Op.COMPARE and is_integer(value) and "dst" in fields
        return _mask(b, value) | ({"count": value} if is_kept else {})
    if name == "mask_high":
        return {"span": Span.BITS, "mask_high": value}
    if name == "is_set_mask":
        keeps_mask = choose(b, truth(b, value), 0, 1)
        return {"options": with_option(b, fields["options"], Option.KEEP_MASK, keeps_mask)}
    if name in _OPTION_OF:
        return {"options": with_option(b, fields["options"], _OPTION_OF[name], value)}
    if name in _NO_FIELD:
        return {}
    field = FIELD_OF[name]
    if field == "value":
        return {field: to_bits(b, value, _VALUE_TYPE.get(op, fields.get("src_dtype", fields["dtype"])))}
    return {field: b.read(value, "address") if isinstance(value, Object) else value}


def _dtypes(b: Builder, op: Op, arguments: dict[str, Any]) -> dict[str, DType]:
    if isinstance(arguments.get("dtype"), asc.DataType):
        return {"dtype": arguments["dtype"].element}
    operands = {
        name: value
        for name, value in arguments.items()
        if isinstance(value, Object) and "dtype" in value.members and name not in _TYPED_APART
    }
    if op.family is Family.COMPARE:
        operands.pop("dst", None)
    if op in _TWO_TYPES:
        return {"dtype": dtype_of(b, operands.pop("dst")), "src_dtype": same_dtype(b, op.label, operands)}
    if op is Op.LOAD_UNPACKED:
        return {"dtype": dtype_of(b, operands["pointer"])}
    if op is Op.STORE_SCATTERED:
        dtype = same_dtype(b, "scatter", {"dst": operands["pointer"], "src": operands["src"]})
        return {"dtype": DType.UINT16 if dtype.size == 1 else dtype, "src_dtype": dtype}
    if op is Op.STORE_PACKED:
        return {"dtype": DType.parse(f"uint{min(64, 16 * dtype_of(b, operands['pointer']).size)}")}
    if "pointer" in operands and len(operands) > 1:
        del operands["pointer"]
    return {"dtype": same_dtype(b, op.label, operands)}


def _mask(b: Builder, mask: Any) -> dict[str, Any]:
    if mask is None or isinstance(mask, Object):
        return {"src2": b.read(mask, "address") if mask else NO_MASK}
    if not isinstance(mask, tuple):
        return {"span": Span.LANES, "mask_low": mask}
    if len(mask) not in (1, 2):
        raise Refusal(tr("A bitwise mask is a list of two 64-bit words, not of {count}.", count=len(mask)))
    return {"span": Span.BITS, "mask_low": mask[0], "mask_high": mask[1] if len(mask) == 2 else 0}
