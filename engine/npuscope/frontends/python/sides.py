"""Which cores a kernel runs on. As on the chip, a mixed kernel is compiled once for each kind."""

from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar

from npuscope.frontends.python.builder import Builder, NotOnlyVector
from npuscope.frontends.python.values import Foreign, Refusal, describe
from npuscope.language.enums import KernelType
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, Memory, Mix
from npuscope.support.translation import tr

Evaluated = TypeVar("Evaluated")

_BOTH = Mix(1, 2)
_MIXES = {each.name: VECTOR_ONLY if "AIV" in each.name else CUBE_ONLY for each in KernelType}
_MIXES |= {KernelType.MIX_AIC_1_1.name: Mix(1, 1), KernelType.MIX_AIC_1_2.name: _BOTH}


def mix_of(kernel_type: Any) -> Mix | None:
    """Of a member of KernelType, which may be pyasc's own."""
    if kernel_type is None:
        return None
    name = kernel_type.name.rpartition(".")[2] if isinstance(kernel_type, Enum | Foreign) else ""
    if name not in _MIXES:
        raise Refusal(
            tr(
                "kernel_type is a member of asc.runtime.config.KernelType ({names}), not {given}.",
                names=", ".join(_MIXES),
                given=describe(kernel_type),
            )
        )
    return _MIXES[name]


def inferring(evaluate: Callable[[Mix | None], tuple[Builder, Evaluated]]) -> tuple[Builder, Evaluated]:
    """Compile a kernel without a `kernel_type` for the cores in whose memories it has tensors."""
    try:
        return evaluate(None)
    except NotOnlyVector:
        b, evaluated = evaluate(_BOTH)
    if b.memories <= {Memory.UB}:
        return evaluate(VECTOR_ONLY)
    return (b, evaluated) if Memory.UB in b.memories else evaluate(CUBE_ONLY)
