"""Follows the tests or the `main` of a C++ file, and lists the calls that each makes. Nothing is compiled."""

import re
from collections import ChainMap
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import partial
from typing import Any

from npuscope.recipes.folder.cases.expressions import (
    CLOSERS,
    TOKEN,
    Call,
    Expression,
    Name,
    after_angles,
    closing,
    method_of,
    repeated,
    split,
)

Names = MutableMapping[str, Any]

_MOST_TESTS = 60
_MOST_STEPS = 4000
"""Statements of one test."""
_MOST_ROUNDS = 32
_NOT_FOLLOWED = re.compile(r"Create\w*Tensor\w*|SetConstInput|GetPlatFormInfos")
_QUALIFIERS = ("const", "constexpr", "static", "inline", "unsigned", "struct", "*", "&", "&&", "::")
_RESULT = "return"


class _Spent(Exception):
    """A test has taken all its steps."""


def calls_by_test(code: str) -> Iterator[tuple[int, list[Call]]]:
    """For each test that expects no failure: its line and its calls. `code` has no comments."""
    file = File(code)
    for line, suite, body in file.tests[:_MOST_TESTS]:
        for parameter in file.parameters.get(suite, [None])[:_MOST_TESTS]:
            yield line, file.follow(body, parameter)


class File:
    def __init__(self, code: str) -> None:
        self.tests: list[tuple[int, str, list[str]]] = []
        self.parameters: dict[str, list[Any]] = {}
        self._functions: dict[str, list[tuple[list[list[str]], list[str]]]] = {}
        self._structs: dict[str, list[tuple[str, str, Any]]] = {}
        self._calls: list[Call] = []
        self._globals: Names = {}
        self._steps, self._parameter = 0, None
        code = re.sub(
            r"^[ \t]*#[ \t]*define[ \t]+(\w+)[ \t]+([-\w.:]+)[ \t]*$", r"auto \1 = \2;", code, flags=re.M
        )
        code = re.sub(r"^[ \t]*#(?:.*\\\n)*.*", lambda found: "\n" * found[0].count("\n"), code, flags=re.M)
        matches = list(TOKEN.finditer(code))
        self._line_of = lambda at: code.count("\n", 0, matches[at].start()) + 1
        with suppress(_Spent, RecursionError):
            self._read_outline([match[0] for match in matches])

    def follow(self, body: list[str], parameter: Any) -> list[Call]:
        self._calls, self._steps, self._parameter = [], 0, parameter
        with suppress(_Spent, RecursionError):
            self._block(body, ChainMap({}, self._globals))
        return self._calls

    def calls_of(self, function: str, arguments: list[Any]) -> list[Call]:
        self._calls, self._steps = [], 0
        with suppress(_Spent, RecursionError):
            if function in self._functions:
                self._enter(function, arguments)
        return self._calls

    def _answer(self, name: str, arguments: list[Any], owner: Any) -> Any:
        """The value of a call that a subclass knows."""
        return NotImplemented

    def _read_outline(self, tokens: list[str]) -> None:
        """Namespaces and classes are entered, so that their functions count as the file's."""
        start = at = 0
        while at < len(tokens):
            token, head = tokens[at], tokens[start:at]
            end = closing(tokens, at) if token in CLOSERS else at
            if token == "{" and head[:1] == ["struct"] and len(head) > 1 and ":" not in head:
                self._structs[head[1]] = self._fields(tokens[at + 1 : end])
                start = end + 1
            elif token == "{" and "=" not in head[: _find(head, "(")] and "(" in head:
                self._read_function(head, tokens[at + 1 : end], start)
                start = end + 1
            elif token == "{" and not {"namespace", "class", "struct", "extern"}.isdisjoint(head):
                start, end = at + 1, at
            elif token in (";", "}") or (token == ":" and len(head) == 1):
                self._steps = 0
                self._statement(head, self._globals)
                start = at + 1
            at = end + 1

    def _read_function(self, head: list[str], body: list[str], start: int) -> None:
        opening = head.index("(")
        name, parameters = head[opening - 1], split(head[opening + 1 : closing(head, opening)])
        if name == "main" or (name.startswith("TEST") and parameters and "GRAPH_FAILED" not in body):
            self.tests.append((self._line_of(start), "".join(parameters[0]) if parameters else "", body))
        self._functions.setdefault(name, []).append((parameters, body))

    def _fields(self, body: list[str]) -> list[tuple[str, str, Any]]:
        """The type, name and default of each."""
        found = filter(None, map(_declaration, split(body, ";")))
        return [(kind, name, self._initial(kind, rest, self._globals)) for kind, name, rest in found]

    def _block(self, tokens: Sequence[str], names: Names) -> None:
        at = 0
        while at < len(tokens) and _RESULT not in names:
            end = _statement_end(tokens, at)
            self._statement(list(tokens[at:end]), names)
            at = end

    def _statement(self, tokens: list[str], names: Names) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise _Spent
        tokens = tokens[:-1] if tokens[-1:] == [";"] else tokens
        first = tokens[0] if tokens else "using"
        if first == "{":
            self._block(tokens[1:-1], names)
        elif first in ("if", "for"):
            close = closing(tokens, 1)
            (self._branch if first == "if" else self._loop)(
                tokens[2:close], [*tokens[close + 1 :], ";"], names
            )
        elif first == "return":
            names[_RESULT] = self._value(tokens[1:], names)
        elif first not in ("using", "typedef", "while", "switch", "do", "delete"):
            self._assign(tokens, names)

    def _branch(self, condition: list[str], rest: list[str], names: Names) -> None:
        """Where the condition is unknown, the test is taken to go on."""
        end, holds = _statement_end(rest, 0), self._value(condition, names)
        if holds if isinstance(holds, int) else "return" not in rest[:end]:
            self._block(rest[:end], names)
        elif rest[end : end + 1] == ["else"]:
            self._block(rest[end + 1 :], names)

    def _loop(self, head: list[str], body: list[str], names: Names) -> None:
        parts = split(head, ";")
        counter = _declaration(parts[0]) if parts else None
        if counter and counter[2][:1] == [":"]:
            items = self._value(counter[2][1:], names)
            for item in items[:_MOST_ROUNDS] if isinstance(items, list) else ():
                names[counter[1]] = item
                self._block(body, names)
        elif counter and len(parts) == 3:
            self._assign(parts[0], names)
            for _ in range(_MOST_ROUNDS):
                if self._value(parts[1], names) is not True or not isinstance(names[counter[1]], int):
                    break
                step = names[counter[1]] + 1
                self._block(body, names)
                names[counter[1]] = step

    def _assign(self, tokens: list[str], names: Names) -> None:
        if declared := _declaration(tokens):
            kind, name, rest = declared
            first, *others = split(rest) or [[]]
            others = [each[each[:1] == ["*"] :] for each in others]
            for own, initial in [(name, first), *((each[0], each[1:]) for each in others if each)]:
                value = self._initial(kind, initial, names)
                is_copy = type(value) is list and {"&", "*"}.isdisjoint(tokens[: len(tokens) - len(rest)])
                names[own] = _copied(value) if is_copy else value
        elif len(sides := split(tokens, "=")) == 2:
            target, value = sides[0], self._value(sides[1], names)
            if len(target) == 1:
                names[target[0]] = value
            elif len(target) == 3 and isinstance(owner := names.get(target[0]), dict):
                owner[target[2]] = value
            elif target[1:3] == [".", "back"] and isinstance(owner := names.get(target[0]), list):
                owner[-1:] = [value]
            elif target[1:2] == ["["] and isinstance(owner := names.get(target[0]), list):
                index = self._value(target[2:-1], names)
                if type(index) is int and 0 <= index < len(owner):
                    owner[index] = value
        else:
            self._value(tokens, names)

    def _initial(self, kind: str, rest: list[str], names: Names) -> Any:
        """`rest` follows a declaration's name."""
        if rest[:1] == ["["]:
            return self._initial(f"vector {kind}", rest[closing(rest, 0) + 1 :], names)
        if not rest and kind in ("Shape", "StorageShape"):
            return [] if kind == "Shape" else [[], []]
        if not rest:
            return [] if kind.startswith("vector") else self._as(kind, []) if kind in self._structs else None
        is_plain = rest[0] == "=" or (rest[0] == "{" and not kind.endswith("Para"))
        value = self._value(rest[rest[0] == "=" :] if is_plain else [kind.split()[0], *rest], names)
        if kind.startswith("vector") and rest[0] == "(":
            return repeated(value, 0) if type(value) is int else value
        is_scalar = re.fullmatch(r"u?int\d*(_t)?|size_t|float|double|bool|string|DataType|Format", kind)
        if is_scalar and isinstance(value, list):
            return value[0] if value else 0
        return self._as(kind, value)

    def _as(self, kind: str, value: Any) -> Any:
        """A list in braces becomes the struct that it initialises."""
        if type(value) is not list:
            return value
        if kind.startswith("vector "):
            return [self._as(kind.removeprefix("vector "), each) for each in value]
        if kind not in self._structs:
            return value
        return {
            name: self._as(own, value[index]) if index < len(value) else deepcopy(default)
            for index, (own, name, default) in enumerate(self._structs[kind])
        }

    def _value(self, tokens: Sequence[str], names: Names) -> Any:
        return Expression(tokens, names, partial(self._call, names)).value()

    def _call(self, names: Names, name: str, written: list[list[str]], owner: Any) -> Any:
        arguments = [self._value(each, names) for each in written]
        if (answer := self._answer(name, arguments, owner)) is not NotImplemented:
            return answer
        if isinstance(owner, list) and (answer := method_of(owner, name, arguments)) is not NotImplemented:
            return answer
        if owner is None and name in self._structs:
            return self._as(name, arguments)
        if name == "GetParam":
            kind = next(
                (each for each in self._structs if "param" in each.lower() or "case" in each.lower()), ""
            )
            return self._as(kind, self._parameter)
        if name.startswith("INSTANTIATE_TEST") and len(arguments) > 2 and isinstance(arguments[2], Call):
            listed = arguments[2][0] if arguments[2].name == "ValuesIn" and arguments[2] else arguments[2]
            self.parameters["".join(written[1])] = listed if isinstance(listed, list) else []
        if owner is None and name in self._functions and not _NOT_FOLLOWED.match(name):
            return self._enter(name, arguments)
        call = Call(name, arguments, written)
        self._calls.append(call)
        for each in written:
            # What a call fills in is known by that call.
            if len(each) == 2 and each[0] == "&" and names.get(each[1], Name()) is None:
                names[each[1]] = call
        if re.match(r"Create\w*Tensor", name) and written and len(written[-1]) == 1:
            names[written[-1][0]] = call
        return call if owner is None else owner

    def _enter(self, name: str, arguments: list[Any]) -> Any:
        overloads = self._functions[name]
        parameters, body = min(overloads, key=lambda each: (len(each[0]) < len(arguments), len(each[0])))
        names: Names = ChainMap({}, self._globals)
        for index, declared in enumerate(map(_declaration, parameters)):
            if declared:
                kind, own, rest = declared
                given = index < len(arguments)
                names[own] = self._as(kind, arguments[index]) if given else self._initial(kind, rest, names)
        self._block(body, names)
        return names.get(_RESULT)


