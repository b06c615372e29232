"""Works out the literals of C++ test code. What it cannot know is None, and no error."""

import operator
import re
from collections.abc import Callable, Sequence
from typing import Any

TOKEN = re.compile(
    r"""R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'|\.?\d(?:[eE][+-]|[\w.'])*|\w+"""
    r"|::|->|\+\+|--|&&|\|\||<<|[-+*/=!<>]=|\S"
)
CLOSERS = {"(": ")", "[": "]", "{": "}"}
_MOST_ITEMS = 1 << 16
_CONSTANTS = {"true": True, "false": False, "nullptr": None, "NULL": None}
_TRANSPARENT = re.compile(
    r"\w+_cast|CreateFrom|move|u?int\d*(_t)?|size_t|float|double|bool|string|AscendString"
)
_BINARY: tuple[dict[str, Callable[[Any, Any], Any]], ...] = (
    {"||": lambda left, right: left or right},
    {"&&": lambda left, right: left and right},
    {"==": operator.eq, "!=": operator.ne},
    {"<": operator.lt, ">": operator.gt, "<=": operator.le, ">=": operator.ge},
    {"<<": lambda left, right: left << min(right, 62)},
    {"+": operator.add, "-": operator.sub},
    {
        "*": operator.mul,
        "%": operator.mod,
        "/": lambda left, right: left / right if float in (type(left), type(right)) else left // right,
    },
)
"""The loosest first."""


class Name(str):
    """An identifier that has no value here, such as `DT_FLOAT`."""


class Call(list[Any]):
    """The arguments of a function or a constructor that is not followed, and what each was written as."""

    def __init__(self, name: str, arguments: Sequence[Any], written: Sequence[Sequence[str]] = ()) -> None:
        super().__init__(arguments)
        self.name, self.written = name, written


def closing(tokens: Sequence[str], at: int) -> int:
    """Where the bracket at `at` is closed, or else the end."""
    depth = 0
    for index in range(at, len(tokens)):
        depth += (tokens[index] in CLOSERS) - (tokens[index] in (")", "]", "}"))
        if not depth:
            return index
    return len(tokens)


def after_angles(tokens: Sequence[str], at: int) -> int:
    """Past the template arguments at `at`, if that is what they look like."""
    depth = 0
    for index in range(at, len(tokens) if tokens[at : at + 1] == ["<"] else at):
        token = tokens[index]
        if not re.fullmatch(r"\w+|::|[<>,*&\[\]]", token):
            break
        if not (depth := depth + (token == "<") - (token == ">")):
            return index + 1
    return at


def split(tokens: Sequence[str], separator: str = ",") -> list[list[str]]:
    parts, start, at = [], 0, 0
    while at < len(tokens):
        if tokens[at] == separator:
            parts.append(list(tokens[start:at]))
            start = at + 1
        at = closing(tokens, at) + 1 if tokens[at] in CLOSERS else max(after_angles(tokens, at), at + 1)
    return [*parts, list(tokens[start:])] if start < len(tokens) else parts


def repeated(count: Any, item: Any) -> list[Any]:
    return [item] * count if type(count) is int and count <= _MOST_ITEMS else []


def method_of(items: list[Any], name: str, arguments: list[Any]) -> Any:
    """What a vector, a shape or a storage shape answers; or NotImplemented."""
    if name in ("push_back", "emplace_back", "AppendDim"):
        items.append(arguments[0] if len(arguments) == 1 else arguments)
        return items
    if name in ("size", "GetDimNum", "empty"):
        return not items if name == "empty" else len(items)
    if name in ("at", "GetDim", "SetDim") and arguments and arguments[0] in range(len(items)):
        index = int(arguments[0])
        items[index : index + len(arguments[1:2])] = arguments[1:2]
        return items[index]
    if name == "SetDimNum" and arguments:
        items[:] = repeated(arguments[0], 0)
        return items
    if items and re.fullmatch(r"front|back|(Get|Mutable)(Origin|Storage)?Shape", name):
        return items[-1 if name == "back" or "Storage" in name else 0]
    return NotImplemented


