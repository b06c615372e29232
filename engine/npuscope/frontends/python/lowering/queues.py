"""The pipe object, queues and buffers."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.frontends.python.arithmetic import binary, compare
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.lowering.calls import UNTRACKED, issue
from npuscope.frontends.python.lowering.cube import reset_load_registers
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.l0_flags import give_back_l0_flags, take_l0_flags
from npuscope.frontends.python.lowering.tensors import bytes_of, local_tensor, memory_at, position_of
from npuscope.frontends.python.values import Number, Object, Refusal, Unset
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.isa import Op, Position
from npuscope.support.translation import tr

_GM, _IN, _OUT = asc.TPosition.GM, asc.TPosition.VECIN, asc.TPosition.VECOUT
_EVENTS: dict[Any, int] = {
    (None, None): 0,
    (_GM, _IN): asc.HardEvent.MTE2_V,
    (_OUT, _GM): asc.HardEvent.V_MTE3,
    (_IN, _OUT): asc.HardEvent.MTE2_MTE3,
}


_BOUND_PIPES = {
    (Memory.GM, Memory.L0A): (Pipe.MTE2, Pipe.CUBE),
    (Memory.GM, Memory.L0B): (Pipe.MTE2, Pipe.CUBE),
    (Memory.UB, Memory.L1): (Pipe.MTE3, Pipe.MTE1),
    (Memory.L0C, Memory.L1): (Pipe.CUBE, Pipe.FIX),
}
"""The routes of a TQueBind whose pipes are not those of its buffers' position."""


def _queue(b: Builder, kind: type, mode: Position, pos: asc.TPosition, depth: Number) -> Object:
    members = {"name": b.variable, "handle": 0, "mode": mode, "position": pos, "depth": depth}
    return Object(kind, members | {"producer": 0, "consumer": 0})


def queue_fields(b: Builder, queue: Object) -> dict[str, Any]:
    names = {"repeats": "depth", "left_pad": "producer", "right_pad": "consumer"}
    return {field: b.read(queue, member) for field, member in names.items()}


@lowers(asc.TQue)
def _tque(b: Builder, pos: asc.TPosition, depth: Number) -> Object:
    return _queue(b, asc.TQue, position_of(b, pos), pos, depth)


@lowers(asc.TQueBind)
def _tque_bind(b: Builder, src: asc.TPosition, dst: asc.TPosition, depth: Number, mask: Number) -> Object:
    """The bits of `mask` concern only Huawei's Matmul library and older chips."""
    ends = source, target = memory_at(src), memory_at(dst)
    pos = src if target is Memory.GM or source is target else dst
    mode = position_of(b, pos)
    if memory_at(pos) is Memory.UB:
        mode = Position.VECIN if src is _GM else Position.VECOUT if dst is _GM else Position.VECIN_VECOUT
    queue = _queue(b, asc.TQueBind, mode, pos, depth)
    if ends in _BOUND_PIPES:
        queue.members["producer"], queue.members["consumer"] = (pipe + 1 for pipe in _BOUND_PIPES[ends])
    return queue


@lowers(asc.TBuf)
def _tbuf(b: Builder, pos: asc.TPosition) -> Object:
    return Object(
        asc.TBuf,
        {
            "name": b.variable,
            "mode": position_of(b, pos),
            "position": pos,
            "address": 0,
            "size": Unset.PENDING,
        },
    )


@lowers(asc.TPipe)
def _tpipe(b: Builder) -> Object:
    """pyasc makes one TPipe at the kernel's start, however often the source asks for one."""
    take_l0_flags(b)
    return Object(asc.TPipe)


@lowers(asc.TPipe.init_buffer)
def _init_buffer(
    b: Builder, self: Object, que: Any = None, buf: Any = None, num: Any = None, len: Any = None
) -> None:
    name, mode = b.read(que or buf, "name"), b.read(que or buf, "mode")
    if que:
        handle, _ = issue(b, Op.INIT_QUEUE, name, mode=mode, count=num, length=len, **queue_fields(b, que))
        b.write(que, handle=handle)
    else:
        address, size = issue(b, Op.INIT_BUFFER, name, mode=mode, length=num if len is None else len)
        b.write(buf, address=address, size=size)


@lowers(asc.TBuf.get, asc.TBuf.get_with_offset, asc.TBuf.alloc_tensor)
def _get(
    b: Builder, self: Object, dtype: asc.DataType, len: Any = None, size: Any = None, buf_offset: Number = 0
) -> Object:
    elements, whole = size if len is None else len, b.read(self, "size")
    if whole is Unset.PENDING:
        raise Refusal(tr("This TBuf has no memory yet. Call init_buffer on it first."))
    address = binary(b, ast.Add, b.read(self, "address"), buf_offset)
    length = whole if elements is None else bytes_of(b, elements, dtype.element)
    return local_tensor(dtype, address, length, b.read(self, "position"))


