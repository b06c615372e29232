"""One launch that a test or an example describes, under the names of the operator's definition."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import Any

from npuscope.criteria import Tolerance
from npuscope.dtypes import DType
from npuscope.formats.shapes import Shape
from npuscope.recipes.folder.definition import ND, Definition, Port
from npuscope.recipes.folder.knobs import MAX_LIST, MAX_RANK, typed
from npuscope.support.errors import InputError


class Unusable(Exception):
    """A case that cannot be read, or that npuscope cannot launch."""


class Origin(IntEnum):
    """The most trustworthy first. A unit test never launches a kernel, so its tensors may not fit one."""

    SYSTEM_TEST = 0
    TILING_TEST = 1
    EXAMPLE = 2
    PYTHON_TEST = 3
    INFERENCE_TEST = 4
    README = 5


@dataclass(frozen=True)
class Tensor:
    shape: Shape
    dtype: DType | None = None
    format: int = ND
    values: tuple[int | float, ...] | None = None
    bounds: tuple[float, float] | None = None
    """Of its random values."""
    is_constant: bool = False
    """Whether its values say what to compute, as axes and sizes do."""

    def __post_init__(self) -> None:
        if len(self.shape) > MAX_RANK or not all(type(x) is int and 0 <= x < 1 << 40 for x in self.shape):
            raise Unusable

    @property
    def size(self) -> int:
        return math.prod(self.shape)


@dataclass(frozen=True)
class Case:
    place: str
    """`FILE:LINE`, from the operator's folder."""
    origin: Origin
    tensors: Mapping[str, Sequence[Tensor]]
    """Without the inputs that it leaves out."""
    attributes: Mapping[str, Any] = field(default_factory=dict)
    tolerance: Tolerance | None = None
    wrong_share: float = 0.0
    """Of an output's elements, that the case lets be beyond the tolerance."""
    is_resized: bool = False

    @property
    def size(self) -> int:
        """The elements of its largest tensor."""
        return max((tensor.size for each in self.tensors.values() for tensor in each), default=0)

    @property
    def total(self) -> int:
        return sum(tensor.size for each in self.tensors.values() for tensor in each)


def by_position(
    ports: Sequence[Port], tensors: Sequence[Tensor | None], counts: Sequence[int] = ()
) -> dict[str, list[Tensor]]:
    """Deals a flat row of tensors to the ports. Without `counts`, lists share what the others leave."""
    lists = sum(port.is_list for port in ports)
    fits = counts and len(counts) <= len(ports) and sum(counts) == len(tensors)
    if not fits or any(count > 1 and not port.is_list for port, count in zip(ports, counts, strict=False)):
        share = max((len(tensors) - len(ports)) // lists + 1, 1) if lists else 1
        counts = [share if port.is_list else 1 for port in ports]
    rest, dealt = list(tensors), {}
    for port, count in zip(ports, counts, strict=False):
        own, rest = rest[:count], rest[count:]
        # Tests write an optional input that is left out as one without axes or elements.
        is_spare = port.is_optional and not port.is_output
        if kept := [x for x in own if x and not (is_spare and (not x.shape or not x.size))]:
            dealt[port.name] = kept[:MAX_LIST]
    return dealt


def attributes_of(definition: Definition, values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of `values` that the definition has, and that are of its kinds."""
    attributes = {}
    for attribute in definition.attributes:
        value = values.get(attribute.name)
        try:
            is_number = isinstance(value, bool) and attribute.kind in ("int", "float")
            if value is not None:
                attributes[attribute.name] = typed(attribute.kind, int(value) if is_number else value)
        except (InputError, TypeError, ValueError):
            continue
    return attributes


def numbers_in(value: Any) -> tuple[int | float, ...] | None:
    """A number or nested lists of them, flattened."""
    if isinstance(value, int | float):
        return (int(value) if isinstance(value, bool) else value,)
    parts = [numbers_in(each) for each in value] if isinstance(value, list | tuple) else [None]
    return None if None in parts else tuple(number for part in parts for number in part or ())
