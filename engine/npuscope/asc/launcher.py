"""The `jit` decorator, which marks kernels and their helpers."""

from __future__ import annotations

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from npuscope.dtypes import DType
from npuscope.language.intrinsic import Marked
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

if TYPE_CHECKING:
    from npuscope.run import Run

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

_OPTIONS = ("auto_sync", "insert_sync", "always_compile", "kernel_type", "opt_level", "debug")
"""What pyasc takes at a launch as well as in the decorator."""


class JitFunction(Marked, Generic[Parameters, Result]):
    """A function in the kernel language. Kernels call it; Python launches it as `kernel[cores](...)`."""

    def __init__(self, function: Callable[Parameters, Result], options: dict[str, Any]) -> None:
        if not callable(function):
            raise InputError(tr("asc.jit marks a function, and takes its options by name."))
        functools.update_wrapper(self, function)
        self.function = function
        self.options = options

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        name = self.function.__name__
        raise InputError(tr("Say how many cores to launch {name} on: {name}[8](...).", name=name))

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Callable[..., Result]: ...

    def __getitem__(self, cores: int | tuple[Any, ...]) -> Callable[..., Run]:
        """The launch on `cores` cores. A stream after the number is ignored."""
        # These load numba and pandas, which declaring a kernel does not need.
        from npuscope.frontends.python.source import from_function
        from npuscope.launch.kernel import Kernel

        def launch(*arguments: Any, **keywords: Any) -> Run:
            declared = inspect.signature(self.function).parameters
            for_pyasc = [name for name in _OPTIONS if name in keywords and name not in declared]
            options = self.options | {name: keywords.pop(name) for name in for_pyasc}
            kernel = Kernel(from_function(self.function, options))
            keywords.setdefault("cores", cores[0] if isinstance(cores, tuple) and cores else cores)
            named = {name: _as_array(value) for name, value in keywords.items()}
            return kernel.launch(*map(_as_array, arguments), **named)

        return launch


def _as_array(value: Any) -> Any:
    """A torch tensor as a NumPy array over the same memory."""
    torch = sys.modules.get("torch")
    if torch is None or not isinstance(value, torch.Tensor):
        return value
    if value.device.type != "cpu":
        raise InputError(
            tr("A tensor is on {device}. npuscope takes CPU tensors: call .cpu() on it.", device=value.device)
        )
    dtype = DType.parse(str(value.dtype))
    return value.detach().view(getattr(torch, f"int{dtype.bits}")).numpy().view(dtype.numpy)


@overload
def jit(function: Callable[Parameters, Result], /) -> JitFunction[Parameters, Result]: ...
@overload
def jit(
    *, auto_sync: bool = True, insert_sync: bool | None = None, **options: Any
) -> Callable[[Callable[Parameters, Result]], JitFunction[Parameters, Result]]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """Mark a kernel or a helper.

    `auto_sync=False` turns off the barriers and flags that Huawei's compiler adds between vector calls
    and around scalar accesses. `kernel_type`, from `asc.runtime.config.KernelType`, says which cores make a
    block. pyasc's other options are accepted and have no effect.
    """
    if function is None:
        return lambda function: JitFunction(function, options)
    return JitFunction(function, options)
