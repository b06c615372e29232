"""A stand-in for `torch.Tensor`."""

import operator
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from .arrays import FUNCTIONS, OPERATORS, Ranked, cast, is_blank
from .unknown import UNKNOWN, NotKnown, Unknown

_RENAMED = {"dim": "axis", "keepdim": "keepdims"}
_WITHOUT_EFFECT = ("device", "requires_grad", "pin_memory", "generator", "memory_format", "layout")


class Tensor:
    device = UNKNOWN
    __array_ufunc__ = None
    """NumPy then leaves arithmetic with a tensor to it."""

    def __init__(self, array: Any, is_unset: bool = False) -> None:
        self._array, self._is_unset, self._is_lost = np.asarray(array), is_unset, False

    def lend(self) -> None:
        """To code that is not followed, which is likely to fill a tensor that is still empty."""
        self._is_lost = self._is_unset

    def numpy(self) -> Any:
        if self._is_lost:
            raise NotKnown
        return self._array

    def __getattr__(self, name: str) -> Any:
        if name in ("shape", "dtype", "ndim", "item", "tolist"):
            return getattr(self.numpy(), name)
        if name in FUNCTIONS:
            return partial(on_tensors(FUNCTIONS[name]), self)
        if name.removesuffix("_") in FUNCTIONS:
            return lambda *given, **named: self._become(getattr(self, name[:-1])(*given, **named))
        raise AttributeError(name)

    def _become(self, other: "Tensor") -> "Tensor":
        if other.shape == self.shape:
            return self.copy_(other)
        self._array = other.numpy()
        return self

    def copy_(self, other: Any) -> "Tensor":
        self[...] = other
        return self

    fill_ = copy_

    def zero_(self) -> "Tensor":
        return self.copy_(0)

    def uniform_(self, low: float = 0, high: float = 1) -> "Tensor":
        return self.copy_(np.random.uniform(low, high, self.shape))

    def normal_(self, mean: float = 0, std: float = 1) -> "Tensor":
        return self.copy_(np.random.normal(mean, std, self.shape))

    def to(self, *given: Any, **named: Any) -> "Tensor":
        """Of all that it can be told, only a dtype matters."""
        told = (x.dtype if isinstance(x, Tensor) else x for x in (*given, *named.values()))
        dtype = next((each for each in told if isinstance(each, np.dtype)), self.dtype)
        return self if dtype == self.dtype else Tensor(cast(self.numpy(), dtype), self._is_unset)

    type = type_as = npu = cpu = contiguous = detach = pin_memory = requires_grad_ = to

    def size(self, dim: int | None = None) -> Any:
        return self.shape if dim is None else self.shape[dim]

    def dim(self) -> int:
        return len(self.shape)

    def numel(self) -> int:
        return int(self._array.size)

    def __getitem__(self, index: Any) -> "Tensor":
        return Tensor(self.numpy()[plain(index)])

    def __setitem__(self, index: Any, value: Any) -> None:
        self._is_unset = False
        if not is_blank(self._array):
            self._array[plain(index)] = plain(value)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.numpy(), dtype, copy=copy)

    def __iter__(self) -> Iterator["Tensor"]:
        return map(Tensor, self.numpy())

    def __len__(self) -> int:
        return len(self._array)

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __index__(self) -> int:
        return operator.index(self.item())

    def __float__(self) -> float:
        return float(self.item())


def plain(value: Any) -> Any:
    """With arrays for tensors."""
    if isinstance(value, Unknown):
        raise NotKnown
    if isinstance(value, list | tuple):
        return (list if isinstance(value, list) else tuple)(map(plain, value))
    return value.numpy() if isinstance(value, Tensor) else value


def on_tensors(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function of arrays, as PyTorch's callers see it."""

    def call(*given: Any, **named: Any) -> Any:
        kept = {_RENAMED.get(key, key): plain(x) for key, x in named.items() if key not in _WITHOUT_EFFECT}
        result = function(*plain(given), **kept)
        if isinstance(result, Ranked):
            return Ranked(*map(Tensor, result))
        return tuple(map(Tensor, result)) if isinstance(result, tuple) else Tensor(result)

    return call


for _name, _function in OPERATORS.items():
    setattr(Tensor, f"__{_name}__", on_tensors(_function))
    setattr(Tensor, f"__r{_name}__", on_tensors(lambda x, y, function=_function: function(y, x)))
