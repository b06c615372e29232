"""Settles each tensor's dtype, shape and contents: from what was given, and then by the host's inference."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Shape, shape_text
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER
from npuscope.operators.inputs import read_shape
from npuscope.recipes.folder import blocked, combinations
from npuscope.recipes.folder.contents import as_indices, filled, initial
from npuscope.recipes.folder.definition import FORMATS, Definition, Port
from npuscope.recipes.folder.host import Host, Node, Operand
from npuscope.recipes.folder.knobs import DEFAULT_SHAPE
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

Data = Mapping[str, Sequence[NDArray[Any]]]

_UNTOUCHED = (-7,)
"""A shape that no inference would give."""
_HOST_VALUES = 1 << 16
"""Elements of a tensor that the host may read without having declared it."""


class Operands:
    """`values` are the parsed knobs, and `data` the arrays that were given for some inputs.

    A case adds for a tensor its `format`, the `bounds` of its values, and an output's `usual` shapes.
    """

    def __init__(self, definition: Definition, values: Mapping[str, Any], data: Data, seed: int) -> None:
        self.definition, self._values, self._data, self._seed = definition, values, data, seed
        self._ports = definition.ports
        self._present = [port for port in self._ports.values() if self._is_present(port)]
        self._wanted = self._wanted_dtypes()
        self._in_nz = [port for port in self._present if self._own(port, "format") == blocked.NAME]

    def node(self, host: Host, attributes: Mapping[str, Any]) -> Node:
        """Inputs come with their values where those were given or are small; `arrays` makes the others."""
        node = self.inputs(attributes, host.limits)
        if self.definition.infers_dtypes:
            node = self._with_inferred_dtypes(host, node)
        if self.definition.infers_shapes and any(map(self._is_inferred, _output_ports(node))):
            node = self._with_inferred_shapes(host, node)
        return node

    def inputs(self, attributes: Mapping[str, Any], limits: Limits) -> Node:
        """The node before any inference."""
        return self._with_dtypes(self._wanted, attributes, limits)

    def arrays(self, node: Node, limits: Limits) -> dict[str, list[NDArray[Any]]]:
        self.check_size(node, limits)
        return {
            name: [self._array(port, index, each, limits) for index, each in enumerate(node.operands[name])]
            for name, port in self._ports.items()
        }

    def stored(self, node: Node, limits: Limits) -> dict[str, list[NDArray[Any]]]:
        """The arrays as the kernel finds them."""
        arrays = self.arrays(node, limits)
        return arrays | {port.name: list(map(blocked.blocked, arrays[port.name])) for port in self._in_nz}

    def check_size(self, node: Node, limits: Limits) -> None:
        every = [each for operands in node.operands.values() for each in operands]
        total = sum(math.prod(filter(None, each.shape)) * each.dtype.size for each in every)
        if total > limits.tensor_bytes:
            raise InputError(
                tr(
                    "The tensors of {operator} take {total:,} bytes, and the limit tensor_bytes is "
                    "{limit:,}. Use smaller shapes, or raise the limit.",
                    operator=self.definition.type,
                    total=total,
                    limit=limits.tensor_bytes,
                )
            )

    def follows_shape(self, port: Port) -> bool:
        """Whether an input has the common shape."""
        own = port.name in self._data or self._own(port, "shape") or self._own(port, "values") is not None
        return not (port.is_output or own or port.is_small) and self._is_present(port)

    def _with_inferred_dtypes(self, host: Host, node: Node) -> Node:
        inferred = map(BY_GRAPH_NUMBER.get, host.ask("dtypes", node)["dtypes"])
        answers = zip(_output_ports(node), inferred, strict=True)
        outputs = {port.name: dtype for port, dtype in answers if dtype is not None}
        inputs = {
            name: operands[0].dtype
            for name, operands in node.operands.items()
            if operands and not self._ports[name].is_output
        }
        wanted = outputs | inputs | self._wanted
        # Graph mode alone uses this inference, so some are wrong: the definition's lists have the say.
        if combinations.plainest(self.definition, self._present, wanted, self._in_nz) is None:
            return node
        return self._with_dtypes(wanted, node.attributes, host.limits)

    def _with_inferred_shapes(self, host: Host, node: Node) -> Node:
        shapes = self._ask_shapes(host, node, ())
        # Some inferences never touch an output, which must not pass for a scalar.
        again = self._ask_shapes(host, node, _UNTOUCHED) if () in shapes else shapes
        answers = zip(shapes, again, strict=True)
        operands = {name: list(each) for name, each in node.operands.items()}
        for port in self.definition.outputs:
            for index, operand in enumerate(operands[port.name]):
                shape, second = next(answers)
                if self._is_inferred(port) and second != _UNTOUCHED:
                    known = self._known(port, shape, operand.shape)
                    operands[port.name][index] = replace(operand, shape=known)
        return replace(node, operands=operands)

    def _ask_shapes(self, host: Host, node: Node, start: Shape) -> list[Shape]:
        """The shape of every output tensor, where each begins as `start`."""
        blank = {
            port.name: [replace(each, shape=start) for each in node.operands[port.name]]
            for port in filter(self._is_inferred, self.definition.outputs)
        }
        reply = host.ask("shapes", replace(node, operands={**node.operands, **blank}))
        return [tuple(shape) for shape in reply["shapes"]]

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
        if port.is_computed or self._own(port, "usual"):
            return otherwise
        raise InputError(
            tr(
                "The shape inference of {operator} leaves {port} open, as {inferred}. Give its shape, as "
                "in --shape {port}=64x1024.",
                operator=self.definition.type,
                port=port.name,
                inferred=list(inferred),
            )
        )

    def _wanted_dtypes(self) -> dict[str, DType]:
        lead, wanted = self.definition.lead, {}
        for name, port in self._ports.items():
            chosen = self._own(port, "dtype") or (self._values["dtype"] if port is lead else None)
            stated = {DType.parse(each.dtype) for each in self._data.get(name, ())}
            stated |= {DType.parse(chosen)} if chosen else set()
            if len(stated) > 1:
                dtypes = tr(" and as ").join(map(str, sorted(stated)))
                raise InputError(tr("{name} is given as {dtypes}. Keep one dtype.", name=name, dtypes=dtypes))
            if stated:
                wanted[name] = stated.pop()
        return wanted

    def _with_dtypes(
        self, wanted: Mapping[str, DType], attributes: Mapping[str, Any], limits: Limits
    ) -> Node:
        chosen = combinations.plainest(self.definition, self._present, wanted, self._in_nz)
        if chosen is None and combinations.plainest(self.definition, self._present, wanted):
            raise InputError(
                tr(
                    "With these dtypes, {operator} does not take {names} in FRACTAL_NZ.",
                    operator=self.definition.type,
                    names=", ".join(port.name for port in self._in_nz),
                )
            )
        if chosen is None:
            raise InputError(combinations.why_none(self.definition, self._present, wanted))
        operands: dict[str, list[Operand]] = {name: [] for name in self._ports}
        for port in self._present:
            for index, shape in enumerate(self._shapes(port)):
                operand = Operand(shape, chosen.dtypes[port.name], self._format(port, chosen.column, shape))
                values = self._for_host(port, index, operand, limits)
                operands[port.name].append(replace(operand, values=values, is_blocked=port in self._in_nz))
        return Node(self.definition, operands, attributes)

    def _format(self, port: Port, column: int, shape: Shape) -> int:
        """The knob applies to the tensors that have an axis for each of its letters."""
        if port in self._in_nz:
            if len(shape) < 2:
                raise InputError(
                    tr("FRACTAL_NZ is for matrices, and {port} has fewer than two axes.", port=port.name)
                )
            return blocked.NUMBER
        name = self._values["format"]
        if name and (name == "ND" or len(name) == len(shape)):
            return FORMATS[name]
        own = self._own(port, "format")
        return port.formats[column] if own is None else FORMATS.get(own, own)

    def _shapes(self, port: Port) -> list[Shape]:
        own, count, numbers = (self._own(port, what) for what in ("shape", "count", "values"))
        if given := [each.shape for each in self._data.get(port.name, ())]:
            if own not in (None, given) or numbers is not None or count not in (None, len(given)):
                raise InputError(
                    tr(
                        "{port} is given as data of shape {shape}. Set nothing else of it.",
                        port=port.name,
                        shape=shape_text(given[0]),
                    )
                )
            return given
        if own and len(own) > 1:
            if count not in (None, len(own)):
                raise InputError(
                    tr(
                        "{port} is given {shapes} shapes, but a count of {count}.",
                        port=port.name,
                        shapes=len(own),
                        count=count,
                    )
                )
            return list(own)
        if not own and (usual := self._own(port, "usual")) and count in (None, len(usual)):
            return list(usual)
        followed = self._ports.get(port.follows_shape)
        if own:
            shape = own[0]
        elif numbers is not None and (len(numbers) != 1 or port.is_small):
            shape = (len(numbers),)
        elif port.is_output and followed and not followed.is_output:
            if port.is_list and followed.is_list and count is None:
                return self._shapes(followed)
            shape = self._shapes(followed)[0]
        elif port.is_output:
            shape = next((self._shapes(each)[0] for each in self._main_inputs()), self._common_shape())
        else:
            shape = (1,) if port.is_small else self._common_shape()
        return [shape] * (count or self._usual_count(port))

    def _usual_count(self, port: Port) -> int:
        """A list of outputs is as long as the first list of inputs."""
        if not port.is_list:
            return 1
        lists = [each for each in self.definition.inputs if each.is_list]
        return len(self._shapes(lists[0])) if port.is_output and lists else 2

    def _main_inputs(self) -> list[Port]:
        return [port for port in self._present if not port.is_output and not port.is_small]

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
        is_given = (
            port.name in self._data or self._own(port, "values") is not None or self._own(port, "bounds")
        )
        is_short = math.prod(filter(None, operand.shape)) <= _HOST_VALUES
        if port.is_output or not ((is_given or operand.dtype.is_float) and (is_short or port.is_read)):
            return None
        return self._array(port, index, operand, limits)

    def _array(self, port: Port, index: int, operand: Operand, limits: Limits) -> NDArray[Any]:
        shape, dtype = operand.shape, operand.dtype
        if port.name in self._data:
            return self._data[port.name][index]
        if port.is_output:
            return initial(port, shape, dtype)
        if (numbers := self._own(port, "values")) is not None:
            return filled(port.name, numbers, generate(shape, dtype, "constant", limits=limits))
        low, high = -1.0, 1.0
        is_whole = not dtype.is_float and dtype is not DType.BOOL
        # Integers beside the operator's own dtype are mostly indices.
        is_index = is_whole and port.choices != self.definition.lead.choices
        if bounds := self._own(port, "bounds") if dtype is not DType.BOOL else None:
            low, high = bounds
        elif is_index:
            # These fit any axis.
            low, high = 0, max(min(self._shapes(self._present[0])[0], default=1) - 1, 0)
        elif is_whole:
            low, high = 1, 100
        seed = (self._seed * len(self._ports) + list(self._ports).index(port.name)) * 1024 + index
        drawn = generate(shape, dtype, "uniform", seed, limits=limits, low=low, high=high)
        return as_indices(port.name, drawn, low, high, seed) if is_index and dtype.size >= 4 else drawn


def _output_ports(node: Node) -> list[Port]:
    """The port of each output tensor, in the order in which the host answers."""
    return [port for port in node.definition.outputs for _ in node.operands[port.name]]
