"""Puts a frame into each function, and a counter before each statement. lines.h is the other half.

They keep the call stack, stop an endless loop, and mark the way along which scalar work is added up.
"""

from dataclasses import dataclass

from npuscope.frontends.cpp import bodies
from npuscope.frontends.cpp.outline import is_name
from npuscope.frontends.cpp.simt import has_warp_calls
from npuscope.frontends.cpp.unit import Unit, angle_step

FRAME = "[[gnu::cleanup(npuscope_frame_ends)]] bool npuscope_frame"

_LOOPS = ("for", "while")
_NOT_COUNTED = frozenset(
    (";", "{", "}", "else", "catch", "do", "try", "using", "typedef", "constexpr", "static_assert")
)
_CALLS_WITH_A_RESULT = frozenset(
    ("GetValue", "AllocTensor", "DeQue", "Alloc", "GetUserTag", "FetchEventID", "AllocEventID")
) | {
    "CreateMask",
    "UpdateMask",
    "ReadGmByPassDCache",
    "AtomicAdd",
    "AtomicMax",
    "AtomicMin",
    "AtomicExch",
    "AtomicCas",
}
"""Those that issue an instruction and may stand inside an expression, on a line of their own."""
_BEFORE_AN_OPERAND = frozenset((*"=([{,?:+-*/%<", "+=", "-=", "*=", "/=", "==", "!=", "&&", "||", "return"))


@dataclass
class _Scope:
    """What an open bracket holds. Its present statement or declaration starts at `begins`."""

    name: str
    begins: int
    is_block: bool = False
    in_function: bool = False
    line: int = 0
    """The last that a counter has named."""
    is_outermost: bool = False
    """Whether it is the body of a function."""


def add_counters(unit: Unit, plain: list[str]) -> None:
    """Also tells `unit.places` which function each line is in."""
    _Counter(unit, plain).count()


