"""Branches and loops: where paths meet, a variable that differs between them gets a register of its own."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from typing import Any

from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import convert, covering, type_of
from npuscope.frontends.python.builder import Block, Builder, Cell, Label, Region, State
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.values import (
    Number,
    Object,
    Refusal,
    Scalar,
    Unset,
    Unusable,
    is_number,
    is_record,
    next_serial,
)
from npuscope.frontends.words import tr_later
from npuscope.support.translation import marked

_JUMP_UNLESS = {
    Code.LESS: (Code.JUMP_LESS_EQUAL, True),
    Code.LESS_EQUAL: (Code.JUMP_LESS, True),
    Code.EQUAL: (Code.JUMP_NOT_EQUAL, False),
    Code.NOT_EQUAL: (Code.JUMP_EQUAL, False),
}
"""The jump taken when a comparison fails, and whether its operands swap."""

_SOMETIMES = Unusable(
    marked("{name} is assigned only on some paths to this line. Give it a value before the branch or loop.")
)
_LONG_RANGE = tr_later(
    "A bound of this range does not fit 32 bits, in which pyasc counts. Loop over tile numbers, or use while."
)
_MIXED = Unusable(
    marked("{name} holds different kinds of value on the paths to this line. Use one name for each.")
)


@dataclass
class Edge:
    """A path that is waiting to be joined to others. `tail` is where its last operations go."""

    state: State
    tail: Block
    value: Any = None


@dataclass(frozen=True)
class _Varying:
    dtype: DType


@dataclass(frozen=True)
class _Varied:
    """Stands for different tensors, queues or structs of one kind."""

    kind: Any
    members: dict[str, Any]


def leave(b: Builder, value: Any = None) -> list[Edge]:
    """End the current path, if there is one."""
    if not b.reachable:
        return []
    edge = Edge(b.state, [], value)
    b.code.append(edge.tail)
    b.reachable = False
    return [edge]


def branch(b: Builder, condition: Scalar | bool) -> tuple[list[Edge], list[Edge]]:
    """End the current path in those on which `condition` holds, and those on which it does not."""
    if not isinstance(condition, Scalar):
        return (leave(b), []) if condition else ([], leave(b))
    b.spend((len(b.state.cells) + len(b.state.computed)) // 64)
    label = Label()
    otherwise = Edge(b.state.copy(), [label])
    b.aside.append(otherwise.tail)
    jump = b.emit(Code.JUMP_EQUAL, 0, condition, 0, cost=1, target=label)
    test = b.origin.get(condition.register)
    if test and test.code in _JUMP_UNLESS:
        jump.code, swapped = _JUMP_UNLESS[test.code]
        jump.a, jump.b = (test.b, test.a) if swapped else (test.a, test.b)
    return leave(b), [otherwise]


def join(b: Builder, edges: Sequence[Edge]) -> Any:
    """Go on from where `edges` meet, and return the value that they carry."""
    b.reachable = bool(edges)
    if not edges:
        return None
    first, *others = edges
    label = Label()
    shapes: dict[Cell, Any] = {}
    computed = first.state.computed
    shape = first.value
    for edge in others:
        _widen(b, shapes, first.state, edge.state)
        shape = _meet(b, shape, first.state, edge.value, edge.state)
        computed = dict(computed.items() & edge.state.computed.items())
    merged = {cell: _instantiate(b, each) for cell, each in shapes.items()}
    value = _instantiate(b, shape) if others else shape
    for edge in edges:
        carried = [(shapes[cell], merged[cell], edge.state.read(*cell)) for cell in shapes]
        _transfer(b, edge, [*carried, (shape, value, edge.value)] if others else [], label)
    b.code.append(label)
    b.state = State(first.state.cells | merged, computed) if others else first.state
    return value


@dataclass
class Loop:
    """The paths that leave one pass of a loop's body."""

    again: list[Edge] = field(default_factory=list)
    out: list[Edge] = field(default_factory=list)


def loop_bound(b: Builder, bound: Number) -> Number:
    """A start, stop or step in the 32 bits that pyasc counts in. One that would wrap stops the kernel."""
    narrow = convert(b, bound, DType.INT32)
    if not isinstance(bound, Scalar):
        if narrow != bound:
            raise Refusal(_LONG_RANGE)
    elif b.operand(narrow) != bound.register:
        fits = Label()
        b.emit(Code.JUMP_EQUAL, 0, narrow, bound, target=fits)
        b.emit(Code.TRAP, message=_LONG_RANGE)
        b.code.append(fits)
    return narrow


