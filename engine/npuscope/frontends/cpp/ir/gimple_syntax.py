"""Reads one function of g++'s dump into statements, and learns its types on the way."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from npuscope.frontends.cpp.ir.gimple_types import BOOL, POINTER, Type, Types

COMPARISONS = ("<", "<=", ">", ">=", "==", "!=", "u<", "u<=", "u>", "u>=", "u==", "<>", "ord", "unord")
SHIFTS = ("<<", ">>", "r<<", "r>>")
RESULT = "<retval>"
CALLEE = r"([\w.$*]+?)D\.\d+ \("

_SSA = r"[\w.$#]*_\d+(?:\(D\))?(?:\(ab\))?"
_VARIABLE = rf"[\w.$#*]*?D\.\d+|{RESULT}"
_NAME = re.compile(_SSA)
_NUMBER = re.compile(r"-?(?:\d[\w.+-]*|Inf|Nan)")
_BASE = re.compile(
    rf"MEM ?(?:<(?P<access>.*?)> )?\[\((?P<cast>.*?)\)(?P<at>{_SSA}|&(?:{_VARIABLE})|\d+B)"
    r"(?: \+ (?P<offset>-?\d+)B)?\]"
    rf"|\(?\*(?P<pointer>{_SSA})\)?|(?P<arrow>{_SSA})(?=->)"
    rf"|VIEW_CONVERT_EXPR<(?P<view>.*?)>\((?P<viewed>.*)\)|(?P<variable>{_VARIABLE})"
)
_STEP = re.compile(rf"(?:\.|->)[\w.$#]*?D\.(\d+)|\[({_SSA}|\d+)\](?:\{{[^}}]*\}})?")
_DECLARATION = re.compile(rf"(.*?) ?({_SSA}|[\w.$#]*D\.\d+)((?:\[[^\]]*\])*)(?: \[value-expr.*| = .*)?")
_RESULT_TYPE = re.compile(r".*?(?:D\.\d+|sizetype|>)(?:\[\d*\])*(?: (?:[*&]|const|restrict)(?= ))*")
_STRING = re.compile(r'&?"(?:\\.|[^"\\\n])*"(?:\[\d+\])?')
_CALL = re.compile(rf"(?:{CALLEE}|({_SSA}|OBJ_TYPE_REF.*?|\.\w+|[\w.$]+) \()(.*)\)")
_BINARY = re.compile(r"(\S+) (\S+) (\S+)")
_UNARY = re.compile(rf"([-~])({_SSA})|\((.*)\) (&.*|\S+)")
_EXPRESSION = re.compile(r"(MIN|MAX|ABSU?)_EXPR <(.*)>")
_COMMA = re.compile(r", (?![^(<]*[)>](?<!\(D\))(?<!->))")


class Value(NamedTuple):
    """A name that is assigned once, or a number."""

    text: str
    type: Type
    pointee: Type | None = None

    @property
    def is_number(self) -> bool:
        return self.pointee is None


class Place(NamedTuple):
    base: "Value | Address | str"
    """A pointer, or the name of a variable."""
    offset: int
    steps: list[tuple[Type, int | Value]]
    """A struct with a field's number, or an element with its index."""
    type: Type


class Address(NamedTuple):
    place: Place
    type: Type = POINTER


Operand = Value | Place | Address


class Statement(NamedTuple):
    operation: str
    target: Value | Place | None
    operands: list[Operand]
    detail: str = ""


class Declared(NamedTuple):
    name: str
    type: Type
    pointee: Type
    is_reference: bool


@dataclass
class Head:
    result: Type | None
    parameters: list[Declared]


@dataclass
class Block:
    name: str
    statements: list[Statement] = field(default_factory=list)
    phis: list[Value] = field(default_factory=list)


def read_head(types: Types, text: str, number: str) -> Head:
    """From the line that declares the function with this number."""
    before, _, after = text.partition(f"D.{number} (")
    result = _RESULT_TYPE.match(before)
    parameters = []
    for each in re.finditer(r"(.+?) ([\w.$#]*D\.\d+)(?:, (?![^(]*\)[^$])|\)$)", after):
        kind, name = each.groups()
        is_reference = bool(re.search(r"&( const| restrict)*$", kind)) or name.startswith("thisD.")
        parameters.append(Declared(name, types.named(kind), types.pointee(kind), is_reference))
    is_void = not result or re.fullmatch(r"voidD\.\d+", result[0])
    return Head(None if is_void or not result else types.named(result[0]), parameters)


