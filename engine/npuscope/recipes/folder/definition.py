"""An operator's tensors and attributes, as its `OpDef` declares them for one architecture."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.files import SOCS
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.translation import tr

FORMATS = {"ND": 2, "NCHW": 0, "NHWC": 1, "NCDHW": 30, "NDHWC": 27, "NCL": 47}
"""Those that only name a plain tensor's axes."""
ND = FORMATS["ND"]
_KNOWN = {number: dtype for number, dtype in BY_GRAPH_NUMBER.items() if dtype is not DType.INT4}
_OPTIONAL, _DYNAMIC = 1, 3
_SCALAR_TYPES = ("u8", "i8", "u4", "i4", "u2", "i2", "u1", "i1", "f4", "f2")
"""In the order of ScalarType."""


@dataclass(frozen=True)
class Port:
    """An input or an output. `dtypes[i]` and `formats[i]` are what it takes in the i-th combination."""

    name: str
    is_output: bool
    dtypes: tuple[tuple[DType, ...], ...]
    formats: tuple[int, ...]
    follows: str
    """The tensor whose dtype it shares, if any."""
    follows_shape: str
    is_optional: bool
    is_list: bool
    is_scalar: bool
    is_read: bool
    """Whether the host code says that it needs the values."""
    is_computed: bool
    """Whether the kernel works out the shape."""
    initial: Mapping[DType, bytes]
    """By the tensor's dtype, the bytes that InitValue fills it with. Empty for one that starts as junk."""

    @property
    def is_small(self) -> bool:
        return self.is_scalar or self.is_read

    @property
    def choices(self) -> tuple[DType, ...]:
        return tuple(dict.fromkeys(dtype for each in self.dtypes for dtype in each))


@dataclass(frozen=True)
class Attribute:
    name: str
    kind: str
    """int, float, bool or string, with `[]` for each level of a list."""
    default: Any


@dataclass(frozen=True)
class Definition:
    type: str
    inputs: tuple[Port, ...]
    outputs: tuple[Port, ...]
    attributes: tuple[Attribute, ...]
    socs: tuple[str, ...]
    """The chips that it is built for."""
    file: str
    entry: str
    infers_shapes: bool
    infers_dtypes: bool
    structs: Mapping[str, str]
    """The members of each struct that `BEGIN_TILING_DATA_DEF` declares, in C++. Inner ones come first."""
    registered: Mapping[str, str]
    """The struct for the operator, and for single tiling keys as `Op_KEY`."""
    parameters: tuple[str, ...] = ()
    """Of a function on `at::Tensor`: its tensors and attributes, in its own order."""
    launches_empty: bool = True
    """Whether the kernel is launched even if no output has an element."""

    @property
    def ports(self) -> dict[str, Port]:
        """An output that has an input's name is that tensor, changed in place."""
        inputs = {port.name: port for port in self.inputs}
        return inputs | {port.name: port for port in self.outputs if port.name not in inputs}

    @property
    def lead(self) -> Port:
        """The tensor whose dtype is the operator's: the first that has a choice."""
        ports = list(self.ports.values())
        return next((port for port in ports if len(port.choices) > 1), ports[0])


def read_definition(reply: Mapping[str, Any], arch: Arch, folder: str, wanted: str | None) -> Definition:
    operator = chosen_operator({each["type"]: each for each in reply["operators"]}, folder, wanted)
    name, common = operator["type"], operator["common"]
    if not operator["has_tiling"]:
        raise InputError(
            tr(
                "{folder} registers no tiling for {name}, with IMPL_OP_OPTILING({name}).Tiling or SetTiling.",
                folder=folder,
                name=name,
            )
        )
    configs = [each for each in operator["configs"] if each["soc"].lower() in SOCS[arch]]
    config = next(iter([*configs, *operator["configs"]]), common)
    inputs, outputs = (_overridden(common[side], config[side]) for side in ("inputs", "outputs"))
    if not inputs and not outputs:
        raise InputError(tr("{name} declares no output.", name=name))
    inputs, outputs = _followed(inputs, outputs)
    count = max([1, *(len(each["dtypes"]) for each in inputs + outputs if not each["is_free"])])
    read = {each["name"] for index, each in enumerate(inputs) if index in operator["inputs_read"]}
    return Definition(
        type=name,
        inputs=tuple(_port(each, count, read, is_output=False) for each in inputs),
        outputs=tuple(_port(each, count, read, is_output=True) for each in outputs),
        attributes=tuple(map(_attribute, operator["attributes"])),
        socs=tuple(dict.fromkeys(each["soc"].lower() for each in operator["configs"])),
        file=config["file"],
        entry=config["entry"],
        infers_shapes=operator["infers_shapes"],
        infers_dtypes=operator["infers_dtypes"],
        structs=dict(reply["structs"]),
        registered={op: struct.rsplit("::")[-1] for op, struct in reply["registered"]},
        launches_empty=operator["launches_empty"],
    )


