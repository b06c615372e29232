"""Finds what a call to something built in does."""

import math
from collections.abc import Callable, Hashable
from enum import Enum
from typing import Any, NamedTuple, TypeVar

from npuscope import language as asc
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.lowering.instructions import lower_instruction
from npuscope.frontends.python.lowering.signatures import bind
from npuscope.frontends.python.values import Object, Refusal, describe
from npuscope.language.intrinsic import Instruction, jit
from npuscope.support.translation import tr

Lowering = TypeVar("Lowering", bound=Callable[..., Any])

_LOWERINGS: dict[Any, tuple[Any, Callable[..., Any]]] = {}
_MARKERS = (asc.Struct, asc.GlobalAddress, asc.BaseTensor, asc.Array, jit)
"""Named in annotations and bases, but not called by kernels."""
_FOLDED = (
    *(asc.DataType.sizeof, asc.DataType.is_float, asc.DataType.is_int, asc.DataType.is_signed),
    *(asc.DataType.is_unsigned, asc.get_data_block_size_in_bytes, asc.static_range, asc.DataType),
    *(math.ceil, math.floor, math.gcd, math.exp, math.log, math.log2),
)
"""Cheap functions without effects. Python calls them, on plain constants only."""


class Handover(NamedTuple):
    """A lowering's answer that a function written in the kernel language makes the call."""

    function: Callable[..., Any]
    arguments: list[Any]


def lowers(*callees: Any, like: Any = None) -> Callable[[Lowering], Lowering]:
    """Register a lowering. It gets the builder, then the arguments by the names of the callee's signature.

    `like` stands in for a callee that has no typed signature.
    """

    def register(lowering: Lowering) -> Lowering:
        _LOWERINGS.update({callee: (like or callee, lowering) for callee in callees})
        return lowering

    return register


def is_built_in(value: Any) -> bool:
    if not isinstance(value, Hashable) or not callable(value):
        return False
    return (
        isinstance(value, Instruction)
        or value in _LOWERINGS
        or value in _FOLDED + _MARKERS
        or _is_params(value)
    )


def _is_params(value: Any) -> bool:
    return isinstance(value, type) and value.__module__ in (asc.params.__name__, asc.cube_params.__name__)


def lower(b: Builder, callee: Any, arguments: list[Any], keywords: dict[str, Any]) -> Any:
    b.spend(4)
    if isinstance(callee, Instruction):
        return lower_instruction(b, callee, bind(callee.op.label, callee.signature, arguments, keywords))
    if not callable(callee) or callee in _MARKERS:
        raise Refusal(tr("A kernel cannot call {callee}.", callee=describe(callee)))
    title = callee.__name__
    if _is_params(callee):
        return Object(callee, bind(title, callee, arguments, keywords))
    if callee in _LOWERINGS:
        declaration, lowering = _LOWERINGS[callee]
        return lowering(b, **bind(title, declaration, arguments, keywords))
    is_enum_member = isinstance(callee, type) and issubclass(callee, Enum) and len(arguments) == 1
    if callee in _FOLDED or is_enum_member:
        return fold(callee, arguments, keywords)
    raise Refusal(tr("A kernel cannot call {callee}.", callee=title))


def fold(function: Callable[..., Any], arguments: list[Any], keywords: dict[str, Any]) -> Any:
    """Let Python make a call, on plain constants."""
    title = function.__name__
    if keywords or not all(isinstance(each, int | float | str | asc.DataType) for each in arguments):
        raise Refusal(
            tr(
                "{title} takes compile-time constants only. Mark the parameter with asc.ConstExpr.",
                title=title,
            )
        )
    try:
        return function(*arguments)
    except (TypeError, ValueError, OverflowError, AttributeError, ZeroDivisionError) as error:
        raise Refusal(
            tr(
                "{title} cannot take {arguments}: {error}.",
                title=title,
                arguments=", ".join(map(describe, arguments)),
                error=error,
            )
        ) from None
