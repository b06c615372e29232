"""Copies, whose operation depends on which side is GM, and the transpose that takes lists of addresses."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import binary, to_bits, type_of
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.lowering.calls import bypass_option, hand_over, issue
from npuscope.frontends.python.lowering.cube import copy_to_nz
from npuscope.frontends.python.lowering.dispatch import Handover, lowers
from npuscope.frontends.python.lowering.fixpipe import copy_from_l0c
from npuscope.frontends.python.lowering.instructions import FIELD_OF, members_of, same_dtype, with_option
from npuscope.frontends.python.lowering.tensors import dtype_of, get_value, memory_at
from npuscope.frontends.python.values import Number, Object, Refusal, is_a
from npuscope.frontends.words import tr_later
from npuscope.language.slices import copy_slices
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import Option, Span
from npuscope.machine.isa import Op
from npuscope.support.translation import tr

_BLOCKS_A_TRANSPOSE = 16


def _bursts(b: Builder, params: Object) -> dict[str, Any]:
    members = members_of(b, params)
    return {
        "span": Span.WIDE_BURSTS if is_a(params, asc.DataCopyExtParams) else Span.BURSTS,
        "bursts": members["block_count"],
        "length": members["block_len"],
        "src_gap": members["src_stride"],
        "dst_gap": members["dst_stride"],
    }


def _copy(b: Builder, dst: Object, src: Object, padded: bool, options: Any = 0, **fields: Any) -> None:
    loads, stores = is_a(src, asc.GlobalTensor), is_a(dst, asc.GlobalTensor)
    if loads and stores:
        raise Refusal(tr("A copy cannot go from GM to GM. Load into a LocalTensor, then store it."))
    if loads:
        op, pipe, ends = Op.LOAD_PAD if padded else Op.LOAD, Pipe.MTE2, {"dst": dst, "address": src}
    elif stores:
        op, pipe, ends = Op.STORE_PAD if padded else Op.STORE, Pipe.MTE3, {"address": dst, "src0": src}
    else:
        op, pipe, ends = Op.MOVE, Pipe.VECTOR, {"dst": dst, "src0": src}
    if "address" in ends:
        access = asc.CacheRwMode.READ if loads else asc.CacheRwMode.WRITE
        options = binary(b, ast.BitOr, options, bypass_option(b, ends["address"], access))
    if op is Op.MOVE and b.read(dst, "position") is asc.TPosition.C2:
        dtype, fields["src_dtype"] = dtype_of(b, dst), dtype_of(b, src)
    else:
        dtype = same_dtype(b, op.label, {"dst": dst, "src": src})
    hand_over(b, pipe, dst, src)
    addresses = {field: b.read(tensor, "address") for field, tensor in ends.items()}
    issue(b, op, dtype=dtype, options=options, **fields, **addresses)


@lowers(asc.data_copy)
def _data_copy(
    b: Builder,
    dst: Object,
    src: Object,
    count: Number = 0,
    repeat_params: Any = None,
    intri_params: Any = None,
    **sliced: Any,
) -> Handover | None:
    if is_a(intri_params, asc.Nd2NzParams):
        if not is_a(src, asc.GlobalTensor) or memory_at(b.read(dst, "position")) is Memory.UB:
            raise Refusal(
                tr(
                    "With Nd2NzParams, data_copy goes from GM to L1. In UB, copy each column of fractals "
                    "with asc.DataCopyParams."
                )
            )
        copy_to_nz(b, dst, src, intri_params)
        return None
    if intri_params:
        copy_from_l0c(b, dst, src, intri_params)
        return None
    if not sliced:
        _copy(b, dst, src, False, **_bursts(b, repeat_params) if repeat_params else {"count": count})
        return None
    targets, sources, rank = sliced.values()
    loads = is_a(src, asc.GlobalTensor)
    if loads == is_a(dst, asc.GlobalTensor):
        raise Refusal(tr("A copy of slices goes from GM to the UB, or back."))
    if not isinstance(rank, int) or not 1 <= rank <= min(len(targets), len(sources)):
        raise Refusal(tr("dim_value is a constant, from 1 to the length of the lists of slices."))
    return Handover(copy_slices, [dst, src, targets, sources, rank, loads])


@lowers(asc.data_copy_pad)
def _data_copy_pad(
    b: Builder, dst: Object, src: Object, data_copy_params: Object, padding_mode: Any, pad_params: Any = None
) -> None:
    fields = _bursts(b, data_copy_params)
    options = with_option(b, 0, Option.COMPACT, padding_mode)
    if pad_params:
        pad = members_of(b, pad_params)
        options = with_option(b, options, Option.PAD, pad["is_pad"])
        dtype = dtype_of(b, dst) if "dtype" in pad else dtype_of(b, dst).unsigned
        fields |= {"left_pad": pad["left_padding"], "right_pad": pad["right_padding"]}
        fields["value"] = to_bits(b, pad["padding_value"], dtype)
    _copy(b, dst, src, True, options, **fields)


@lowers(asc.set_pad_value)
def _set_pad_value(b: Builder, padding_value: Number, pos: asc.TPosition) -> None:
    dtype = DType.INT32 if isinstance(padding_value, int) else type_of(padding_value)
    issue(b, Op.SET_PAD_VALUE, dtype=dtype, value=to_bits(b, padding_value, dtype))


@lowers(asc.trans_data_to_5hd)
def _trans_data_to_5hd(
    b: Builder, params: Object, dst_list: Any = (), src_list: Any = (), dst: Any = None, src: Any = None
) -> None:
    """Bare addresses carry no type; pyasc takes them as 16-bit."""
    if dst:
        if same_dtype(b, Op.TRANS_DATA_TO_5HD.label, {"dst": dst, "src": src}) is not DType.UINT64:
            raise Refusal(tr("trans_data_to_5hd takes lists of tensors, or two uint64 tensors of addresses."))
        dst_list, src_list = ([get_value(b, x, i) for i in range(_BLOCKS_A_TRANSPOSE)] for x in (dst, src))
    if not len(dst_list) == len(src_list) == _BLOCKS_A_TRANSPOSE:
        raise Refusal(
            tr(
                "trans_data_to_5hd takes two lists of {count} blocks.",
                count=_BLOCKS_A_TRANSPOSE,
            )
        )
    blocks = [*dst_list, *src_list]
    tensors = {
        tr_later("block {index}", index=index): each
        for index, each in enumerate(blocks)
        if isinstance(each, Object)
    }
    dtype = same_dtype(b, Op.TRANS_DATA_TO_5HD.label, tensors) if tensors else DType.FLOAT16
    hand_over(b, Pipe.VECTOR, *tensors.values())
    addresses = [b.read(each, "address") if isinstance(each, Object) else each for each in blocks]
    for index, address in enumerate(addresses):
        issue(b, Op.SET_ADDRESS, count=index, address=address)
    fields = {FIELD_OF[name]: value for name, value in members_of(b, params).items() if name in FIELD_OF}
    issue(b, Op.TRANS_DATA_TO_5HD, dtype=dtype, **fields)