class Expression:
    """`call` gives the value of a call, from its name, its arguments' tokens and the object that it is on."""

    def __init__(
        self, tokens: Sequence[str], names: Any, call: Callable[[str, list[list[str]], Any], Any]
    ) -> None:
        self._tokens, self._at, self._names, self._call = tokens, 0, names, call

    def value(self) -> Any:
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        chosen = self.value()
        other = self.value() if self._take(":") else None
        return other if condition in (False, 0) else chosen

    def _next(self) -> str:
        return self._tokens[self._at] if self._at < len(self._tokens) else ""

    def _take(self, *tokens: str) -> bool:
        found = self._next() in tokens
        self._at += found
        return found

    def _inside(self) -> list[str]:
        first, self._at = self._at + 1, closing(self._tokens, self._at) + 1
        return list(self._tokens[first : self._at - 1])

    def _of(self, tokens: Sequence[str]) -> Any:
        return Expression(tokens, self._names, self._call).value()

    def _binary(self, level: int) -> Any:
        left = self._unary()
        while (own := next((n for n, each in enumerate(_BINARY) if self._next() in each), -1)) >= level:
            sign = self._next()
            self._at += 1
            right = self._binary(own + 1)
            kind = str if sign in ("==", "!=") and isinstance(left, str) else int | float
            try:
                known = isinstance(left, kind) and isinstance(right, kind)
                is_settled = sign in ("&&", "||") and left is (sign == "||")
                left = left if is_settled else _BINARY[own][sign](left, right) if known else None
            except (ArithmeticError, TypeError, ValueError):
                left = None
            left = None if isinstance(left, int) and left.bit_length() > 64 else left
        return left

    def _unary(self) -> Any:
        sign = self._next()
        if not self._take("-", "!", "&", "*", "+"):
            return self._postfix(self._primary())
        value = self._unary()
        if sign in "-!":
            return (-value if sign == "-" else not value) if isinstance(value, int | float) else None
        return value

    def _primary(self) -> Any:
        token = self._next()
        if token == "{":
            return [self._of(part) for part in split(self._inside())]
        if token == "(":
            inside = self._inside()
            is_cast = re.fullmatch(r"[\w&]+", self._next()) and re.fullmatch(r"[\w:*]+", "".join(inside))
            return self._unary() if is_cast else self._of(inside)
        self._at += 1
        if token.endswith('"'):
            return token[token.index('"') + 1 : -1]
        if re.match(r"\.?\d", token):
            return _number(token)
        return self._named(token) if re.fullmatch(r"\w+|::", token) else None

    def _named(self, name: str) -> Any:
        self._at -= name == "::"
        while True:
            after = after_angles(self._tokens, self._at)
            self._at = after if self._tokens[after : after + 1] in (["("], ["{"], ["::"]) else self._at
            if not self._take("::"):
                break
            name = self._next()
            self._at += 1
        if self._next() not in ("(", "{"):
            return _CONSTANTS[name] if name in _CONSTANTS else self._names.get(name, Name(name))
        is_braced, parts = self._next() == "{", split(self._inside())
        if _TRANSPARENT.fullmatch(name) or (name == "vector" and not is_braced and len(parts) == 1):
            return self._of(parts[0]) if parts else None
        if name == "vector":
            items = [self._of(part) for part in parts]
            return repeated(*items) if len(items) == 2 and not is_braced else items
        return self._call(name, parts, None)

    def _postfix(self, value: Any) -> Any:
        while True:
            if self._next() == "[":
                index = self._of(self._inside())
                fits = isinstance(value, list) and type(index) is int and 0 <= index < len(value)
                value = value[index] if fits else None
            elif self._take(".", "->"):
                name = self._next()
                self._at = after_angles(self._tokens, self._at + 1)
                if self._next() == "(":
                    value = self._call(name, split(self._inside()), Name(name) if value is None else value)
                else:
                    value = value.get(name) if isinstance(value, dict) else None
            else:
                return value


def _number(token: str) -> int | float | None:
    text = token.replace("'", "")
    if whole := re.fullmatch(r"(0[xX][\da-fA-F]{1,16}|\d{1,20})[uUlL]*", text):
        return int(whole[1], 16 if "x" in text.lower() else 10)
    real = re.fullmatch(r"((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?)[fFlL]?", text)
    return float(real[1]) if real else None
