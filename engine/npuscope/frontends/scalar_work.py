"""Counts a kernel's scalar operations on LLVM's optimised code, for both languages.

A front end writes the kernel as a module in which calls of `MARK` show where it has come to. The optimiser
keeps those in order while it folds, shares and hoists the arithmetic between them.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from npuscope.frontends.optimiser import optimised

MARK = "@npuscope.mark"
EFFECT = "npuscope.effect"
"""Begins the name of a call that stays where it is, and costs nothing here."""
INDEX = "npuscope.index"
"""Begins the name of a call that costs one operation, unless its last operand is a constant."""
_PRICED = "npuscope.priced"
PURE = "nounwind willreturn speculatable memory(none)"
OPAQUE = "nounwind willreturn nomerge memory(argmem: read, inaccessiblemem: readwrite)"
END = 0
"""The marker that a function's return stands for."""

_HEAD = f"""target datalayout = "e-i64:64-i128:128-n32:64-S128"
declare void {MARK}(i32) nounwind willreturn nomerge memory(inaccessiblemem: readwrite)
"""


class Work(NamedTuple):
    integers: int = 0
    floats: int = 0

    def plus(self, other: "Work") -> "Work":
        return Work(self.integers + other.integers, self.floats + other.floats)


NONE, INTEGER, FLOAT = Work(), Work(1, 0), Work(0, 1)

# Conversions among integers, moves, loads and stores are left out, as is a jump that has no condition.
_WORK = {
    **dict.fromkeys(("add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr"), INTEGER),
    **dict.fromkeys(("and", "or", "xor", "icmp", "select", "br"), INTEGER),
    **dict.fromkeys(("fneg", "fadd", "fsub", "fmul", "fdiv", "frem", "fcmp"), FLOAT),
    **dict.fromkeys(("fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp"), FLOAT),
    "switch": Work(2, 0),
}
_INSTRUCTION = re.compile(r"^  (?:(%\S+) = )?(?:(?:no|must)?tail )?(\w+)(.*)", re.M)
_CALL = re.compile(r'(.*?)@"?([^"(]+)"?\((.*)\)')
_VALUE = re.compile(r'%(?:"[^"]*"|[-\w.$]+)')
_SYMBOL = re.compile(r'[%@](?:"[^"]*"|[-\w.$]+)')
_CONSTANT = re.compile(r"^(@\S+) = [\w ]*\bconstant ", re.M)
_FUNCTION = re.compile(r"^define [^\n]*\n(.*?)^}", re.M | re.S)
_LABEL = re.compile(r"label %([-\w.$]+)")
_VARIABLE_INDEX = re.compile(r", i\d+ %")
_REPACKING = re.compile(r"%sext\d*\b|%\S*\.(insert|extract)\.")
"""LLVM's names for the shifts and masks in which it spells a change of width, or a field in a register."""
_FLOAT_TYPE = re.compile(r"\b(half|bfloat|float|double)\b")
_FREE_INTRINSIC = re.compile(r"llvm\.(mem|lifetime|assume|experimental|invariant|stack|trap|expect)")


def priced(work: Work) -> str:
    """Begins the name of a call that costs this much, unless all its operands are constants."""
    return f"{_PRICED}.{work.integers}.{work.floats}"


@dataclass(eq=False)
class Point:
    """A marker in the optimised code. Inlining makes several of one."""

    marker: int
    work: Work = NONE
    """From here to the first effect, marker or jump."""
    onward: dict["Point", Work] = field(default_factory=dict)
    """The rest of the work on the way to each point that may be next. Of several ways, the dearest."""


@dataclass(eq=False)
class _Block:
    start: Point
    """Stands for the block's top."""
    last: Point
    rest: Work = NONE
    targets: list[str] = field(default_factory=list)


