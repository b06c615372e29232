"""Gives the operations of a kernel the scalar work that is left once LLVM has optimised them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from npuscope.frontends import scalar_work
from npuscope.frontends.python import bounds
from npuscope.frontends.python.builder import Builder, Operation
from npuscope.frontends.python.bytecode import FLOAT_COST, Code
from npuscope.frontends.python.llvm_function import module_of
from npuscope.frontends.scalar_work import END, Point, Work

_START = -1
_Ways = dict[int, dict[int, Work]]
"""The work from each marked operation to each that may be next."""


def optimised_costs(b: Builder, operations: Sequence[Operation]) -> list[int]:
    """A jump's `dst` is its target. A kernel too large to optimise quickly keeps the builder's costs."""
    if len(operations) > bounds.OPTIMISED_OPERATIONS or not any(each.cost for each in operations):
        return [each.cost for each in operations]
    entries = _entries(operations)
    # A loop's test has no marker, so that the way in, with all that is hoisted, differs from the way round.
    marked = {at for at, count in entries.items() if count == 1}
    marked.update(at for at, each in enumerate(operations) if each.code is Code.CALL)
    (start,) = scalar_work.count(module_of(b, operations, set(entries), marked))
    ways = _ways(start)
    before, after = _split(ways)
    costs = [each.cost if each.code is Code.FILL else 0 for each in operations]
    certain = _certain_ways(operations, entries, marked)
    for at, work in before.items():
        # Work may be taken back only where it is sure to have been charged, and since the last call.
        may_take_back = at in certain and at in ways.get(certain[at], ())
        costs[at] += _cost(work if may_take_back else Work(max(work.integers, 0), max(work.floats, 0)))
    for at, work in after.items():
        is_next_own = at >= 0 and operations[at].code is Code.CALL and at + 1 not in entries
        costs[max(min(at + is_next_own, len(costs) - 1), 0)] += _cost(work)
    for at, each in enumerate(operations):
        # The limit on steps must stop even a loop of which nothing is left.
        if each.code >= Code.JUMP and each.dst <= at and each.cost and sum(costs[each.dst : at + 1]) <= 0:
            costs[at] = 1
    return costs


def _entries(operations: Sequence[Operation]) -> Counter[int]:
    """By its first operation, how many ways lead into each block."""
    entries = Counter({0: 1})
    entries.update(each.dst for each in operations if each.code >= Code.JUMP)
    for at, each in enumerate(operations[:-1]):
        if at + 1 in entries or each.code >= Code.JUMP or each.ends_kernel:
            entries[at + 1] += not (each.code is Code.JUMP or each.ends_kernel)
    return entries


def _certain_ways(operations: Sequence[Operation], entries: Counter[int], marked: set[int]) -> dict[int, int]:
    """For each block that only a branch leads to, the last marked operation in the block of that branch."""
    certain: dict[int, int] = {}
    last = None
    for at, each in enumerate(operations):
        last = at if at in marked else None if at in entries else last
        if each.code > Code.JUMP and last is not None:
            certain |= {target: last for target in (each.dst, at + 1) if entries[target] == 1}
    return certain


def _ways(start: Point) -> _Ways:
    """Where the optimiser has made copies of a way, the cheapest stands for all."""
    ways: _Ways = defaultdict(dict)
    for point in [start, *scalar_work.reached([start])]:
        for following, work in point.onward.items():
            if following.marker != END:
                known = ways[_START if point is start else point.marker - 1]
                whole = work.plus(following.work)
                known[following.marker - 1] = min(known.get(following.marker - 1, whole), whole, key=sum)
    return ways


def _split(ways: _Ways) -> tuple[dict[int, Work], dict[int, Work]]:
    """Work on the way into each marked operation, and out of it, so that each way has about its own.

    Where that cannot be exact, it is so for the way to the earliest operation: into a loop, or round it.
    An operation that only one way leads to makes up the difference, which may be less than nothing.
    """
    sources = defaultdict[int, list[int]](list)
    for at, onward in ways.items():
        for following in onward:
            sources[following].append(at)
    after = {at: _least(onward.values()) for at, onward in ways.items()}
    shared = {at: each for at, each in sources.items() if len(each) > 1}
    before = {at: _least(_less(ways[one][at], after[one]) for one in each) for at, each in shared.items()}
    for at, onward in ways.items():
        if (first := min(onward.keys() & shared.keys(), default=None)) is not None:
            after[at] = _less(onward[first], before[first])
    for at in sources.keys() - shared.keys():
        before[at] = _less(ways[sources[at][0]][at], after[sources[at][0]])
    return before, after


def _least(works: Iterable[Work]) -> Work:
    return Work(*map(min, zip(*works, strict=True)))


def _less(work: Work, part: Work) -> Work:
    return Work(work.integers - part.integers, work.floats - part.floats)


def _cost(work: Work) -> int:
    return work.integers + FLOAT_COST * work.floats
