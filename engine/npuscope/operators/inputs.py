"""Reading what a caller gives `profile`: tensors, or a shape and a dtype."""

import math
from collections.abc import Mapping
from operator import index
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.wording import listed
from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape, parse_shape, shape_text
from npuscope.operators.description import Job, Operator
from npuscope.support.errors import InputError, shown
from npuscope.support.translation import tr, trn

_MAX_RANK = 32
_MAX_EXTENT = 1 << 56
"""NumPy refuses even an empty array whose other axes multiply to more than it can address."""


def read_request(operator: Operator, data: Any, shape: Any, dtype: Any) -> tuple[Arrays, Shape, DType]:
    """The given tensors by name (none, if they are to be seeded), with their shape and dtype."""
    shape = None if shape is None else read_shape(operator.named_shape(shape))
    dtype = None if dtype is None else DType.parse(dtype)
    if data is None:
        return (
            {},
            operator.default_shape if shape is None else shape,
            operator.default_dtype if dtype is None else dtype,
        )
    tensors = read_tensors(operator, data)
    kinds = {name: (tensor.shape, DType.parse(tensor.dtype)) for name, tensor in tensors.items()}
    if len(set(kinds.values())) > 1:
        found = listed(
            tr("{name} is {shape} {dtype}", name=name, shape=shape_text(kind[0]), dtype=kind[1])
            for name, kind in kinds.items()
        )
        raise InputError(
            tr(
                "The inputs of {operator} must have one shape and dtype, but {found}.",
                operator=operator.name,
                found=found,
            )
        )
    own_shape, own_dtype = kinds[operator.inputs[0]]
    if shape not in (None, own_shape) or dtype not in (None, own_dtype):
        raise InputError(
            tr(
                "The data is {shape} {dtype}, which shape and dtype contradict. Leave them "
                "out, or convert the data first.",
                shape=shape_text(own_shape),
                dtype=own_dtype,
            )
        )
    return tensors, own_shape, own_dtype


def split_prepared(operator: Operator, data: Any) -> tuple[Any, Arrays]:
    """`data` without the tensors that the host would otherwise prepare, and those."""
    if not isinstance(data, Mapping) or not data.keys() & set(operator.prepares):
        return data, {}
    others = {name: value for name, value in data.items() if name not in operator.prepares}
    return others or None, {name: read_array(data[name]) for name in operator.prepares if name in data}


def check_prepared(operator: Operator, job: Job, given: Arrays) -> None:
    kinds = operator.prepared_kinds(job)
    for name, array in given.items():
        if name not in kinds:
            raise InputError(
                tr("With these knobs, {operator} takes no {name}.", operator=operator.name, name=name)
            )
        check_kind(operator.name, name, kinds[name], array)


def check_kind(owner: str, name: str, wanted: tuple[Shape, DType], given: NDArray[Any]) -> None:
    if (kind := (given.shape, DType.parse(given.dtype))) != wanted:
        raise InputError(
            tr(
                "{owner} takes {name} as {shape} {dtype}, and is given {given_shape} {given_dtype}.",
                owner=owner,
                name=name,
                shape=shape_text(wanted[0]),
                dtype=wanted[1],
                given_shape=shape_text(kind[0]),
                given_dtype=kind[1],
            )
        )


def read_shape(shape: Any) -> Shape:
    if isinstance(shape, str):
        shape = parse_shape(shape)
    try:
        lengths = tuple(map(index, shape if np.iterable(shape) else [shape]))
    except TypeError:
        lengths = (-1,)
    if any(length < 0 for length in lengths):
        raise InputError(
            tr("A shape is whole numbers from 0 up, such as (4096, 4096); not {shape}.", shape=shown(shape))
        )
    if len(lengths) > _MAX_RANK:
        raise InputError(
            tr(
                "A shape may have {max_rank} axes, and this one has {count}.",
                max_rank=_MAX_RANK,
                count=len(lengths),
            )
        )
    if math.prod(filter(None, lengths)) > _MAX_EXTENT:
        raise InputError(
            tr(
                "That shape is past the limit of any tensor: {lengths}. Use a smaller one.",
                lengths=shown(lengths),
            )
        )
    return lengths


def read_tensors(operator: Operator, data: Any) -> dict[str, NDArray[Any]]:
    names = operator.inputs
    if isinstance(data, Mapping):
        arrays = [data[name] for name in names] if data.keys() == set(names) else []
    elif isinstance(data, tuple) or (isinstance(data, list) and all(hasattr(each, "shape") for each in data)):
        arrays = list(data)
    else:
        arrays = [data]
    if len(arrays) != len(names):
        raise InputError(
            trn(
                "{operator} takes one array.",
                "{operator} takes {count} arrays, as data=({names}).",
                len(names),
                operator=operator.name,
                names=", ".join(names),
            )
        )
    return dict(zip(names, map(read_array, arrays), strict=True))


def read_array(value: Any) -> NDArray[Any]:
    if not hasattr(value, "__array__") and not isinstance(value, list | int | float):
        raise InputError(tr("data must be a NumPy array, not {kind}.", kind=type(value).__name__))
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        raise InputError(tr("data cannot be read as a NumPy array: {error}", error=error)) from error
    if array.dtype == np.dtype("V2"):
        raise InputError(
            tr("data has the dtype V2, as NumPy saves bfloat16. Pass data.view(ml_dtypes.bfloat16).")
        )
    return array