def count(module: str) -> list[Point]:
    """For each function that is not inlined, a point before its first instruction."""
    text = optimised(_HEAD + module)
    constants = _CONSTANT.findall(text)
    return [_linked(_blocks(body, set(constants))) for body in _FUNCTION.findall(text)]


def reached(starts: Sequence[Point]) -> list[Point]:
    """All the points that follow these, the nearest first."""
    points = [point for start in starts for point in start.onward]
    seen = set(points)
    for point in points:
        fresh = [each for each in point.onward if each not in seen]
        seen.update(fresh)
        points += fresh
    return points


def _blocks(body: str, constants: set[str]) -> dict[str, _Block]:
    """In the order of the text, each with the points inside it linked."""
    blocks: dict[str, _Block] = {}
    for text in body.split("\n\n"):
        point = Point(END)
        block = blocks[text.partition(":")[0]] = _Block(point, point, targets=_LABEL.findall(text))
        is_early = False
        for result, operation, operands in _INSTRUCTION.findall(text):
            if operation == "ret" or (operation == "call" and MARK in operands):
                point = Point(END if operation == "ret" else int(operands.split("(i32 ")[1].split(")")[0]))
                block.last.onward[point] = block.rest
                block.last, block.rest, is_early = point, NONE, True
            elif operation == "call" and EFFECT in operands:
                is_early = False
            elif (work := _work(result, operation, operands, constants)) is NONE:
                continue
            elif is_early:
                point.work = point.work.plus(work)
            else:
                block.rest = block.rest.plus(work)
    return blocks


def _work(result: str, operation: str, operands: str, constants: set[str]) -> Work:
    """`constants` are the values that the device's compiler would know, though this one does not."""
    if operation in ("phi", "store", "alloca"):
        return NONE
    if _REPACKING.match(result) or (operation == "ashr" and "%sext" in operands):
        return NONE
    work = _call_work(operands, constants) if operation == "call" else _WORK.get(operation, NONE)
    if operation == "getelementptr" and _VARIABLE_INDEX.search(operands):
        work = INTEGER
    sources = (_SYMBOL if operation == "load" else _VALUE).findall(operands.partition("label %")[0])
    if not constants.issuperset(sources) or (operation == "load" and not sources):
        return work
    if operation != "call" or work != NONE:
        constants.add(result)
    return NONE


def _call_work(operands: str, constants: set[str]) -> Work:
    if not (call := _CALL.match(operands)):
        return NONE
    kind, name, arguments = call.groups()
    if name.startswith(INDEX):
        return NONE if constants.issuperset(_VALUE.findall(arguments.rpartition(",")[2])) else INTEGER
    if name.startswith(_PRICED):
        return Work(*map(int, name.split(".")[2:4]))
    if not name.startswith("llvm.") or _FREE_INTRINSIC.match(name):
        return NONE
    return FLOAT if _FLOAT_TYPE.search(kind + arguments) else INTEGER


def _linked(blocks: dict[str, _Block]) -> Point:
    """Carries the ways on past the tops of blocks. A loop that has no marker counts once."""
    order, is_first_round, has_grown = list(_postorder(blocks)), True, True
    while has_grown:
        has_grown = False
        for block in order:
            onward = block.last.onward
            known = set() if is_first_round else set(onward)
            for target in block.targets:
                for point, work in list(blocks[target].start.onward.items()):
                    if point not in known:
                        onward[point] = max(onward.get(point, NONE), block.rest.plus(work), key=sum)
                        has_grown = True
        is_first_round = False
    return order[-1].start


def _postorder(blocks: dict[str, _Block]) -> Iterator[_Block]:
    first = next(iter(blocks.values()))
    seen, stack = {first}, [(first, iter(first.targets))]
    while stack:
        block, targets = stack[-1]
        if fresh := next((blocks[each] for each in targets if blocks[each] not in seen), None):
            seen.add(fresh)
            stack.append((fresh, iter(fresh.targets)))
        else:
            stack.pop()
            yield block