def _on_queue(
    b: Builder, op: Op, queue: Object, source: Any = None, target: Any = None, **fields: Any
) -> Any:
    if b.read(queue, "handle") == 0:
        raise Refusal(tr("This queue has no buffers yet. Call init_buffer on it first."))
    if (source, target) not in _EVENTS:
        raise Refusal(
            tr("The positions of enque and deque are (GM, VECIN), (VECOUT, GM) or (VECIN, VECOUT).")
        )
    return issue(
        b, op, b.read(queue, "name"), src0=b.read(queue, "handle"), mode=_EVENTS[source, target], **fields
    )


def _take(b: Builder, op: Op, queue: Object, dtype: Any, tensor: Any, *positions: Any) -> Object | None:
    """A buffer of the queue as a new tensor of `dtype`, or else in `tensor`."""
    address, size = _on_queue(b, op, queue, *positions)
    if tensor is None:
        return local_tensor(dtype, address, size, b.read(queue, "position"))
    b.write(tensor, address=address, size=size, position=b.read(queue, "position"), tracker=UNTRACKED)
    return None


@lowers(asc.TQueBind.alloc_tensor)
def _alloc_tensor(b: Builder, self: Object, dtype: Any = None, tensor: Any = None) -> Object | None:
    return _take(b, Op.ALLOC_TENSOR, self, dtype, tensor)


@lowers(asc.TQueBind.deque)
def _deque(
    b: Builder, self: Object, dtype: Any = None, tensor: Any = None, **positions: Any
) -> Object | None:
    if tensor is None:
        return _take(b, Op.DEQUE, self, dtype, None, *positions.values())
    _on_queue(b, Op.DEQUE, self, dst=b.read(tensor, "address"), count=1)
    return None


@lowers(asc.TQueBind.enque)
def _enque(b: Builder, self: Object, tensor: Object, src_user_pos: Any, dst_user_pos: Any) -> None:
    _on_queue(b, Op.ENQUE, self, src_user_pos, dst_user_pos, dst=b.read(tensor, "address"))


@lowers(asc.TQueBind.free_tensor)
def _free_tensor(b: Builder, self: Object, tensor: Object) -> None:
    _on_queue(b, Op.FREE_TENSOR, self, dst=b.read(tensor, "address"))


@lowers(asc.TQueBind.get_tensor_count_in_que)
def _queued(b: Builder, self: Object) -> Number:
    return _on_queue(b, Op.COUNT_QUEUED, self)[0]


@lowers(asc.TPipe.release_event_id)
def _release_event(b: Builder, self: Object, id: Number, event: asc.HardEvent) -> None:
    issue(b, Op.RELEASE_EVENT, mode=event, count=id)


@lowers(asc.TPipe.reset)
def _reset(b: Builder, self: Object) -> None:
    issue(b, Op.RESET_PIPE)
    reset_load_registers(b)


@lowers(asc.TPipe.init)
def _init(b: Builder, self: Object) -> None:
    _reset(b, self)
    take_l0_flags(b, ids_are_free=True)


@lowers(asc.TPipe.destroy)
def _destroy(b: Builder, self: Object) -> None:
    give_back_l0_flags(b)
    issue(b, Op.DESTROY_PIPE)


lowers(asc.get_tpipe_ptr)(lambda b: Object(asc.TPipe))
lowers(asc.TQueBind.has_tensor_in_que)(lambda b, self: compare(b, ast.Gt, _queued(b, self), 0))
lowers(asc.TQueBind.vacant_in_que)(
    lambda b, self: compare(b, ast.Lt, _queued(b, self), b.read(self, "depth"))
)
lowers(asc.TQueBind.has_idle_buffer)(
    lambda b, self: compare(b, ast.Gt, _on_queue(b, Op.COUNT_IDLE, self)[0], 0)
)
lowers(asc.TPipe.fetch_event_id)(lambda b, self, event: issue(b, Op.FETCH_EVENT, mode=event)[0])
lowers(asc.TPipe.alloc_event_id)(lambda b, self, event: issue(b, Op.ALLOC_EVENT, mode=event)[0])
lowers(asc.TQueBind.free_all_event)(lambda b, self: _on_queue(b, Op.FREE_EVENTS, self) and None)
# It does nothing on the chip either.
lowers(asc.TBuf.free_tensor)(lambda b, self, tensor: None)
