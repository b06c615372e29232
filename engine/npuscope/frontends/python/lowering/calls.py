"""Emits call records, with the flags that tensors under `insert_sync` need before them."""

import ast
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends.python import flow
from npuscope.frontends.python.arithmetic import binary, choose, compare, truth
from npuscope.frontends.python.builder import Block, Builder, State, as_int64
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.scratch import follow_allocation
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar
from npuscope.machine.architecture import Pipe, event
from npuscope.machine.call import Option, Span
from npuscope.machine.isa import Family, Op
from npuscope.support.translation import tr

UNTRACKED = 0
"""The `tracker` of a tensor that the kernel synchronises itself."""


def issue(b: Builder, op: Op, name: str = "", **fields: Any) -> tuple[Scalar, Scalar]:
    """Emit one call, and return the registers of its result and of its result's size."""
    on_registers = op.family is Family.REGISTER or fields.get("span") == Span.PREDICATE
    if on_registers and not b.in_vector_function:
        raise Refusal(tr("A register call belongs inside `with asc.reg.vector_function():`."))
    if b.in_vector_function and not on_registers:
        raise Refusal(
            tr("A vector function holds only asc.reg calls. Move this {op} out of it.", op=op.label)
        )
    if b.in_composite:
        fields["options"] = binary(b, ast.BitOr, fields.get("options", 0), int(Option.LIBRARY))
    follow_allocation(b, op, fields)
    record = {key: value if isinstance(value, Scalar) else as_int64(value) for key, value in fields.items()}
    result = b.register(2)
    b.emit(Code.CALL, result, fields=record | {"op": int(op), "site": b.site(name)})
    return Scalar(result, DType.INT64), Scalar(result + 1, DType.INT64)


@contextmanager
def only_if(b: Builder, condition: Scalar | bool) -> Iterator[None]:
    """For a condition that is known only at run time, or that holds."""
    taken, skipped = flow.branch(b, condition)
    flow.join(b, taken)
    yield
    flow.join(b, flow.leave(b) + skipped)


def bypass_option(b: Builder, tensor: Object, access: int) -> Number:
    """The option of a copy that reads or writes this GlobalTensor."""
    uncached = binary(b, ast.BitAnd, b.read(tensor, "uncached"), int(access))
    return choose(b, truth(b, uncached), int(Option.BYPASS_L2), 0)


def hand_over(b: Builder, pipe: Pipe, *tensors: Any) -> None:
    """Make `pipe` wait for the pipe that last used each tracked tensor.

    A tracker is a register that holds that pipe's number plus one, or zero at first.
    """
    for tensor in tensors:
        is_local = isinstance(tensor, Object) and "tracker" in tensor.members
        if not is_local or (tracker := b.read(tensor, "tracker")) == UNTRACKED:
            continue
        if b.in_vector_function:
            b.function_trackers[tracker] = None
        else:
            _wait_for_last_user(b, pipe, tracker)


@contextmanager
def vector_function(b: Builder) -> Iterator[None]:
    """Flags cannot be inside a vector function, so those for the tensors that it uses go before it."""
    flags: Block = []
    b.code.append(flags)
    issue(b, Op.BEGIN_FUNCTION)
    registers, first_inside = b.vector_registers, len(b.contents)
    b.in_vector_function, b.function_trackers = True, {}
    yield
    b.in_vector_function, b.vector_registers = False, registers
    issue(b, Op.VECTOR_FUNCTION)

    after = b.code, b.state, b.reachable
    b.code, b.state, b.reachable = flags, State(), True
    for tracker in b.function_trackers:
        if isinstance(tracker, Scalar) and tracker.register >= first_inside:
            raise Refusal(
                tr("Choose between these LocalTensorAuto before the vector function, not inside it.")
            )
        _wait_for_last_user(b, Pipe.VECTOR, tracker)
    b.code, b.state, b.reachable = after


def _wait_for_last_user(b: Builder, pipe: Pipe, tracker: int | Scalar) -> None:
    last = b.unseen(Code.LOAD, 0, tracker, 1)
    used, unused = flow.branch(b, compare(b, ast.NotEq, last, 0))
    flow.join(b, used)
    other, same = flow.branch(b, compare(b, ast.NotEq, last, pipe + 1))
    flow.join(b, other)
    # This is event(last - 1, pipe), worked out at run time.
    code = binary(b, ast.Add, binary(b, ast.Mult, last, event(1, 0)), event(-1, pipe))
    flag, _ = issue(b, Op.FETCH_EVENT, mode=code)
    issue(b, Op.SET_FLAG, mode=code, count=flag)
    issue(b, Op.WAIT_FLAG, mode=code, count=flag)
    done = flow.leave(b)
    flow.join(b, same)
    if pipe is Pipe.MTE2 or (pipe is Pipe.VECTOR and not b.auto_sync):
        issue(b, Op.PIPE_BARRIER, mode=pipe)
    flow.join(b, done + flow.leave(b) + unused)
    b.emit(Code.STORE, b.constant(pipe + 1), 0, tracker, 1)
