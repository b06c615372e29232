"""PyTorch's functions of tensors, on NumPy's arrays. They are those with which tests make their inputs."""

import math
import operator
from collections import namedtuple
from collections.abc import Callable
from typing import Any

import ml_dtypes
import numpy as np

DTYPES = {
    **{name: np.dtype(name) for name in ("bool", "float16", "float32", "float64")},
    **{name: np.dtype(name) for bits in (8, 16, 32, 64) for name in (f"int{bits}", f"uint{bits}")},
    **{name: np.dtype(getattr(ml_dtypes, name)) for name in ("bfloat16", "float8_e4m3fn", "float8_e5m2")},
    **{name: np.dtype(code) for name, code in {"half": "f2", "float": "f4", "double": "f8"}.items()},
    **{name: np.dtype(code) for name, code in {"short": "i2", "int": "i4", "long": "i8"}.items()},
}
MANY = 1 << 18
"""Beyond this many random floats, none is drawn: see `blank`."""

Ranked = namedtuple("Ranked", "values indices")


def is_float(dtype: Any) -> bool:
    return "float" in np.dtype(dtype).name


def blank(shape: Any, dtype: Any) -> Any:
    """Floats that take no memory, and stay so through views, casts and arithmetic."""
    return np.broadcast_to(np.array(np.nan, dtype), shape)


def is_blank(x: Any) -> bool:
    return isinstance(x, np.ndarray) and x.size > MANY and not x.flags.writeable and np.isnan(x.flat[0])


def cast(x: Any, dtype: Any) -> Any:
    return blank(x.shape, dtype) if is_blank(x) and is_float(dtype) else x.astype(dtype)


def lengths(given: tuple[Any, ...]) -> tuple[int, ...]:
    """A shape is one sequence, or its lengths one by one."""
    return tuple(map(int, given[0] if len(given) == 1 and isinstance(given[0], list | tuple) else given))


def _elementwise(function: Callable[..., Any]) -> Callable[..., Any]:
    """As in PyTorch, neither integers nor a tensor without axes widen a float."""

    def apply(*operands: Any) -> Any:
        arrays = [x for x in operands if isinstance(x, np.ndarray)]
        if any(x.ndim for x in arrays):
            operands = tuple(x.item() if getattr(x, "ndim", 1) == 0 else x for x in operands)
            arrays = [x for x in arrays if x.ndim]
        floats = [x.dtype for x in arrays if is_float(x.dtype)]
        dtype = max(floats, key=lambda each: each.itemsize, default=np.float32)
        if any(map(is_blank, arrays)):
            return blank(np.broadcast_shapes(*(x.shape for x in arrays)), dtype)
        result = np.asarray(function(*operands))
        return result.astype(dtype, copy=False) if is_float(result.dtype) else result

    return apply


def _sort(x: Any, axis: int = -1, descending: bool = False, stable: bool = True) -> Ranked:
    order = np.argsort(-x.astype("f8") if descending else x, axis, kind="stable")
    return Ranked(np.take_along_axis(x, order, axis), order)


def _topk(x: Any, k: int, axis: int = -1, largest: bool = True, sorted: bool = True) -> Ranked:
    return Ranked(*(each.take(range(k), axis) for each in _sort(x, axis, largest)))


def _extreme(pairwise: Any, place: Any) -> Callable[..., Any]:
    def extreme(x: Any, axis: Any = None, keepdims: bool = False) -> Any:
        if isinstance(axis, np.ndarray):
            return pairwise(x, axis)
        values = pairwise.reduce(x, axis, keepdims=keepdims)
        return values if axis is None else Ranked(values, place(x, axis, keepdims=keepdims))

    return extreme


def _flatten(x: Any, start_dim: int = 0, end_dim: int = -1) -> Any:
    first, end = start_dim % max(x.ndim, 1), end_dim % max(x.ndim, 1) + 1
    return x.reshape(*x.shape[:first], math.prod(x.shape[first:end]), *x.shape[end:])


def _expand(x: Any, *shape: Any) -> Any:
    wanted = lengths(shape)
    own = (1,) * (len(wanted) - x.ndim) + x.shape
    return np.broadcast_to(x, [old if new == -1 else new for old, new in zip(own, wanted, strict=True)])


