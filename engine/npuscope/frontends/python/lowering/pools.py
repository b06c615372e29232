"""TBufPool. A pool has its `start`, its `end`, the `top` of what it has handed out, and a `number`."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import binary, convert
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.calls import issue, only_if
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.queues import queue_fields
from npuscope.frontends.python.lowering.special import is_on_950
from npuscope.frontends.python.lowering.tensors import position_of
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar, Unset
from npuscope.frontends.words import tr_later
from npuscope.machine.architecture import Pipe
from npuscope.machine.call import Option
from npuscope.machine.isa import BLOCK, MAX_BUFFERS, Op, Position
from npuscope.support.translation import tr

_FORGETS, _RESETS = 1, 2


def _whole_blocks(b: Builder, length: Number) -> Number:
    return binary(b, ast.BitAnd, binary(b, ast.Add, convert(b, length, DType.INT64), BLOCK - 1), -BLOCK)


def _end_of(b: Builder, pool: Object) -> Number:
    if (end := b.read(pool, "end")) is Unset.PENDING:
        raise Refusal(tr("This TBufPool has no memory yet. Call init_buf_pool on it first."))
    return end


def _require_room(b: Builder, pool: Object, up_to: Number) -> None:
    with only_if(b, Scalar(b.unseen(Code.LESS, _end_of(b, pool), up_to).register, DType.BOOL)):
        b.emit(Code.TRAP, message=tr_later("More is requested of this TBufPool than it has."))


def _take(b: Builder, pool: Object, length: Number) -> Number:
    start: Number = b.read(pool, "top")
    _require_room(b, pool, top := binary(b, ast.Add, start, length))
    b.write(pool, top=top)
    return start


@lowers(asc.TBufPool)
def _pool(b: Builder, pos: Any, buf_id_size: Number) -> Object:
    # The register says whether the pool has been reset since its last buffer, and its number names the pool.
    members = {"number": b.array(1), "start": 0, "top": 0, "end": Unset.PENDING}
    return Object(asc.TBufPool, members | {"mode": position_of(b, pos) if pos else Position.VECCALC})


@lowers(asc.TPipe.init_buf_pool, asc.TBufPool.init_buf_pool)
def _init_buf_pool(b: Builder, self: Object, buf_pool: Object, len: Number, share_buf: Object | None) -> None:
    length = _whole_blocks(b, len)
    if share_buf:
        start, end = b.read(share_buf, "start"), _end_of(b, share_buf)
        _require_room(b, share_buf, binary(b, ast.Add, start, length))
    else:
        if self.kind is asc.TPipe:
            start = binary(
                b,
                ast.BitAnd,
                issue(b, Op.INIT_POOL, mode=b.read(buf_pool, "mode"), length=len)[0],
                0xFFFFFFFF,
            )
        else:
            start = _take(b, self, length)
        end = binary(b, ast.Add, start, length)
    b.write(buf_pool, start=start, top=start, end=end)


@lowers(asc.TBufPool.init_buffer)
def _init_buffer(
    b: Builder, self: Object, que: Any = None, buf: Any = None, num: Any = None, len: Any = None
) -> None:
    number, length = b.read(self, "number"), _whole_blocks(b, num if len is None else len)
    name, mode = b.read(que or buf, "name"), b.read(que or buf, "mode")
    with only_if(b, Scalar(b.unseen(Code.LOAD, 0, number, 1).register, DType.BOOL)):
        issue(b, Op.RESET_POOL, value=number, count=_FORGETS)
    b.emit(Code.STORE, b.constant(0), 0, number, 1)
    fields = {"mode": mode, "length": length}
    if buf:
        address, size = issue(b, Op.PLACE_BUFFER, name, dst=_take(b, self, length), value=number, **fields)
        b.write(buf, address=address, size=size)
        return
    if isinstance(num, Scalar) or not 0 < num <= MAX_BUFFERS:
        raise Refusal(
            tr("A pool's queue has a constant number of buffers, from 1 to {most}.", most=MAX_BUFFERS)
        )
    handle, _ = issue(
        b, Op.INIT_QUEUE, name, count=num, options=Option.PLACED, **fields, **queue_fields(b, que)
    )
    b.write(que, handle=handle)
    for slot in range(num):
        issue(
            b,
            Op.PLACE_BUFFER,
            name,
            dst=_take(b, self, length),
            src0=handle,
            count=slot,
            value=number,
            **fields,
        )


@lowers(asc.TBufPool.reset)
def _reset(b: Builder, self: Object) -> None:
    issue(b, Op.RESET_POOL, value=b.read(self, "number"), count=_RESETS)
    with only_if(b, is_on_950(b)):
        for pipe in Pipe.MTE2, Pipe.MTE3:
            issue(b, Op.PIPE_BARRIER, mode=pipe)
    b.emit(Code.STORE, b.constant(1), 0, b.read(self, "number"), 1)
    b.write(self, top=b.read(self, "start"))
