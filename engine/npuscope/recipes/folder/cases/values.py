"""Valid contents for a case that has none. Integers take their order from examples, which run on a device."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.recipes.folder.cases.case import Case, Origin, Tensor
from npuscope.recipes.folder.definition import Definition

_MOST_VALUES = 1 << 18
_PROBABILITY = re.compile(r"(^|_)(ps?|probs?)$", re.IGNORECASE)
_OF_GROUPS = re.compile(r"group|offset|cu_|cum|start|ptr|split|len|cnt|count|num", re.IGNORECASE)


def with_valid_values(
    case: Case, examples: Callable[[], Sequence[Case]], definition: Definition, seed: int
) -> Case:
    """Random integers are no permutation, and do not divide the rows into groups."""
    if case.origin in (Origin.SYSTEM_TEST, Origin.PYTHON_TEST):
        return case
    tensors = dict(case.tensors)
    for port in definition.inputs:
        tensor, *others = case.tensors.get(port.name, [Tensor(())])
        if _PROBABILITY.search(port.name) and tensor.dtype and tensor.dtype.is_float and not others:
            tensors[port.name] = [replace(tensor, bounds=tensor.bounds or (0.1, 1))]
        is_index = tensor.dtype in (DType.INT32, DType.INT64) and port.choices != definition.lead.choices
        is_open = is_index and tensor.values is None
        if is_open and not (others or port.is_small) and 1 < tensor.size <= _MOST_VALUES:
            drawn = (_like(each, case, port.name, definition, seed) for each in examples())
            if values := next(filter(None, drawn), None):
                tensors[port.name] = [replace(tensor, values=tuple(values))]
    return replace(case, tensors=tensors)


def _like(example: Case, case: Case, name: str, definition: Definition, seed: int) -> list[int] | None:
    shown = example.tensors[name][0].values if name in example.tensors else None
    shapes = [
        (example.tensors[port.name][0].shape, case.tensors[port.name][0].shape)
        for port in definition.inputs
        if port.name != name and port.name in example.tensors and port.name in case.tensors
    ]
    if not shown or len(shown) < 2 or not shapes:
        return None
    count, (old, new) = case.tensors[name][0].size, shapes[0]
    if sorted(shown) == list(range(len(shown))) and _can_index(shapes, len(shown), count):
        return list(map(int, np.random.default_rng(seed).permutation(count)))
    if not (old and new and _OF_GROUPS.search(name)):
        return None
    if shown[-1] == old[0] and all(one <= other for one, other in pairwise(shown)):
        skipped = int(shown[0] != 0)
        return [new[0] * (at + skipped) // (count - 1 + skipped) for at in range(count)]
    if sum(shown) == old[0] and min(shown) >= 0:
        return [new[0] * (at + 1) // count - new[0] * at // count for at in range(count)]
    return None


def _can_index(shapes: Sequence[tuple[Shape, Shape]], shown: int, count: int) -> bool:
    """Whether each axis that the example's indices may run along, in the first input with one, is as long."""
    for old, new in shapes:
        if axes := [axis for axis, length in enumerate(old) if length >= shown]:
            return all(new[axis] >= count for axis in axes) if len(old) == len(new) else False
    return True
