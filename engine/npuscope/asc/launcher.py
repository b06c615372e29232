"""The `jit` decorator, which marks kernels and their helpers."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Generic, ParamSpec, TypeVar, overload

from npuscope.errors import InputError

if TYPE_CHECKING:
    from npuscope.run import Run

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class JitFunction(Generic[Parameters, Result]):
    """A function in the kernel language. Kernels call it; Python launches it as `kernel[cores](...)`."""

    def __init__(self, function: Callable[Parameters, Result], options: dict[str, Any]) -> None:
        functools.update_wrapper(self, function)
        self.function = function
        self.options = options

    def __call__(self, *arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        name = self.function.__name__
        raise InputError(f"Say how many cores to launch {name} on: {name}[8](...).")

    if TYPE_CHECKING:

        def __get__(self, instance: object, owner: type) -> Callable[..., Result]: ...

    def __getitem__(self, cores: int | tuple[Any, ...]) -> Callable[..., Run]:
        """The launch on `cores` cores. A stream after the number is ignored."""
        raise NotImplementedError


@overload
def jit(function: Callable[Parameters, Result], /) -> JitFunction[Parameters, Result]: ...
@overload
def jit(
    *, auto_sync: bool = True, insert_sync: bool | None = None, **options: Any
) -> Callable[[Callable[Parameters, Result]], JitFunction[Parameters, Result]]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """Mark a kernel or a helper.

    `auto_sync=False` turns off the barriers and flags that Huawei's compiler adds between vector calls
    and around scalar accesses. pyasc's other options are accepted and have no effect.
    """
    if function is None:
        return lambda function: JitFunction(function, options)
    return JitFunction(function, options)
