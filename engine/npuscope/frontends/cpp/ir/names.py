"""What a mangled name says of its function."""

import ctypes
import re
from dataclasses import dataclass
from functools import cache, lru_cache

_OPERATOR = re.compile(r"operator(?:<<=?|>>=?|<=>|[<>]=?|->\*?|\(\)|,)")
_INHERITED_CONSTRUCTOR = re.compile(r"CI[12](?:N|S|\d)")
_BRACKET = re.compile(r"[<({\[]|[>)}\]]")


@dataclass(frozen=True)
class Name:
    path: str
    """Such as `AscendC::LocalTensor::GetValue`, with no template arguments."""
    parameters: list[str]
    is_const: bool
    is_constructor: bool


@cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL("libstdc++.so.6")


def demangled(symbol: str) -> str:
    demangle, free = _library()["__cxa_demangle"], _library().free
    demangle.restype = ctypes.c_void_p
    if not symbol.startswith("_Z") or not (text := demangle(symbol.encode(), None, None, None)):
        return symbol
    try:
        return ctypes.string_at(text).decode()
    finally:
        free(ctypes.c_void_p(text))


@lru_cache(maxsize=1 << 14)
def name_of(symbol: str) -> Name:
    text = demangled(symbol).replace("(anonymous namespace)::", "")
    operators = _OPERATOR.findall(text)
    text = _OPERATOR.sub("operator@", text)
    opening = _last_opening(text)
    path = _outside_brackets(text[:opening]).replace("operator@ ", "operator@")
    path = re.split(r"(?<!operator) ", path.strip())[-1].lstrip("*&")
    listed = _outside_brackets(text[opening + 1 : text.rfind(")")])
    owner, own = ["", *path.split("::")][-2:]
    return Name(
        path.replace("operator@", operators[-1]) if operators else path,
        [each.strip() for each in listed.split(",") if each.strip()] if opening < len(text) else [],
        text.endswith(") const"),
        owner == own or bool(_INHERITED_CONSTRUCTOR.search(symbol)),
    )


def _last_opening(text: str) -> int:
    """Of the parameters, or else the end."""
    depth = 0
    for at in range(text.rfind(")"), -1, -1):
        depth += (text[at] == ")") - (text[at] == "(")
        if not depth:
            return at
    return len(text)


def _outside_brackets(text: str) -> str:
    pieces, depth, start = [], 0, 0
    for bracket in _BRACKET.finditer(text.replace("operator[]", "operator__")):
        if not depth:
            pieces.append(text[start : bracket.start()])
        depth = max(depth + (1 if bracket[0] in "<({[" else -1), 0)
        start = bracket.end()
    return "".join(pieces) + ("" if depth else text[start:])
