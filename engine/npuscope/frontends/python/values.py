"""What an expression is worth at compile time: a Python constant, a tuple, or one of these."""

from __future__ import annotations

import ast
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from enum import Enum
from types import ModuleType
from typing import Any, Protocol, TypeAlias

from npuscope.dtypes import DType
from npuscope.frontends.words import worded
from npuscope.language import DataType
from npuscope.support.errors import SourceError
from npuscope.support.translation import tr

next_serial = itertools.count().__next__


class Refusal(Exception):
    """Source that cannot be compiled. The evaluator adds the line."""

    def __init__(self, message: str) -> None:
        super().__init__(worded(message))


@contextmanager
def refusing_at(file: str, line: int) -> Iterator[None]:
    """Give a line to a Refusal that comes from outside any statement."""
    try:
        yield
    except Refusal as refusal:
        raise SourceError(str(refusal), file, line) from None
    except (RecursionError, MemoryError):
        raise SourceError(tr("The source is nested too deeply. Split it up."), file, line) from None


@dataclass(frozen=True)
class Scalar:
    """A number that is known only at run time. Its register is written once."""

    register: int
    dtype: DType


Number: TypeAlias = Scalar | int | float


@dataclass(frozen=True)
class Counting:
    """A `range`."""

    start: Number
    stop: Number
    step: Number


@dataclass(eq=False)
class Object:
    """A tensor, queue, struct, instance or call frame. `Builder.state` holds the members that changed."""

    kind: Any
    """A class of `asc`, a Class, or the Function whose frame this is."""
    members: dict[str, Any] = field(default_factory=dict)
    serial: int = field(default_factory=next_serial)


class Scope(Protocol):
    """The names around a function."""

    file: str
    text: str
    is_library: bool

    def find(self, name: str, before: int | None = None) -> Any:
        """The value or Deferred that `name` has, at the end or before a line. Raises KeyError."""

    def names(self) -> list[str]: ...


class Unset(Enum):
    PENDING = "what a GlobalTensor or TBuf lacks until it is given memory"
    MEMBER = "a variable or member that was never assigned"


@dataclass(eq=False)
class Deferred:
    """A definition outside any kernel. It is evaluated only if a kernel uses it."""

    node: ast.expr | ast.ClassDef
    scope: Scope
    line: int
    """Its names mean what they meant before this line."""
    value: Any = Unset.MEMBER


@dataclass(frozen=True, eq=False)
class Function:
    node: ast.FunctionDef
    scope: Scope


@dataclass(frozen=True, eq=False)
class Class:
    name: str
    members: dict[str, Any]
    """With those that it inherits."""
    base: Class | None = None
    is_struct: bool = False


@dataclass(frozen=True)
class Member:
    """A field of a Struct."""

    type: DType | Class
    default: Any


@dataclass(frozen=True)
class Method:
    receiver: Any
    function: Any


@dataclass(frozen=True)
class Foreign:
    """Something imported that kernels cannot use, by its dotted name."""

    name: str


@dataclass(frozen=True)
class Unusable:
    """Stands for a variable that has no one value here. Only reading it is an error."""

    reason: str
    """A marked message, with the field `name` and perhaps `where`."""
    where: str | int = ""


def is_number(value: Any) -> bool:
    return isinstance(value, Scalar | int | float)


def is_integer(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, Scalar) and not value.dtype.is_float)


def is_a(value: Any, kind: type) -> bool:
    return isinstance(value, Object) and isinstance(value.kind, type) and issubclass(value.kind, kind)


def is_record(value: Any) -> bool:
    """Whether this is an object whose members are fixed, so that two of a kind can be merged."""
    return is_a(value, object) or (isinstance(value, Object) and getattr(value.kind, "is_struct", False))


def is_constant(value: Any) -> bool:
    if isinstance(value, tuple | dict):
        return all(map(is_constant, value.values() if isinstance(value, dict) else value))
    if isinstance(value, Counting):
        return is_constant((value.start, value.stop, value.step))
    return not isinstance(value, Scalar | Object | Method)


def class_name(instance: Object) -> str:
    return instance.kind.name if isinstance(instance.kind, Class) else instance.kind.__name__


def describe(value: Any) -> str:
    """A value as an error message names it."""
    match value:
        case Scalar():
            return tr("a run-time {dtype}", dtype=value.dtype)
        case Object():
            return tr("a {kind}", kind=class_name(value))
        case Function():
            return tr("the function {name}", name=value.node.name)
        case Class():
            return tr("the class {name}", name=value.name)
        case Foreign():
            return value.name
        case Enum():
            return f"{type(value).__name__}.{value.name}"
        case DataType():
            return tr("the dtype {dtype}", dtype=value)
        case tuple():
            return tr("a sequence of {count}", count=len(value))
        case Counting():
            return tr("a range")
        case dict():
            return tr("a dict")
        case int() | float() | str() | range() | None:
            return repr(value)[:40]
    if isinstance(value, ModuleType):
        return value.__name__.replace("npuscope.language", "npuscope.asc")
    return getattr(value, "__name__", tr("a method") if isinstance(value, Method) else tr("a declaration"))