def chosen_operator(operators: Mapping[str, Any], folder: str, wanted: str | None) -> Any:
    names = ", ".join(operators)
    if not operators:
        raise InputError(
            tr(
                "{folder} defines no operator: no file in op_host/ has an OpDef and its OP_ADD.",
                folder=folder,
            )
        )
    if wanted is None and len(operators) > 1:
        raise InputError(
            tr(
                "{folder} defines several operators. Name one, as in {folder}:{first}: {names}.",
                folder=folder,
                first=min(operators),
                names=names,
            )
        )
    for name, operator in operators.items():
        if wanted is None or wanted.replace("_", "").lower() == name.replace("_", "").lower():
            return operator
    raise InputError(
        tr(
            "{folder} has no operator {wanted}; it has {names}.{hint}",
            folder=folder,
            wanted=wanted,
            names=names,
            hint=did_you_mean(str(wanted), operators),
        )
    )


def _overridden(common: list[Any], own: list[Any]) -> list[Any]:
    """A chip's configuration may declare a tensor again."""
    return list(({each["name"]: each for each in common} | {each["name"]: each for each in own}).values())


def _followed(inputs: list[Any], outputs: list[Any]) -> tuple[list[Any], list[Any]]:
    """Each takes its lists from the input that it follows, which may itself follow an earlier one."""
    settled: dict[str, Any] = {}

    def settle(tensor: Any) -> Any:
        if leader := settled.get(tensor["follows"]):
            tensor = tensor | {key: leader[key] for key in ("dtypes", "is_free")}
            tensor["follows"] = leader["follows"] or leader["name"]
        leader = settled.get(tensor["follows_format"])
        return tensor | {"formats": leader["formats"]} if leader else tensor

    for each in inputs:
        settled[each["name"]] = settle(each)
    return list(settled.values()), list(map(settle, outputs))


def _initial(declared: Mapping[str, Any]) -> dict[DType, bytes]:
    """One value goes for every dtype, and a list of them pairs up with the dtypes."""
    numbers, values = declared["dtypes"], declared["initial"]
    if len(values) > 1 and len(values) != len(numbers):
        raise InputError(
            tr(
                "{name} has {count} dtypes, but InitValue lists {given}.",
                name=declared["name"],
                count=len(numbers),
                given=len(values),
            )
        )
    with np.errstate(over="ignore"):
        patterns = [np.array(value).astype(_SCALAR_TYPES[kind]).tobytes() for kind, value in values]
    pairs = zip(numbers, cycle(patterns))
    return {_KNOWN[number]: pattern for number, pattern in pairs if number in _KNOWN}


def _port(declared: Mapping[str, Any], count: int, read: set[str], *, is_output: bool) -> Port:
    numbers, formats = declared["dtypes"], declared["formats"] or [ND]
    free = declared["is_free"] or len(numbers) == 1
    columns = [numbers if free else numbers[index : index + 1] for index in range(count)]
    return Port(
        name=declared["name"],
        is_output=is_output,
        dtypes=tuple(tuple(_KNOWN[number] for number in column if number in _KNOWN) for column in columns),
        formats=tuple(formats[min(index, len(formats) - 1)] for index in range(count)),
        follows=declared["follows"],
        follows_shape=declared["follows_shape"],
        is_optional=declared["need"] == _OPTIONAL,
        is_list=declared["need"] == _DYNAMIC,
        is_scalar=declared["is_scalar"],
        is_read=declared["is_read"] or declared["name"] in read,
        is_computed=declared["is_computed"],
        initial=_initial(declared),
    )


def _attribute(declared: Mapping[str, Any]) -> Attribute:
    kind, default = declared["kind"], declared["default"]
    if default is None and not declared["required"]:
        default = [] if kind.endswith("]") else {"int": 0, "float": 0.0, "bool": False, "string": ""}[kind]
    if kind == "float" and default is not None:
        # The shortest decimal that is this float32, as its author wrote it.
        default = float(str(np.float32(default)))
    return Attribute(declared["name"], kind, default)