class _Counter:
    def __init__(self, unit: Unit, plain: list[str]) -> None:
        self.unit, self.tokens, self.partner, self.lines = unit, unit.tokens, unit.partner, unit.lines
        self.plain = plain
        self.scopes = [_Scope("", 0)]
        self.converges = has_warp_calls(unit.tokens)

    def count(self) -> None:
        tokens, scopes = self.tokens, self.scopes
        for at, token in enumerate(tokens):
            scope = scopes[-1]
            if scope.is_block:
                self._in_block(scope, at)
            if token in ("(", "["):
                scopes.append(_Scope(scope.name, at + 1, False, scope.in_function, scope.line))
            elif token == "{":
                scopes.append(self._opened(scope, at))
            elif token in (")", "]", "}"):
                closed = scopes.pop()
                if token == "}" and (closed.is_block or not self._is_in_initialisers(scopes[-1], at)):
                    scopes[-1].begins = at + 1
            elif token == ";":
                scope.begins = at + 1
            elif token in _CALLS_WITH_A_RESULT and scope.in_function and self.lines[at] != scope.line:
                self._own_line(at)

    def _is_in_initialisers(self, scope: _Scope, brace: int) -> bool:
        return scope.is_block or self.tokens[brace + 1 : brace + 2] in ([","], ["{"])

    def _in_block(self, scope: _Scope, at: int) -> None:
        tokens, token = self.tokens, self.tokens[at]
        if at == scope.begins:
            is_label = token == "case" or tokens[at + 1 : at + 2] == [":"]
            if is_label and ":" in tokens[at : at + 64]:
                scope.begins = tokens.index(":", at) + 1
            elif token not in _NOT_COUNTED and token != "while" and self._may_begin(at):
                counter = self._counter(at, "work" if scope.is_outermost else "branch")
                self.plain[at] = f"{counter}; {self.plain[at]}"
        elif token not in ("{", ";", "[") and self._is_governed(at):
            # No later `else` can join this `if`.
            self.plain[at] = f"if ({self._counter(at)}) {{}} else {self.plain[at]}"
        if token in _LOOPS:
            self._count_loop(at)

    def _is_governed(self, at: int) -> bool:
        """Whether a statement starts here that stands without braces after an `if`, an `else` or a loop."""
        tokens = self.tokens
        if tokens[at - 1] != ")":
            return tokens[at - 1] in ("else", "do") and tokens[at + 1] != "constexpr"
        return tokens[self.partner[at - 1] - 1] in ("if", "constexpr", *_LOOPS)

    def _may_begin(self, at: int) -> bool:
        """After the braces of a lambda, the expression goes on."""
        return self.tokens[at - 1] != "}" or self.tokens[at].isidentifier()

    def _opened(self, outer: _Scope, at: int) -> _Scope:
        unit = self.unit
        if bodies.opens_block(unit, at, outer.is_block):
            return _Scope(outer.name, at + 1, True, True, outer.line)
        if bodies.opens_lambda(unit, at):
            name = "lambda"
        elif outer.is_block or not (name := bodies.function_name(unit, outer.begins, at)):
            inner = bodies.class_name(unit, outer.begins, at)
            return _Scope(
                _joined(outer.name, inner), at + 1, False, outer.in_function and not inner, outer.line
            )
        line = self.lines[at]
        scope = _Scope(_joined(outer.name, name), at + 1, True, True, line, is_outermost=True)
        for each in self.lines[outer.begins : at + 1] if name != "lambda" else [line]:
            unit.places.functions.setdefault(each, scope.name)
        self.plain[at] += f" {FRAME} = ::npuscope::enter({line}, {self._marker()});"
        if name != "lambda" and "__simd_vf__" in self.tokens[outer.begins : at]:
            self.plain[at] += " ::npuscope::VectorScope npuscope_scope;"
        return scope

    def _count_loop(self, at: int) -> None:
        """The counter goes into the condition, which every pass reaches."""
        if self.tokens[at + 1 : at + 2] != ["("]:
            return
        first, end = at + 2, self.partner[at + 1]
        if self.tokens[at] == "for":
            first = self._after_semicolon(first, end)
            step = self._after_semicolon(first, end)
            if "(" in self.tokens[step:end]:
                self.plain[step] = f"{self._counter(step)}, {self.plain[step]}"
        # Nothing may go before a condition that declares, as in `while (int n = next())`.
        head, rest = self.tokens[first : first + 2], self.tokens[first + 2 : first + 4]
        declares = all(word.isidentifier() or word in ("*", "&") for word in head) and "=" in rest
        if first < end and not declares:
            condition = "true;" if self.tokens[first] == ";" else self.plain[first]
            meeting = f"::npuscope::converge({self._last_line(at)}), " if self.converges else ""
            self.plain[first] = f"{meeting}{self._counter(at)}, {condition}"

    def _last_line(self, at: int) -> int:
        """Of the statement that starts here."""
        while self.tokens[at] not in (";", "{", "}"):
            at = max(at, self.partner[at]) + 1
        return self.lines[self.partner[at] if self.tokens[at] == "{" else at]

    def _after_semicolon(self, at: int, end: int) -> int:
        while at < end and self.tokens[at] != ";":
            at = max(at, self.partner[at]) + 1
        return at + 1

    def _own_line(self, name: int) -> None:
        """Only where the whole call is plain to see: names, members and subscripts, and then its brackets."""
        tokens, partner, first, end = self.tokens, self.partner, name, name + 1
        depth = 0
        while tokens[end] not in (";", "{", "}", ")") and (depth := depth + angle_step(tokens[end])) > 0:
            end = max(end, partner[end]) + 1
        end += tokens[name + 1] == "<"
        while tokens[(first := first - (tokens[first - 1] == "template")) - 1] in (".", "->", "::"):
            first -= 2
            while tokens[first] in (")", "]"):
                first = partner[first] - 1
            if not (is_name(tokens[first]) or tokens[first] == "this"):
                return
        if (
            tokens[end : end + 1] == ["("]
            and tokens[first - 1] in _BEFORE_AN_OPERAND
            and first > self._start()
        ):
            self._named(name)
            self.plain[first] = self.plain[first].removesuffix(tokens[first])
            self.plain[first] += f"(::npuscope::OnLine({self.lines[name]}), {tokens[first]}"
            self.plain[partner[end]] += ")"

    def _start(self) -> int:
        return next((scope.begins for scope in reversed(self.scopes) if scope.is_block), 0)

    def _named(self, at: int) -> int:
        self.unit.places.functions.setdefault(self.lines[at], self.scopes[-1].name)
        return self.lines[at]

    def _counter(self, at: int, kind: str = "branch") -> str:
        line = self.scopes[-1].line = self._named(at)
        return f"::npuscope::{kind}({line}, {self._marker()})"

    def _marker(self) -> int:
        self.unit.places.markers += 1
        return self.unit.places.markers


def _joined(outer: str, inner: str) -> str:
    return f"{outer}::{inner}" if outer and inner else outer or inner
