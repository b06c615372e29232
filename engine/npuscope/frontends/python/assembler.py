"""Turns a builder's blocks into a Program, without the operations and jumps that nothing needs."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from npuscope.frontends.python.builder import Block, Builder, Label, Operation
from npuscope.frontends.python.bytecode import DISCARD, OPERATION, PATCH, Code, Program
from npuscope.frontends.python.costs import optimised_costs
from npuscope.frontends.python.values import Scalar
from npuscope.machine.call import CALL

_FIELD = {name: index for index, name in enumerate(CALL.names or ())}
_Items = list[Operation | Label]


def assemble(b: Builder, arguments: Sequence[int], sources: Mapping[str, str]) -> Program:
    items = _thread_jumps(_fuse_moves(_drop_dead(list(_flatten([b.code, b.aside])))))
    operations: list[Operation] = []
    place: dict[Label, int] = {}
    for item in items:
        if isinstance(item, Label):
            place[item] = len(operations)
        else:
            operations.append(item)

    for each in operations:
        each.dst = each.dst if each.target is None else place[each.target]
    costs = optimised_costs(b, operations)

    rows = []
    calls: list[list[int]] = []
    patches: list[tuple[int, int]] = []
    for each, cost in zip(operations, costs, strict=True):
        if each.fields is not None:
            record, first = [0] * len(_FIELD), len(patches)
            for name, value in each.fields.items():
                if isinstance(value, Scalar):
                    patches.append((_FIELD[name], value.register))
                else:
                    record[_FIELD[name]] = value
            each.a, each.b, each.c = len(calls), first, len(patches)
            calls.append(record)
        rows.append((each.code, each.dst, each.a, each.b, each.c, cost))
    return Program(
        operations=np.array(rows, OPERATION),
        calls=np.array(calls, np.int64).reshape(-1, len(_FIELD)),
        patches=np.array(patches, PATCH),
        registers=np.array(b.contents, np.int64),
        arguments=tuple(arguments),
        site_of=tuple(each.site for each in operations),
        messages={at: each.message for at, each in enumerate(operations) if each.code is Code.TRAP},
        sites=tuple(b.sites),
        sources=sources,
    )


def _flatten(block: Block) -> Iterator[Operation | Label]:
    for item in block:
        if isinstance(item, list):
            yield from _flatten(item)
        else:
            yield item


def _is_pure(operation: Operation) -> bool:
    return operation.code <= Code.LOAD


def _drop_dead(items: _Items) -> _Items:
    operations = [item for item in items if isinstance(item, Operation)]
    writers = defaultdict(list)
    pending: list[int] = []
    for each in operations:
        if _is_pure(each) and not each.may_trap:
            writers[each.dst].append(each)
        else:
            pending += each.reads()
    live: set[int] = set()
    while pending:
        if (register := pending.pop()) not in live:
            live.add(register)
            for writer in writers[register]:
                pending += writer.reads()
    for each in operations:
        if each.code is Code.CALL and live.isdisjoint((each.dst, each.dst + 1)):
            each.dst = DISCARD
    dead = {writer for register in writers.keys() - live for writer in writers[register]}
    return [item for item in items if item not in dead]


def _fuse_moves(items: _Items) -> _Items:
    """`t = x + 1; x = t` becomes `x = x + 1` where nothing else reads t."""
    uses = Counter(register for item in items if isinstance(item, Operation) for register in item.reads())
    fused: _Items = []
    for item in items:
        last = fused[-1] if fused else None
        match item, last:
            case Operation(code=Code.MOVE, a=moved, dst=dst), Operation() as writer if (
                _is_pure(writer) and writer.dst == moved and uses[moved] == 1
            ):
                writer.dst = dst
            case _:
                fused.append(item)
    return fused


def _thread_jumps(items: _Items) -> _Items:
    """Skip jumps that only lead to jumps, then drop those that nothing reaches or that go nowhere."""
    leads_to: dict[Label, Label] = {}
    onward = None
    for item in reversed(items):
        if isinstance(item, Operation):
            onward = item.target if item.code is Code.JUMP and not item.cost else None
        elif onward:
            leads_to[item] = leads_to.get(onward, onward)
    targets = set()
    for item in items:
        if isinstance(item, Operation) and item.target:
            while item.target in leads_to:
                item.target = leads_to[item.target]
            targets.add(item.target)

    kept: _Items = []
    reachable = True
    for item in items:
        if isinstance(item, Operation) and reachable:
            kept.append(item)
            reachable = item.code is not Code.JUMP
        elif item in targets:
            last = kept[-1] if kept else None
            if isinstance(last, Operation) and last.code is Code.JUMP and last.target is item:
                kept.pop()
            kept.append(item)
            reachable = True
    return kept
