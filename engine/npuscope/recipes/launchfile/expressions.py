"""The arithmetic of launch files: Python's syntax for numbers, walked and never executed.

A value is a number, a bool, a dtype's name, or a flat tuple of those.
"""

import ast
import math
import operator
import warnings
from collections.abc import Callable
from functools import lru_cache, partial, reduce
from typing import Any

from npuscope.dtypes import DType
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

CHARACTERS = 1000
INTEGER_BITS = 128
_LARGEST_EXPONENT = 1100
"""Enough for the smallest float64, and quick to work out before the result is refused."""

Lookup = Callable[[str], Any]
"""The value of a name such as `tile` or `x.size`."""


def _bounded(grow: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def checked(base: Any, exponent: Any) -> Any:
        if abs(exponent) > _LARGEST_EXPONENT:
            raise OverflowError
        return grow(base, exponent)

    return checked


_OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: _bounded(operator.pow),
    ast.LShift: _bounded(operator.lshift),
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Not: operator.not_,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}

_ON_NUMBERS: dict[str, Callable[..., Any]] = {
    "ceil_div": ceil_div,
    "align_up": lambda amount, unit: ceil_div(amount, unit) * unit,
    "align_down": lambda amount, unit: amount // unit * unit,
    "min": min,
    "max": max,
    "abs": abs,
    "ceil": math.ceil,
    "floor": math.floor,
    "sqrt": math.sqrt,
    "log2": math.log2,
}
_ON_OTHERS: dict[str, tuple[type, str, Callable[[Any], Any]]] = {
    "sizeof": (str, marked("a dtype"), lambda name: DType.parse(name).size),
    "len": (tuple, marked("a list"), len),
    "prod": (tuple, marked("a list"), lambda items: reduce(partial(_apply, operator.mul), items, 1)),
}
FUNCTIONS = (*_ON_NUMBERS, *_ON_OTHERS)

_CONSTANTS = {"true": True, "false": False, "inf": math.inf, "nan": math.nan}


def evaluate(text: str, lookup: Lookup) -> Any:
    """The value of an expression, or an InputError that says what is wrong with it."""
    try:
        return _value(_syntax(text), lookup)
    except ZeroDivisionError:
        raise InputError(tr("{text} divides by zero.", text=text)) from None
    except OverflowError:
        raise InputError(
            tr(
                "{name} is too large: whole numbers may have {bits} bits.",
                name=text,
                bits=INTEGER_BITS,
            )
        ) from None
    except (TypeError, ValueError):
        raise InputError(
            tr("{text} gives a function or an operator values that it does not take.", text=text)
        ) from None


def constant(name: str) -> Any:
    """What a name means where no parameter has it: a dtype, `true`, `inf` and so on. Otherwise None."""
    try:
        return _CONSTANTS[name] if name in _CONSTANTS else str(DType.parse(name))
    except InputError:
        return None


@lru_cache(maxsize=1024)
def _syntax(text: str) -> ast.expr:
    if len(text) > CHARACTERS:
        raise InputError(
            tr(
                "An expression may have {characters:,} characters. Name its parts as parameters.",
                characters=CHARACTERS,
            )
        )
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            return ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError, MemoryError):
        raise InputError(
            tr(
                '"{text}" is not arithmetic. Write it as in Python, such as "ceil_div(length, 8) * 2".',
                text=text,
            )
        ) from None


def _value(node: ast.expr, lookup: Lookup) -> Any:
    def of(part: ast.expr) -> Any:
        return _value(part, lookup)

    match node:
        case ast.Constant(value=int() | float() as number):
            return _number(number)
        case ast.Name(id=name):
            return lookup(name)
        case ast.Attribute(value=ast.Name(id=owner), attr=name):
            return lookup(f"{owner}.{name}")
        case ast.BinOp(op=sign) if type(sign) in _OPERATORS:
            return _apply(_OPERATORS[type(sign)], of(node.left), of(node.right))
        case ast.UnaryOp(op=sign) if type(sign) in _OPERATORS:
            return _apply(_OPERATORS[type(sign)], of(node.operand))
        case ast.BoolOp(op=sign):
            return (all if isinstance(sign, ast.And) else any)(_number(of(part)) for part in node.values)
        case ast.Compare(ops=signs) if all(type(x) in (*_OPERATORS, ast.Eq, ast.NotEq) for x in signs):
            values = [of(part) for part in (node.left, *node.comparators)]
            return all(map(_holds, signs, values, values[1:]))
        case ast.IfExp():
            return of(node.body if _number(of(node.test)) else node.orelse)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return flat(tuple(map(of, items)))
        case ast.Subscript() if not isinstance(node.slice, ast.Slice):
            return _item(of(node.value), of(node.slice), node)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            return _call(name, [of(part) for part in node.args])
    hint = tr(" For a power, write **.") if isinstance(getattr(node, "op", None), ast.BitXor) else ""
    raise InputError(
        tr(
            "{text} is not something that a launch file can work out.{hint}",
            text=ast.unparse(node),
            hint=hint,
        )
    )


def flat(items: tuple[Any, ...]) -> tuple[Any, ...]:
    if any(isinstance(item, tuple | dict) for item in items):
        raise InputError(tr("A list here holds numbers, and no other lists."))
    return items


def _number(value: Any) -> Any:
    if not isinstance(value, int | float):
        if isinstance(value, str):
            raise InputError(tr("Arithmetic takes numbers, and this is the dtype {value}.", value=value))
        if isinstance(value, tuple):
            raise InputError(tr("Arithmetic takes numbers, and this is a list."))
        raise InputError(tr("Arithmetic takes numbers, and this is not a real number."))
    if isinstance(value, int) and value.bit_length() > INTEGER_BITS:
        raise OverflowError
    return value


def _apply(function: Callable[..., Any], *values: Any) -> Any:
    return _number(function(*map(_number, values)))


def _holds(sign: ast.cmpop, left: Any, right: Any) -> bool:
    if isinstance(sign, ast.Eq | ast.NotEq):
        return (left == right) == isinstance(sign, ast.Eq)
    return _apply(_OPERATORS[type(sign)], left, right)


def _item(items: Any, index: Any, node: ast.Subscript) -> Any:
    if not isinstance(items, tuple) or not -len(items) <= index < len(items):
        raise InputError(tr("{text} has no item {index}.", text=ast.unparse(node.value), index=index))
    return items[index]


def _call(name: str, values: list[Any]) -> Any:
    if name in _ON_NUMBERS:
        return _apply(_ON_NUMBERS[name], *values)
    if name not in _ON_OTHERS:
        hint = did_you_mean(name.lower(), FUNCTIONS) or tr(" There are {names}.", names=", ".join(FUNCTIONS))
        raise InputError(tr("There is no function {name}.{hint}", name=name, hint=hint))
    kind, noun, function = _ON_OTHERS[name]
    if len(values) != 1 or not isinstance(values[0], kind):
        raise InputError(tr("{name} takes {noun}.", name=name, noun=tr(noun)))
    return function(values[0])
