"""Settles each tensor's dtype, shape and contents: from what was given, and then by the host's inference."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.errors import InputError
from npuscope.formats.distributions import generate
from npuscope.limits import Limits
from npuscope.native.folder.definition import FORMATS, ND, Definition, Port
from npuscope.native.folder.host import Host, Node, Operand
from npuscope.native.folder.knobs import DEFAULT_SHAPE
from npuscope.native.types import BY_GRAPH_NUMBER
from npuscope.operators.description import Shape, shape_text
from npuscope.operators.inputs import read_shape

Data = Mapping[str, Sequence[NDArray[Any]]]

_SHOWN = 12
_UNTOUCHED = (-7,)
_HOST_VALUES = 1 << 16
"""Elements of a tensor that the host may read without having declared it."""


class Operands:
    """`values` are the parsed knobs, and `data` the arrays that were given for some inputs."""

    def __init__(self, definition: Definition, values: Mapping[str, Any], data: Data, seed: int) -> None:
        self.definition, self._values, self._data, self._seed = definition, values, data, seed
        self._ports = definition.ports
        self._present = [port for port in self._ports.values() if self._is_present(port)]
        self._wanted = self._wanted_dtypes()

    def node(self, host: Host, attributes: Mapping[str, Any]) -> Node:
        """Inputs come with their values where those were given or are small; `arrays` makes the others."""
        node = self._with_dtypes(self._wanted, attributes, host.limits)
        outputs = [port for port in self.definition.outputs for _ in node.operands[port.name]]
        if self.definition.infers_dtypes:
            inputs = {name: each[0].dtype for name, each in node.operands.items() if each}
            inputs = {name: dtype for name, dtype in inputs.items() if not self._ports[name].is_output}
            inferred = map(BY_GRAPH_NUMBER.get, host.ask("dtypes", node)["dtypes"])
            wanted = {
                port.name: dtype for port, dtype in zip(outputs, inferred, strict=True) if dtype is not None
            }
            # Graph mode alone uses this inference, so some are wrong: the definition's lists have the say.
            if self._combinations(wanted := wanted | inputs | self._wanted):
                node = self._with_dtypes(wanted, attributes, host.limits)
        if not self.definition.infers_shapes or not any(map(self._is_inferred, outputs)):
            return node
        shapes = self._inferred(host, node, ())
        # Some inferences never touch an output, which must not pass for a scalar.
        again = self._inferred(host, node, _UNTOUCHED) if () in shapes else shapes
        answers = iter(zip(shapes, again, strict=True))
        operands = {name: list(each) for name, each in node.operands.items()}
        for port in self.definition.outputs:
            for index, operand in enumerate(operands[port.name]):
                shape, second = next(answers)
                if self._is_inferred(port) and second != _UNTOUCHED:
                    operands[port.name][index] = replace(
                        operand, shape=self._known(port, shape, operand.shape)
                    )
        return replace(node, operands=operands)

    def _inferred(self, host: Host, node: Node, start: Shape) -> list[Shape]:
        """The shape of every output tensor, where each begins as `start`."""
        blank = {
            port.name: [replace(each, shape=start) for each in node.operands[port.name]]
            for port in filter(self._is_inferred, self.definition.outputs)
        }
        return list(
            map(tuple, host.ask("shapes", replace(node, operands={**node.operands, **blank}))["shapes"])
        )

    def arrays(self, node: Node, limits: Limits) -> dict[str, list[NDArray[Any]]]:
        every = [each for operands in node.operands.values() for each in operands]
        total = sum(math.prod(filter(None, each.shape)) * each.dtype.size for each in every)
        if total > limits.tensor_bytes:
            raise InputError(
                f"The tensors of {self.definition.type} take {total:,} bytes, and the limit tensor_bytes is "
                f"{limits.tensor_bytes:,}. Use smaller shapes, or raise the limit."
            )
        return {
            name: [self._array(port, index, each, limits) for index, each in enumerate(node.operands[name])]
            for name, port in self._ports.items()
        }

    def follows_shape(self, port: Port) -> bool:
        """Whether an input has the common shape."""
        own = port.name in self._data or self._own(port, "shape") or self._own(port, "values") is not None
        return not (port.is_output or own or port.is_scalar or port.is_read) and self._is_present(port)

    def _own(self, port: Port, what: str) -> Any:
        return self._values.get(f"{port.name}.{what}")

    def _is_present(self, port: Port) -> bool:
        given = any(self._own(port, what) is not None for what in ("shape", "dtype", "values"))
        return port.is_output or not port.is_optional or given or port.name in self._data

    def _is_inferred(self, port: Port) -> bool:
        return self._ports[port.name].is_output and self._own(port, "shape") is None

    def _known(self, port: Port, inferred: Shape, otherwise: Shape) -> Shape:
        if min(inferred, default=0) >= 0:
            return inferred
        if port.is_computed:
            return otherwise
        raise InputError(
            f"The shape inference of {self.definition.type} leaves {port.name} open, as {list(inferred)}. "
            f"Give its shape, as in --shape {port.name}=64x1024."
        )

    def _wanted_dtypes(self) -> dict[str, DType]:
        lead, wanted = self.definition.lead, {}
        for name, port in self._ports.items():
            chosen = self._own(port, "dtype") or (self._values["dtype"] if port is lead else None)
            stated = {DType.parse(each.dtype) for each in self._data.get(name, ())}
            stated |= {DType.parse(chosen)} if chosen else set()
            if len(stated) > 1:
                raise InputError(
                    f"{name} is given as {' and as '.join(map(str, sorted(stated)))}. Keep one dtype."
                )
            if stated:
                wanted[name] = stated.pop()
        return wanted

    def _combinations(self, wanted: Mapping[str, DType]) -> list[tuple[int, dict[str, DType]]]:
        """The definition's combinations that allow `wanted`, the plainest in dtypes and formats first."""
        lead, found = self.definition.lead, []
        for column in range(len(lead.dtypes)):
            main = wanted.get(lead.name, next(iter(lead.dtypes[column]), None))
            chosen: dict[str, Any] = {}
            for port in self._present:
                options = port.dtypes[column]
                usual = main if main in options else next(iter(options), None)
                chosen[port.name] = chosen.get(port.follows, wanted.get(port.name, usual))
                if chosen[port.name] not in options or chosen[port.name] != wanted.get(
                    port.name, chosen[port.name]
                ):
                    break
            else:
                odd_formats = sum(port.formats[column] != ND for port in self._present)
                mixed = sum(dtype != main for dtype in chosen.values())
                found.append(((odd_formats, main != DType.FLOAT32, not main.is_float, mixed, column), chosen))  # type: ignore[union-attr]
        return [(rank[-1], chosen) for rank, chosen in sorted(found, key=lambda each: each[0])]

    def _with_dtypes(
        self, wanted: Mapping[str, DType], attributes: Mapping[str, Any], limits: Limits
    ) -> Node:
        if not (combinations := self._combinations(wanted)):
            raise InputError(self._no_combination(wanted))
        column, dtypes = combinations[0]
        operands: dict[str, list[Operand]] = {name: [] for name in self._ports}
        for port in self._present:
            for index, shape in enumerate(self._shapes(port)):
                operand = Operand(shape, dtypes[port.name], self._format(port, column, shape))
                operands[port.name].append(
                    replace(operand, values=self._for_host(port, index, operand, limits))
                )
        return Node(self.definition, operands, attributes)

    def _format(self, port: Port, column: int, shape: Shape) -> int:
        """The knob applies to the tensors that have an axis for each of its letters."""
        name = self._values["format"]
        return FORMATS[name] if name and (name == "ND" or len(name) == len(shape)) else port.formats[column]

    def _no_combination(self, wanted: Mapping[str, DType]) -> str:
        name = self.definition.type
        for port in self._present:
            if not port.choices:
                return (
                    f"{name} takes {port.name} only in dtypes that npuscope lacks, such as complex or float8."
                )
        columns = zip(*(port.dtypes for port in self._present), strict=True)
        rows = dict.fromkeys(
            ", ".join("|".join(map(str, each)) for each in row) for row in columns if all(row)
        )
        given = ", ".join(f"{port} {dtype}" for port, dtype in wanted.items())
        ports = ", ".join(port.name for port in self._present)
        listed = ", ".join(f"({row})" for row in list(rows)[:_SHOWN]) + " and more" * (len(rows) > _SHOWN)
        return f"{name} does not take {given}. For ({ports}) it takes {listed}."

    def _shapes(self, port: Port) -> list[Shape]:
        own, count, numbers = (self._own(port, what) for what in ("shape", "count", "values"))
        if given := [each.shape for each in self._data.get(port.name, ())]:
            if own not in (None, given) or numbers is not None or count not in (None, len(given)):
                raise InputError(
                    f"{port.name} is given as data of shape {shape_text(given[0])}. Set nothing else of it."
                )
            return given
        if own and len(own) > 1:
            if count not in (None, len(own)):
                raise InputError(f"{port.name} is given {len(own)} shapes, but a count of {count}.")
            return list(own)
        if own:
            shape = own[0]
        elif numbers is not None and (len(numbers) != 1 or self._is_small(port)):
            shape = (len(numbers),)
        elif port.is_output:
            shape = next((self._shapes(each)[0] for each in self._main_inputs()), self._common_shape())
        else:
            shape = (1,) if self._is_small(port) else self._common_shape()
        lists = [each for each in self.definition.inputs if each.is_list and port.is_output]
        return [shape] * (count or (len(self._shapes(lists[0])) if lists else 2) if port.is_list else 1)

    def _is_small(self, port: Port) -> bool:
        return port.is_scalar or port.is_read

    def _main_inputs(self) -> list[Port]:
        return [port for port in self._present if not port.is_output and not self._is_small(port)]

    def _common_shape(self) -> Shape:
        """Without one, inputs take after the first that has a shape of its own."""
        if self._values["size"] is not None:
            return read_shape(self._values["size"])
        own = [
            [each.shape for each in self._data.get(port.name, ())] or self._own(port, "shape")
            for port in self._main_inputs()
        ]
        shapes = [self._values["shape"], *(each[0] for each in own if each), DEFAULT_SHAPE]
        return next(shape for shape in shapes if shape is not None)

    def _for_host(self, port: Port, index: int, operand: Operand, limits: Limits) -> NDArray[Any] | None:
        """Random integers would be nonsense as axes or sizes, so the host gets none."""
        is_given = port.name in self._data or self._own(port, "values") is not None
        is_short = math.prod(filter(None, operand.shape)) <= _HOST_VALUES
        if port.is_output or not ((is_given or operand.dtype.is_float) and (is_short or port.is_read)):
            return None
        return self._array(port, index, operand, limits)

    def _array(self, port: Port, index: int, operand: Operand, limits: Limits) -> NDArray[Any]:
        shape, dtype = operand.shape, operand.dtype
        if port.name in self._data:
            return self._data[port.name][index]
        if port.is_output:
            return np.full(shape, port.initial, dtype.numpy) if port.initial else np.zeros(shape, dtype.numpy)
        if (numbers := self._own(port, "values")) is not None:
            return _filled(port.name, numbers, generate(shape, dtype, "constant", limits=limits))
        low, high = -1.0, 1.0
        if not dtype.is_float and dtype is not DType.BOOL:
            low, high = 1, 100
            if port.choices != self.definition.lead.choices:
                # Integers beside the operator's own dtype are mostly indices, and these fit any axis.
                low, high = 0, max(min(self._shapes(self._present[0])[0], default=1) - 1, 0)
        seed = (self._seed * len(self._ports) + list(self._ports).index(port.name)) * 1024 + index
        return generate(shape, dtype, "uniform", seed, limits=limits, low=low, high=high)


def _filled(name: str, numbers: Sequence[int | float], array: NDArray[Any]) -> NDArray[Any]:
    dtype = DType.parse(array.dtype)
    if len(numbers) not in (1, array.size):
        raise InputError(f"{name} has {array.size:,} elements, but is given {len(numbers):,} values.")
    if not dtype.is_float:
        low, high = (0, 1) if dtype is DType.BOOL else (np.iinfo(array.dtype).min, np.iinfo(array.dtype).max)
        for number in numbers:
            if not (low <= number <= high and number == int(number)):
                raise InputError(f"{name} is {dtype}, which cannot hold {number!r:.40}.")
    with np.errstate(over="ignore"):
        array.reshape(-1)[:] = [float(str(each)) if dtype.is_float else int(each) for each in numbers]
    return array
