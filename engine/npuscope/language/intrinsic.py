"""How the language declares a call. The compiler binds a kernel's arguments against these signatures."""

from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias, TypeVar, cast

from npuscope.machine.isa import Op
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

Function = TypeVar("Function", bound=Callable[..., Any])

Mask: TypeAlias = int | Sequence[int]
"""The number of leading lanes of each repeat, or one bit a lane as `[lanes 0 to 63, lanes 64 to 127]`."""


def kernel_only() -> NoReturn:
    raise InputError(tr("This call has a meaning only inside a kernel. Launch one with kernel[cores](...)."))


class Instruction:
    """A call that is one machine operation. Its parameters' names say which fields they fill."""

    def __init__(self, op: Op, signature: Any, **fixed_fields: int) -> None:
        self.op = op
        self.signature = signature
        self.fixed_fields = fixed_fields
        self.__doc__ = signature.__doc__

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        kernel_only()


def instruction(op: Op, **fixed_fields: int) -> Callable[[Function], Function]:
    """Declare that a function is the machine operation `op`."""

    def declare(signature: Function) -> Function:
        return cast(Function, Instruction(op, signature, **fixed_fields))

    return declare


class Marked:
    """A function that `asc.jit` has marked."""

    function: Callable[..., Any]


def jit() -> NoReturn:
    """What the name `asc.jit` stands for in a kernel's source, whose decorators are read and never run."""
    kernel_only()
