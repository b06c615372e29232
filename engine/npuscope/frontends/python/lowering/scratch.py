"""The scratch of a library call: the tensor that it is given, or else the UB that no buffer has taken."""

import ast
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import choose, compare
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.values import Number, Object, Scalar
from npuscope.machine.architecture import MEMORY_AT, Memory
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, Op


def _top(b: Builder) -> Scalar:
    return b.unseen(Code.LOAD, 0, b.ub_top, 1)


def follow_allocation(b: Builder, op: Op, fields: dict[str, Any]) -> None:
    """Keep track of where the free UB starts."""
    if op in (Op.INIT_QUEUE, Op.INIT_BUFFER, Op.INIT_POOL) and fields.get("options") is not Option.PLACED:
        if MEMORY_AT.get(fields["mode"], Memory.UB) is not Memory.UB:
            return
        each = b.unseen(Code.AND, b.unseen(Code.ADD, fields["length"], BLOCK - 1), -BLOCK)
        taken = b.unseen(Code.MUL, each, fields["count"] if op is Op.INIT_QUEUE else 1)
        b.emit(Code.STORE, b.unseen(Code.ADD, _top(b), taken).register, 0, b.ub_top, 1)
    elif op in (Op.RESET_PIPE, Op.DESTROY_PIPE):
        b.emit(Code.STORE, b.constant(0), 0, b.ub_top, 1)
    elif op is Op.DECLARE_TENSOR and fields.get("options", 0) & Option.ALLOCATE:
        # pyasc may place a LocalTensorAuto before we reach it, so no part of UB is certainly free.
        b.contents[b.free_ub_bytes] = 0


def scratch_fields(b: Builder, tensor: Object | None, written: Number | None) -> dict[str, Any]:
    """`written` bounds the bytes that a call made of basic instructions leaves spoilt."""
    room = b.read(tensor, "size") if tensor else Scalar(b.free_ub_bytes, DType.INT64)
    if written is not None:
        room = choose(b, compare(b, ast.Lt, written, room), written, room)
    if tensor:
        return {"options": int(Option.SCRATCH), "src2": b.read(tensor, "address"), "dst_gap": room}
    return {"options": Option.SCRATCH | Option.FREE_UB, "src2": _top(b), "dst_gap": room}
