"""The arrays of a launch file: drawn, filled, listed or read from a file."""

import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape, shape_text
from npuscope.formats.tensors import StoredTensor, list_tensors, pick_tensor
from npuscope.frontends.parameters import is_whole_in, limits_of
from npuscope.recipes.launchfile.access import Access
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_RAW_ENDINGS = (".bin", ".raw")

FileName = str | Mapping[str, str]
"""A path, or a table of `path` and `tensor`."""


def path_of(file: FileName) -> str:
    return file if isinstance(file, str) else file["path"]


def is_raw(file: FileName) -> bool:
    """Whether the file is bare bytes, as `ndarray.tofile` writes, with no shape or dtype of its own."""
    return path_of(file).lower().endswith(_RAW_ENDINGS)


def listing(file: FileName, access: Access) -> dict[str, StoredTensor]:
    return list_tensors(access.path(path_of(file)), os.path.basename(path_of(file)))


def stored(file: FileName, access: Access) -> StoredTensor:
    return pick_tensor(listing(file, access), None if isinstance(file, str) else file.get("tensor"))


def read(file: FileName, access: Access, shape: Shape, dtype: DType, limits: Limits) -> NDArray[Any]:
    """A file's values in that shape. Bare bytes are read as `dtype`; any other file keeps its own."""
    wanted, name = math.prod(shape), path_of(file)
    if is_raw(file):
        path = access.path(name)
        if not path.is_file():
            raise InputError(tr("There is no file at {path}.", path=name))
        if (size := path.stat().st_size) != wanted * dtype.size:
            raise InputError(
                tr(
                    "{name} has {size:,} bytes, and {shape} {dtype} takes {wanted:,}.",
                    name=name,
                    size=size,
                    shape=shape_text(shape),
                    dtype=dtype,
                    wanted=wanted * dtype.size,
                )
            )
        return np.fromfile(path, dtype.numpy).reshape(shape)
    tensor = stored(file, access)
    if tensor.size != wanted:
        raise InputError(
            tr(
                "{name} is {stored}, which does not fill {shape}.",
                name=name,
                stored=shape_text(tensor.shape),
                shape=shape_text(shape),
            )
        )
    return tensor.read(limits).reshape(shape)


def listed(values: Any, shape: Shape, dtype: DType) -> NDArray[Any]:
    if not isinstance(values, tuple) or len(values) != math.prod(shape):
        raise InputError(
            tr(
                "The shape {shape} takes a list of {count:,} values.",
                shape=shape_text(shape),
                count=math.prod(shape),
            )
        )
    return np.array([_element(each, dtype) for each in values], dtype.numpy).reshape(shape)


def filled(value: Any, shape: Shape, dtype: DType) -> NDArray[Any]:
    return np.broadcast_to(_element(value, dtype), shape)


def _element(value: Any, dtype: DType) -> NDArray[Any]:
    if not isinstance(value, int | float):
        raise InputError(tr("An element is a number, not {value}.", value=value))
    if dtype.is_float:
        with np.errstate(over="ignore"):
            return np.array(float(value)).astype(dtype.numpy)
    if not is_whole_in(dtype, value):
        low, high = limits_of(dtype)
        raise InputError(
            tr(
                "{dtype} holds whole numbers from {low:,} to {high:,}, not {value}.",
                dtype=dtype,
                low=low,
                high=high,
                value=value,
            )
        )
    return np.array(int(value), dtype.numpy)