def _split(x: Any, sizes: Any, axis: int = 0) -> Any:
    ends = np.cumsum(sizes)[:-1].tolist() if np.ndim(sizes) else range(sizes, x.shape[axis], sizes)
    return tuple(np.split(x, list(ends), axis))


def _cat(parts: Any, axis: int = 0) -> Any:
    return np.concatenate([x for x in parts if x.shape != (0,)] or parts, axis)


def _normalize(x: Any, p: float = 2, axis: int = 1, eps: float = 1e-12) -> Any:
    return x if is_blank(x) else x / np.maximum(np.linalg.norm(x, p, axis, keepdims=True), eps)


def _softmax(x: Any, axis: int, dtype: Any = None) -> Any:
    powers = np.exp(x - x.max(axis, keepdims=True))
    return (powers / powers.sum(axis, keepdims=True)).astype(dtype or x.dtype)


_OPERATORS = "add sub mul truediv floordiv mod pow and or xor lshift rshift eq ne lt le gt ge neg invert abs"
OPERATORS = {name: _elementwise(getattr(operator, f"__{name}__")) for name in _OPERATORS.split()}
_BY_ELEMENT = {
    **{x: getattr(np, x) for x in ("exp", "log", "sqrt", "sin", "cos", "tanh", "floor", "ceil", "round")},
    **{x: getattr(np, x) for x in ("minimum", "maximum", "remainder", "floor_divide", "isnan", "isinf")},
    **{
        f"{kind}_{x}": getattr(np, f"{kind}_{x}")
        for kind in ("bitwise", "logical")
        for x in ("and", "or", "not")
    },
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "silu": lambda x: x / (1 + np.exp(-x)),
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "masked_fill": lambda x, mask, value: np.where(mask, value, x),
}
_SAME = "sum prod mean all any argmax argmin cumsum stack tril triu searchsorted diff unique outer matmul"
FUNCTIONS: dict[str, Callable[..., Any]] = {
    **OPERATORS,
    **{name: _elementwise(function) for name, function in _BY_ELEMENT.items()},
    **{name: getattr(np, name) for name in _SAME.split()},
    **{name: lambda x, name=name: cast(x, DTYPES[name]) for name in DTYPES if not name[-1].isdigit()},
    "bfloat16": lambda x: cast(x, DTYPES["bfloat16"]),
    "div": lambda x, y, rounding_mode=None: OPERATORS[{None: "truediv", "floor": "floordiv"}[rounding_mode]](
        x, y
    ),
    "clamp": lambda x, min=None, max=None: _elementwise(np.clip)(x, min, max),
    "where": lambda mask, *pair: _elementwise(np.where)(mask, *pair) if pair else np.nonzero(mask),
    "nonzero": np.argwhere,
    "max": _extreme(np.maximum, np.argmax),
    "min": _extreme(np.minimum, np.argmin),
    "sort": _sort,
    "argsort": lambda *given, **named: _sort(*given, **named).indices,
    "topk": _topk,
    "gather": lambda x, axis, index: np.take_along_axis(x, index, axis),
    "index_select": lambda x, axis, index: x.take(index, axis),
    "clone": lambda x: cast(x, x.dtype),
    "reshape": lambda x, *shape: x.reshape(lengths(shape)),
    "view": lambda x, *to: x.view(to[0]) if isinstance(to[0], np.dtype) else x.reshape(lengths(to)),
    "flatten": _flatten,
    "squeeze": lambda x, axis=None: x.squeeze(axis) if axis is None or x.shape[axis] == 1 else x,
    "unsqueeze": np.expand_dims,
    "transpose": np.swapaxes,
    "t": np.transpose,
    "permute": lambda x, *order: x.transpose(lengths(order)),
    "expand": _expand,
    "repeat": lambda x, *counts: np.tile(x, lengths(counts)),
    "repeat_interleave": np.repeat,
    "cat": _cat,
    "concat": _cat,
    "split": _split,
    "chunk": lambda x, count, axis=0: _split(x, -(-x.shape[axis] // count), axis),
    "normalize": _normalize,
    "softmax": _softmax,
}