def loop(
    b: Builder,
    assigned: Iterable[Cell],
    body: Callable[[Loop, Scalar | None], None],
    counting: tuple[Number, Number, Number] | None = None,
) -> None:
    """Compile a loop; `counting` is the start, stop and step of a `for`.

    The body is compiled again until the guess of what varies from pass to pass, at first `assigned`, holds.
    """
    before = b.state
    shapes: dict[Cell, Any] = {}
    for cell in assigned:
        if (value := before.read(*cell)) is Unset.MEMBER:
            shapes[cell] = _SOMETIMES
        elif is_number(value) and not isinstance(value, Enum):
            shapes[cell] = _Varying(type_of(value))
    marks = len(b.code), len(b.aside), b.vector_registers
    while True:
        born = next_serial()
        region = Region(len(b.regions), [], b.regions[-1])
        b.regions.append(region)
        b.code.append(region.before)
        entry = Edge(before, [])
        b.code.append(entry.tail)
        merged = {cell: _instantiate(b, shape) for cell, shape in shapes.items()}
        head = State(before.cells | merged, before.computed)
        counter = Scalar(b.register(), DType.INT32) if counting else None
        top, paths = Label(), Loop()
        b.code.append(top)
        b.state, b.reachable = head.copy(), True
        place = b.place
        body(paths, counter)
        b.place = place
        paths.again += leave(b)
        b.regions.pop()
        region.is_open = False
        guess = dict(shapes)
        for edge in paths.again:
            _widen(b, shapes, before, edge.state, born)
        if shapes == guess:
            break
        del b.code[marks[0] :], b.aside[marks[1] :]
        b.vector_registers = marks[2]

    test = Label()
    if counting and counter:
        start, stop, step = counting
        with _at_end_of(b, entry):
            b.emit(Code.SUB, counter.register, start, step, cost=1)
    for edge in entry, *paths.again:
        carried = [(shapes[cell], merged[cell], edge.state.read(*cell)) for cell in shapes]
        _transfer(b, edge, carried, top if edge is entry and not counting else test)
    b.code.append(test)
    if counting:
        b.emit(Code.NEXT, 0, counter, stop, step, cost=3, target=top)
        b.state, b.reachable = head.copy(), True
        paths.out += leave(b)
    else:
        b.emit(Code.JUMP, cost=1, target=top)
    join(b, paths.out)


def _widen(b: Builder, shapes: dict[Cell, Any], base: State, other: State, born: float = math.inf) -> None:
    """Make `shapes` cover what differs in `other`. Objects made since `born` last for one pass only."""
    b.spend((len(base.cells) + len(other.cells)) // 8)
    for cell in base.cells | other.cells:
        if cell[0].serial < born:
            was, now = shapes.get(cell, base.read(*cell)), other.read(*cell)
            if was is not now and not _same(shape := _meet(b, was, base, now, other), was):
                shapes[cell] = shape


def _same(first: Any, second: Any) -> bool:
    if type(first) is not type(second):
        return False
    if isinstance(first, tuple):
        return len(first) == len(second) and all(map(_same, first, second))
    return repr(first) == repr(second) if isinstance(first, float) else bool(first == second)


def _meet(b: Builder, shape: Any, shape_state: State, value: Any, state: State) -> Any:
    """The narrowest shape that covers both."""
    b.spend()
    if _same(shape, value) or value is Unset.PENDING or isinstance(shape, Unusable):
        return shape
    if shape is Unset.PENDING or isinstance(value, Unusable):
        return value
    if shape is Unset.MEMBER or value is Unset.MEMBER:
        return _SOMETIMES
    if is_number(value) and (is_number(shape) or isinstance(shape, _Varying)):
        dtype = shape.dtype if isinstance(shape, _Varying) else type_of(shape)
        return _Varying(covering(dtype, type_of(value)))
    if isinstance(shape, tuple) and isinstance(value, tuple) and len(shape) == len(value):
        parts = [_meet(b, x, shape_state, y, state) for x, y in zip(shape, value, strict=True)]
        return _MIXED if any(isinstance(part, Unusable) for part in parts) else tuple(parts)
    if is_record(shape):
        shape = _Varied(shape.kind, {name: shape_state.read(shape, name) for name in shape.members})
    if isinstance(shape, _Varied) and isinstance(value, Object) and value.kind is shape.kind:
        members = {
            name: each if name == "name" else _meet(b, each, shape_state, state.read(value, name), state)
            for name, each in shape.members.items()
        }
        if not any(isinstance(each, Unusable) for each in members.values()):
            return _Varied(shape.kind, members)
    return _MIXED


def _instantiate(b: Builder, shape: Any) -> Any:
    if isinstance(shape, _Varying):
        return Scalar(b.register(), shape.dtype)
    if isinstance(shape, _Varied):
        return Object(shape.kind, {name: _instantiate(b, each) for name, each in shape.members.items()})
    return tuple(_instantiate(b, each) for each in shape) if isinstance(shape, tuple) else shape


def _pairs(shape: Any, merged: Any, value: Any, state: State) -> Iterator[tuple[Scalar, Number]]:
    if value is Unset.PENDING:
        return
    if isinstance(shape, _Varying):
        yield merged, value
    elif isinstance(shape, _Varied):
        for name, each in shape.members.items():
            yield from _pairs(each, merged.members[name], state.read(value, name), state)
    elif isinstance(shape, tuple):
        for parts in zip(shape, merged, value, strict=True):
            yield from _pairs(*parts, state)


def _transfer(b: Builder, edge: Edge, carried: Iterable[tuple[Any, Any, Any]], label: Label) -> None:
    """Finish `edge`: move its values into the merged registers, all at once, and jump to `label`."""
    with _at_end_of(b, edge):
        moves = {}
        for each in carried:
            for merged, value in _pairs(*each, edge.state):
                source = b.operand(convert(b, value, merged.dtype))
                if source != merged.register:
                    moves[merged.register] = Scalar(source, merged.dtype)
        for register, value in moves.items():
            if value.register in moves:
                moves[register] = b.unseen(Code.MOVE, value)
        for register, value in moves.items():
            b.emit(Code.MOVE, register, value)
        b.emit(Code.JUMP, target=label)


@contextmanager
def _at_end_of(b: Builder, edge: Edge) -> Iterator[None]:
    """An edge may come out of loops that have closed, so nothing is shared or lifted but constants."""
    saved = b.code, b.state, b.regions
    b.code, b.state, b.regions = edge.tail, State(edge.state.cells), b.regions[:1]
    yield
    b.code, b.state, b.regions = saved
