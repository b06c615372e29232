"""Seeded tensors that look like what kernels meet, in any dtype."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr

_CHUNK = 1 << 18
"""Elements drawn at a time, so that a tensor costs little more than its own bytes."""
_LARGEST = 1e30


@dataclass(frozen=True)
class Parameter:
    """A number that shapes a distribution. Integer dtypes have a default of their own, on their scale."""

    name: str
    label: str
    for_floats: float
    for_integers: float
    low: float = -_LARGEST
    high: float = _LARGEST

    def default(self, dtype: DType) -> float:
        return float(self.for_floats if dtype.is_float or dtype is DType.BOOL else self.for_integers)


@dataclass(frozen=True)
class Distribution:
    """`draw(generator, count, **parameters)` gives that many real values."""

    title: str
    parameters: tuple[Parameter, ...]
    draw: Callable[..., NDArray[Any]]


def _normal(generator: np.random.Generator, count: int, mean: float, std: float) -> NDArray[Any]:
    return generator.standard_normal(count, np.float32) * std + mean


def _uniform(generator: np.random.Generator, count: int, low: float, high: float) -> NDArray[Any]:
    if low > high:
        raise InputError(
            tr(
                "The uniform distribution's low ({low:g}) must not be above its high ({high:g}).",
                low=low,
                high=high,
            )
        )
    return generator.uniform(low, high, count)


def _relu(generator: np.random.Generator, count: int, mean: float, std: float) -> NDArray[Any]:
    return np.maximum(_normal(generator, count, mean, std), 0)


def _student(generator: np.random.Generator, count: int, scale: float, freedom: float) -> NDArray[Any]:
    return generator.standard_t(freedom, count) * scale


def _runs(generator: np.random.Generator, count: int, length: float, std: float) -> NDArray[Any]:
    run_of_element = np.cumsum(generator.random(count) * length < 1)
    return _normal(generator, count + 1, 0, std)[run_of_element]


def _constant(_: np.random.Generator, count: int, value: float) -> NDArray[Any]:
    return np.full(count, value)


_MEAN = Parameter("mean", marked("Mean"), 0, 0)
_UNIT_STD = Parameter("std", marked("Std dev"), 1, 20, low=0)

DISTRIBUTIONS = {
    "normal": Distribution(
        marked("Normal weights"), (_MEAN, Parameter("std", marked("Std dev"), 0.02, 20, low=0)), _normal
    ),
    "uniform": Distribution(
        marked("Uniform"),
        (Parameter("low", marked("Low"), -1, 0), Parameter("high", marked("High"), 1, 100)),
        _uniform,
    ),
    "relu": Distribution(marked("ReLU activations"), (_MEAN, _UNIT_STD), _relu),
    "heavy_tailed": Distribution(
        marked("Heavy-tailed (Student's t)"),
        (
            Parameter("scale", marked("Scale"), 0.02, 10, low=0),
            Parameter("freedom", marked("Freedom"), 2, 2, 0.1, 1000),
        ),
        _student,
    ),
    "runs": Distribution(
        marked("Runs of equal values"),
        (Parameter("length", marked("Mean length"), 8, 8, 1, 10_000), _UNIT_STD),
        _runs,
    ),
    "constant": Distribution(marked("Constant"), (Parameter("value", marked("Value"), 1, 1),), _constant),
}


def generate(
    shape: Sequence[int],
    dtype: Any,
    distribution: str = "normal",
    seed: int = 0,
    *,
    limits: Limits | None = None,
    **parameters: float,
) -> NDArray[Any]:
    """A tensor drawn from one of DISTRIBUTIONS. Equal arguments give equal bytes.

    Floats round to nearest, integers round and saturate, and a bool is true where the value is positive.
    """
    element = DType.parse(dtype)
    values = _checked_parameters(distribution, element, parameters)
    if not isinstance(seed, Integral) or not 0 <= int(seed) < 1 << 256:
        raise InputError(
            tr("The seed must be a whole number from 0 up, below 2^256; not {seed}.", seed=shown(seed))
        )
    tensor = _allocate(shape, element, limits or Limits())
    flat = tensor.reshape(-1)
    generator = np.random.default_rng(seed)
    with np.errstate(over="ignore"):
        for first in range(0, flat.size, _CHUNK):
            chunk = flat[first : first + _CHUNK]
            chunk[:] = _quantise(DISTRIBUTIONS[distribution].draw(generator, chunk.size, **values), element)
    return tensor


def _checked_parameters(distribution: str, dtype: DType, given: dict[str, float]) -> dict[str, float]:
    if distribution not in DISTRIBUTIONS:
        hint = did_you_mean(str(distribution), DISTRIBUTIONS) or tr(
            " Use one of {names}.", names=", ".join(DISTRIBUTIONS)
        )
        raise InputError(
            tr("There is no distribution named {distribution}.{hint}", distribution=distribution, hint=hint)
        )
    known = {parameter.name: parameter for parameter in DISTRIBUTIONS[distribution].parameters}
    for name, value in given.items():
        if name not in known:
            names = tr(" and ").join(known)
            raise InputError(
                tr(
                    "The {distribution} distribution takes {names}, not {name}.",
                    distribution=distribution,
                    names=names,
                    name=name,
                )
            )
        low, high = known[name].low, known[name].high
        if not isinstance(value, Real) or not low <= value <= high:
            raise InputError(
                tr(
                    "The {name} must be a number from {low:g} to {high:g}, not {value!r}.",
                    name=name,
                    low=low,
                    high=high,
                    value=value,
                )
            )
    return {name: float(given.get(name, parameter.default(dtype))) for name, parameter in known.items()}


def _allocate(shape: Sequence[int], dtype: DType, limits: Limits) -> NDArray[Any]:
    size = math.prod(map(int, shape)) * dtype.size
    if size > limits.tensor_bytes:
        raise InputError(
            tr(
                "A {dtype} tensor of shape {shape} takes {size:,} bytes, and the limit is "
                "{limit:,}. Use a smaller shape.",
                dtype=dtype,
                shape=tuple(shape),
                size=size,
                limit=limits.tensor_bytes,
            )
        )
    try:
        return np.empty(shape, dtype.numpy)
    except ValueError as error:
        raise InputError(
            tr("No tensor can have the shape {shape}: {error}.", shape=tuple(shape), error=error)
        ) from error


def _quantise(values: NDArray[Any], dtype: DType) -> NDArray[Any]:
    if dtype.is_float:
        return np.abs(values) if dtype is DType.FLOAT8_E8M0FNU else values
    if dtype is DType.BOOL:
        return values > 0
    bounds = np.iinfo(dtype.numpy)
    # The largest 64-bit integers have no double; the one below them converts without wrapping.
    highest = min(float(bounds.max), math.nextafter(bounds.max + 1, 0))
    return np.clip(np.rint(values, dtype=np.float64), bounds.min, highest)