def stem(name: str) -> str:
    """What a variable and its values have in common."""
    return re.sub(r"(D\.\d+|_\d+(\(D\))?(\(ab\))?)$", "", name)


class Body:
    """`head_of` gives that of a function which is called, from the call if the dump does not define it."""

    def __init__(
        self, types: Types, head: Head, text: str, head_of: Callable[[str, Statement], Head]
    ) -> None:
        self._types, self.head, self._head_of = types, head, head_of
        self.variables = {each.name: each.type for each in head.parameters}
        self.globals: dict[str, Type] = {}
        self.values: dict[str, Value] = {}
        self.blocks: list[Block] = []
        self.labels: dict[str, str] = {}
        self.carried = defaultdict[str, list[tuple[Value, Operand]]](list)
        """By block, what it hands to the phis of those that follow."""
        self._widened: dict[str, Type] = {}
        """g++ passes a narrow argument as an int. These are the types from which ints were made."""
        self._stems = defaultdict[str, list[tuple[Type, Type]]](list)
        for each in head.parameters:
            self._stems[stem(each.name)].append((each.type, each.pointee))
        if head.result:
            self.variables[RESULT] = head.result
        for line in _STRING.sub("1B", text).replace(" ={v} ", " = ").split("\n"):
            self._read(line.strip())

    def _read(self, line: str) -> None:
        if not line or line.startswith(("//", "# DEBUG", ".TSAN", "typedef ")) or "{CLOBBER" in line:
            return
        if line.startswith("<bb "):
            self.blocks.append(Block(line[4 : line.index(">")]))
        elif not self.blocks:
            self._declare(line.removesuffix(";"))
        elif line.endswith(":"):
            self.labels[line[:-1]] = self.blocks[-1].name
        elif line.startswith("# "):
            name, _, sources = line[2:-1].partition(" = PHI <")
            phi = self._value(name)
            self.blocks[-1].phis.append(phi)
            for source, block in re.findall(r"(.+?)\((\d+)\)(?:, |$)", sources):
                self.carried[block].append((phi, self._like(phi, source)))
        elif line != "else":
            self.blocks[-1].statements.append(self._statement(line))

    def _declare(self, line: str) -> None:
        if not (match := _DECLARATION.fullmatch(line)):
            return
        kind, name, extents = match.groups()
        own, pointee = self._types.named(kind + extents), self._types.pointee(kind)
        if _NAME.fullmatch(name):
            self.values[name] = Value(name, own, pointee)
        else:
            (self.globals if kind.startswith(("static ", "extern ")) else self.variables)[name] = own
            self._stems[stem(name)].append((own, pointee))

    def _statement(self, line: str) -> Statement:
        if line.startswith("goto <bb "):
            return Statement("goto", None, [], line[9 : line.index(">")])
        if line.startswith("if (") and (test := _BINARY.fullmatch(line[4:-1])):
            return Statement("if", None, self._pair(test[1], test[3]), test[2])
        if line.startswith("if ("):
            return Statement("if", None, [Value("?", BOOL), Value("0", BOOL)], "!=")
        if line.startswith("switch ("):
            chosen, _, cases = line[8:].partition(") <")
            return Statement("switch", None, [self._operand(chosen)], cases)
        if line.startswith(("resx ", "eh_dispatch ", "goto ")):
            return Statement("unreachable", None, [])
        line = line[: line.rfind(";")]
        if line == "return" or line.startswith("return "):
            returned = [self._operand(line[7:])] if line[7:] else []
            if (
                returned
                and self.head.result
                and not (self.head.result.is_aggregate and isinstance(returned[0], Value))
            ):
                returned[0].type.equate(self.head.result)
            return Statement("return", None, returned)
        left, _, right = line.rpartition(" = ")
        target = self._operand(left) if left else None
        assert not isinstance(target, Address)
        if call := _CALL.fullmatch(right):
            return self._call(target, call[1] or "", call[3])
        return self._assignment(target, right) if target else Statement("unknown", None, [])

    def _call(self, target: Value | Place | None, name: str, arguments: str) -> Statement:
        operands = [self._operand(each) for each in _COMMA.split(arguments) if each]
        statement = Statement("call" if name else "unknown", target, operands, name)
        if name:
            head = self._head_of(name, statement)
            if target and head.result:
                target.type.equate(head.result)
            for operand, parameter in zip(operands, head.parameters, strict=False):
                self._widened.get(operand.text if isinstance(operand, Value) else "", operand.type).equate(
                    parameter.type
                )
                if isinstance(operand, Address):
                    operand.place.type.equate(parameter.pointee)
        return statement

    def _assignment(self, target: Value | Place, text: str) -> Statement:
        if text == "{}":
            return Statement("clear", target, [])
        if unary := _UNARY.fullmatch(text):
            if unary[1]:
                return Statement("unary", target, [self._like(target, unary[2])], unary[1])
            target.type.equate(self._types.named(unary[3]))
            source = self._operand(unary[4])
            if isinstance(target, Value) and target.type.llvm == "i32" and source.type.llvm in ("i8", "i16"):
                self._widened[target.text] = source.type
            return Statement("cast", target, [source])
        if named := _EXPRESSION.fullmatch(text):
            return Statement(named[1], target, [self._like(target, each) for each in named[2].split(", ")])
        if (binary := _BINARY.fullmatch(text)) and not text.startswith(("MEM", "&MEM", "VIEW", "BIT")):
            first, operator, second = binary.groups()
            if operator in COMPARISONS:
                target.type.equate(BOOL)
                return Statement("compare", target, self._pair(first, second), operator)
            left, right = self._operand(first), self._operand(second)
            if not (operator == "-" and left.type.known is POINTER):
                left.type.equate(target.type)
            if operator not in SHIFTS and POINTER not in (left.type.known, target.type.known):
                right.type.equate(left.type)
            return Statement("binary", target, [left, right], operator)
        if (view := re.fullmatch(rf"VIEW_CONVERT_EXPR<(.*)>\(({_SSA})\)", text)) is not None:
            target.type.equate(self._types.named(view[1]))
            return Statement("bits", target, [self._value(view[2])])
        source = self._like(target, text)
        if isinstance(source, Value) and source.text == "?":
            return Statement("unknown", target, [self._value(each) for each in _NAME.findall(text)])
        if isinstance(source, Address) and isinstance(target, Value) and target.pointee:
            source.place.type.equate(target.pointee)
        return Statement("copy", target, [source])

    def _pair(self, first: str, second: str) -> list[Operand]:
        left = self._operand(first)
        return [left, self._like(left, second)]

    def _like(self, other: Operand, text: str) -> Operand:
        operand = self._operand(text)
        operand.type.equate(other.type)
        return operand

    def _operand(self, text: str) -> Operand:
        """What cannot be read is the number `?`."""
        if text in self.values:
            return self.values[text]
        if _NUMBER.fullmatch(text):
            return Value(text, POINTER if text.endswith("B") else Type())
        if _NAME.fullmatch(text):
            return self._value(text)
        if place := self._place(text.removeprefix("&")):
            return Address(place) if text.startswith("&") else place
        return Value("?", Type())

    def _value(self, name: str) -> Value:
        if name not in self.values:
            # The dump does not say which of several variables of one name this is a value of.
            declared = self._stems[stem(name)]
            is_clear = len({each.known for each, _ in declared}) == 1
            own, pointee = (
                declared[0] if len(declared) == 1 else (declared[0][0] if is_clear else Type(), Type())
            )
            self.values[name] = Value(name, own, pointee)
        return self.values[name]

    def _place(self, text: str) -> Place | None:
        if not (match := _BASE.match(text)) or not (start := self._base(match)):
            return None
        steps, kind, at = list(start.steps), start.type, match.end()
        while step := _STEP.match(text, at):
            if step[1]:
                kind = self._types.member(kind, int(step[1]))
                steps.append((self._types.owner(int(step[1])), int(step[1])))
            else:
                index = Value(step[2], Type()) if step[2].isdigit() else self._value(step[2])
                kind = kind.indexed(int(step[2]) if index.is_number else 0)
                steps.append((kind, index))
            at = step.end()
        return Place(start.base, start.offset, steps, kind) if at == len(text) else None

    def _base(self, match: re.Match[str]) -> Place | None:
        if name := match["variable"]:
            kind = self.variables.get(name) or self.globals.setdefault(name, Type())
            return Place(name, 0, [], kind)
        if match["view"]:
            viewed = self._place(match["viewed"])
            return viewed and viewed._replace(type=self._types.named(match["view"]))
        if match["at"]:
            base = self._operand(match["at"])
            assert not isinstance(base, Place)
            kind = (
                self._types.named(match["access"]) if match["access"] else self._types.pointee(match["cast"])
            )
            # A copy of so many bytes is one of the whole variable.
            if isinstance(base, Address) and kind.known.element and match["access"]:
                kind = base.place.type
            return Place(base, int(match["offset"] or 0), [], kind)
        pointer = self._value(match["pointer"] or match["arrow"])
        pointer.type.equate(POINTER)
        return Place(pointer, 0, [], pointer.pointee or Type())
