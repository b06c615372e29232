"""Gives a case's tensors other sizes, so that they still fit each other."""

import math
import re
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from itertools import product

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.recipes.folder.cases.case import Case, Origin, Tensor
from npuscope.recipes.folder.definition import Definition
from npuscope.support.integers import ceil_div

ENOUGH_ELEMENTS = 1 << 16
"""In the largest tensor, for every core to have work."""
QUICK_ELEMENTS = 1 << 22
"""In all tensors together."""
_AIM = 1 << 17
_MANY_ROWS = 1 << 15
_COUNTS_ROWS = re.compile(r"(tokens|rows|active_num)$", re.IGNORECASE)


def misfit(case: Case) -> float:
    """Below 1 for a case that is large enough but quick, and least for the best of those."""
    distance = abs(math.log2(max(case.size, 1) / (2 * _AIM))) / 100
    return distance + (not (case.size >= ENOUGH_ELEMENTS and case.total <= QUICK_ELEMENTS))


def has_many_rows(case: Case) -> bool:
    """Those are slow to run, as many kernels take a row at a time."""
    return any(math.prod(x.shape[:-1]) > _MANY_ROWS for each in case.tensors.values() for x in each)


def rescaled(case: Case, definition: Definition) -> Iterator[Case]:
    """Larger or smaller ones, each with one length changed wherever it occurs. The outermost comes first."""
    inputs = [x for port in definition.inputs if not port.is_small for x in case.tensors.get(port.name, ())]
    lead = max((x for x in inputs if not x.is_constant), key=lambda tensor: tensor.size, default=None)
    # A sample's kernel often takes only the shape that its README gives.
    if lead is None or not case.size or case.origin is Origin.README:
        return
    # A test works out its offsets and lengths for its own shapes.
    if case.origin is Origin.PYTHON_TEST and any(x.values and x is not lead for x in inputs):
        return
    wanted = _AIM / (case.size if case.size > _AIM else lead.size or 1)
    for length in dict.fromkeys(each for each in lead.shape if each > 1):
        factor = wanted ** (1 / lead.shape.count(length))
        new = length * math.ceil(factor) if factor > 1 else max(math.ceil(length * factor), 1)
        for multiples in (False, True):
            yield _changed(case, definition, partial(_with_length, length, new, multiples))
    if lead.shape and wanted > 1:
        yield following(case, definition, lead.shape, (lead.shape[0] * math.ceil(wanted), *lead.shape[1:]))


def following(case: Case, definition: Definition, old: Shape, new: Shape) -> Case:
    """The case in which a tensor of the shape `old` has `new`, and the others go with it."""
    return case if old == new else _changed(case, definition, partial(_follow, old, new))


def _changed(case: Case, definition: Definition, change: Callable[[Shape], Shape]) -> Case:
    shapes = {tensor.shape for each in case.tensors.values() for tensor in each}
    largest = max(sorted(shapes), key=math.prod, default=())
    shortened = {
        (old, new) for shape in shapes for old, new in _lengths(shape, change(shape)) if 0 < new < old
    }

    def changed(name: str, tensor: Tensor) -> Tensor:
        if tensor.is_constant or definition.ports[name].is_small:
            # Its values may be another tensor's shape.
            is_shape = tensor.values in shapes and len(tensor.shape) == 1 and min(tensor.values or [0]) > 1
            values = change(tuple(map(int, tensor.values or ()))) if is_shape else None
            return replace(tensor, values=values, shape=(len(values),)) if values else tensor
        shape = change(tensor.shape)
        if tensor.dtype is DType.UINT8 and tensor.shape == _as_bits(largest) != largest:
            shape = _as_bits(change(largest))
        return _within(
            shortened, tensor if shape == tensor.shape else replace(tensor, shape=shape, values=None)
        )

    tensors = {name: [changed(name, tensor) for tensor in each] for name, each in case.tensors.items()}
    rows = {shape[0]: change(shape)[0] for shape in sorted(shapes) if shape and change(shape)}
    attributes = dict(case.attributes)
    for name, value in case.attributes.items():
        if name.lower().endswith("shape") and isinstance(value, list) and value in map(list, shapes):
            attributes[name] = list(change(tuple(value)))
        elif _COUNTS_ROWS.search(name) and type(value) is int and value > 1:
            attributes[name] = rows.get(value, value)
    return replace(case, tensors=tensors, attributes=attributes, is_resized=True)


def _as_bits(shape: Shape) -> Shape:
    """Of a mask with a bit for each element, which Huawei's operators pad to 128."""
    return (16 * ceil_div(math.prod(shape), 128),)


def _lengths(old: Shape, new: Shape) -> Iterator[tuple[int, int]]:
    """Where the rank changes, any axis may have become any other."""
    return zip(old, new, strict=True) if len(old) == len(new) else product(old, new)


def _within(shortened: Collection[tuple[int, int]], tensor: Tensor) -> Tensor:
    """Integers that could index an axis before it was shortened still can."""
    if tensor.dtype is None or tensor.dtype.is_float or tensor.bounds is None:
        return tensor
    low, high = tensor.bounds
    length = min((new for old, new in shortened if new <= max(high, -low - 1) <= old), default=None)
    if length is None:
        return tensor
    return replace(
        tensor, values=None, bounds=(min(max(low, -length), length - 1), max(min(high, length - 1), -length))
    )


def _with_length(old: int, new: int, multiples: bool, shape: Shape) -> Shape:
    """With `multiples`, a first axis such as rows times experts changes in proportion."""
    return tuple(
        length // old * new if length == old or (multiples and not axis and length % old == 0) else length
        for axis, length in enumerate(shape)
    )


def _follow(old: Shape, new: Shape, shape: Shape) -> Shape:
    rank = len(shape)
    if shape == old:
        return new
    if math.prod(shape) == 1 or not old or not new:
        return shape
    if rank < len(old) and shape == old[-rank:]:
        return new[-min(rank, max(len(new) - 1, 1)) :]
    if rank > len(old) and shape[: len(old)] == old:
        return (*new, *(new[-1] if length == old[-1] else length for length in shape[len(old) :]))
    if shape in (old[:-1], (*old[:-1], 1)):
        return (*new[:-1], *shape[len(old) - 1 :]) or (1,)
    if rank == len(old) and shape[:-1] == old[:-1]:
        return (*new[:-1], _in_proportion(shape[-1], old[-1], new[-1]))
    lengths = {old[0]: new[0], old[-1]: new[-1]} if len(old) != len(new) else dict(zip(old, new, strict=True))
    if rank == len(old) == len(new):
        # An axis of 1 is broadcast, unless the tensor is the same one rearranged.
        kept = 0 if math.prod(shape) == math.prod(old) else 1
        return tuple(
            to if length == was != kept else length for length, was, to in zip(shape, old, new, strict=True)
        )
    return tuple(length if length == 1 else lengths.get(length, length) for length in shape)


def _in_proportion(length: int, old: int, new: int) -> int:
    """Half or twice the last axis stays so, as in a gated activation. Any other length is its own."""
    return length * new // old if 2 * length == old or length == 2 * old else length