def _copied(value: Any) -> Any:
    """A vector, or the two of a storage shape."""
    return [list(each) if type(each) is list else each for each in value]


def _find(tokens: list[str], token: str) -> int:
    return tokens.index(token) if token in tokens else len(tokens)


def _statement_end(tokens: Sequence[str], at: int) -> int:
    if at < len(tokens) and tokens[at] == "{":
        return closing(tokens, at) + 1
    if at < len(tokens) and tokens[at] in ("if", "for", "while", "switch"):
        end = _statement_end(tokens, closing(tokens, at + 1) + 1)
        has_else = tokens[at] == "if" and end < len(tokens) and tokens[end] == "else"
        return _statement_end(tokens, end + 1) if has_else else end
    while at < len(tokens) and tokens[at] != ";":
        at = closing(tokens, at) + 1 if tokens[at] in CLOSERS else at + 1
    return at + 1


def _declaration(tokens: list[str]) -> tuple[str, str, list[str]] | None:
    """The type's last name, with `vector` before it for a list; the name declared; and what follows."""
    kinds, at = list[str](), 0
    while at < len(tokens) and (tokens[at] in _QUALIFIERS or tokens[at].isidentifier()):
        token, after = tokens[at], after_angles(tokens, at + 1)
        if token in ("vector", "SmallVector", "array", "initializer_list") and after > at + 1:
            inner = [
                each for each in next(iter(split(tokens[at + 2 : after - 1])), []) if each.isidentifier()
            ]
            kinds.append(f"vector {inner[-1] if inner else ''}")
        elif token not in _QUALIFIERS and tokens[after : after + 1] != ["::"]:
            kinds.append(token)
        at = after
    is_followed_well = at == len(tokens) or tokens[at] in ("=", "(", "{", "[", ",", ":")
    return (kinds[-2], kinds[-1], tokens[at:]) if len(kinds) > 1 and is_followed_well else None
