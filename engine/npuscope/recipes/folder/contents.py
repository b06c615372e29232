"""What a tensor holds before the launch, where that is not random."""

import math
import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.frontends.parameters import is_whole_in
from npuscope.operators.profiling import unwritten
from npuscope.recipes.folder.definition import Port
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_ASCENDING = re.compile(r"^sort|offsets$|ptr$", re.IGNORECASE)


def initial(port: Port, shape: Shape, dtype: DType) -> NDArray[Any]:
    """InitValue fills the memory with a value of its own type, whatever the tensor's is."""
    if not port.initial:
        return unwritten(shape, dtype)
    pattern, nbytes = np.frombuffer(port.initial[dtype], np.uint8), math.prod(shape) * dtype.size
    return np.tile(pattern, ceil_div(nbytes, len(pattern)))[:nbytes].view(dtype.numpy).reshape(shape)


def as_indices(name: str, drawn: NDArray[Any], low: float, high: float, seed: int) -> NDArray[Any]:
    """Distinct where the range has room, as cores that scatter to one place race; and sorted if so named."""
    held = np.iinfo(drawn.dtype)
    first, last = max(math.ceil(low), held.min), min(math.floor(high), held.max)
    if 1 < drawn.size <= last - first + 1 < 1 << 62:
        drawn.flat[:] = first + np.random.default_rng(seed).choice(
            last - first + 1, drawn.size, replace=False
        )
    return np.sort(drawn) if drawn.ndim and _ASCENDING.search(name) else drawn


def filled(name: str, numbers: Sequence[int | float], array: NDArray[Any]) -> NDArray[Any]:
    dtype = DType.parse(array.dtype)
    if len(numbers) not in (1, array.size):
        raise InputError(
            tr(
                "{name} has {size:,} elements, but is given {count:,} values.",
                name=name,
                size=array.size,
                count=len(numbers),
            )
        )
    for number in numbers:
        if not (dtype.is_float or is_whole_in(dtype, number)):
            raise InputError(
                tr(
                    "{name} is {dtype}, which cannot hold {number!r:.40}.",
                    name=name,
                    dtype=dtype,
                    number=number,
                )
            )
    with np.errstate(over="ignore"):
        array.reshape(-1)[:] = [float(str(each)) if dtype.is_float else int(each) for each in numbers]
    return array
