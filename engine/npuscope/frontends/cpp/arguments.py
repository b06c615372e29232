"""A launch's arguments, as an entry takes them: tensors, tensor lists, a tiling and a workspace."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, is_dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.frontends.cpp.layouts import Layout
from npuscope.frontends.cpp.outline import Declared
from npuscope.frontends.cpp.types import BY_CPP_NAME
from npuscope.frontends.parameters import JUNK_BYTE, Parameter, names_workspace, require_given
from npuscope.machine.call import gm_address
from npuscope.machine.trace import split_gm
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_SYSTEM_WORKSPACE_BYTES = 16 << 20
_DEFAULT_WORKSPACE_BYTES = 1 << 20
_SCALAR_LENGTH = 0xFFFFFFFF
_TILING_SLACK = 1 << 16
"""Zeros after a tiling, for a kernel whose struct is longer than the bytes that it was given."""


def is_pointer(parameter: Declared) -> bool:
    return parameter.type.endswith("*")


def _is_workspace(parameter: Declared) -> bool:
    return is_pointer(parameter) and names_workspace(parameter.name)


def _system_part(workspace_bytes: int) -> int:
    return _SYSTEM_WORKSPACE_BYTES if workspace_bytes >= _SYSTEM_WORKSPACE_BYTES else 0


def described(parameter: Declared) -> Parameter:
    """As far as its spelling tells. A launch may still give a struct where this says tensor."""
    if not is_pointer(parameter):
        dtype = BY_CPP_NAME.get(parameter.type.removeprefix("std :: "))
        return Parameter(parameter.name, "scalar" if dtype is not None else "struct", dtype)
    if "tiling" in parameter.name.lower():
        return Parameter(parameter.name, "struct", required=False)
    return Parameter(parameter.name, "tensor", required=not _is_workspace(parameter))


def _plain(value: Any) -> Any:
    """Structs as dicts, so that the worker needs none of the caller's classes."""
    if is_dataclass(value) and not isinstance(value, type):
        value = asdict(value)
    if isinstance(value, Mapping):
        return {name: _plain(each) for name, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, bytearray | memoryview):
        return bytes(value)
    if isinstance(value, bytes | str | int | float | np.ndarray | np.generic | None):
        return value.item() if isinstance(value, np.ndarray) and not value.ndim else value
    return _plain(vars(value)) if hasattr(value, "__dict__") and not isinstance(value, type) else str(value)


class Arguments:
    def __init__(
        self, owner: str, parameters: Sequence[Declared], given: Mapping[str, Any], limits: Limits
    ) -> None:
        self.tensors: dict[str, NDArray[Any]] = {}
        self.dtypes: dict[str, DType] = {}
        """Of each parameter that was given an array, or a list of them."""
        self.workspace = self.system_workspace_bytes = 0
        self._limits, self._has_own_workspace = limits, False
        require_given(owner, map(described, parameters), given)
        self.values = {each.name: self._value(each, given) for each in parameters}
        """For a pointer, an address, or the bytes or the dict of what it points to."""
        structs = (given.get(each.name) for each in parameters if described(each).kind == "struct")
        self.tiling_bytes = next((each for each in structs if isinstance(each, bytes)), None)

    def _value(self, parameter: Declared, given: Mapping[str, Any]) -> Any:
        name, value = parameter.name, given.get(parameter.name)
        if not is_pointer(parameter):
            return _plain(value)
        if _is_workspace(parameter) and (value is not None or name not in given):
            self.workspace = self._tensor(name, self._workspace(name, value))
            return self.workspace
        if value is None:
            return 0
        if isinstance(value, np.ndarray):
            self.dtypes[name] = DType.parse(value.dtype)
            return self._tensor(name, value)
        value = _plain(value)
        if isinstance(value, list) and value and all(isinstance(each, np.ndarray) for each in value):
            self.dtypes[name] = DType.parse(value[0].dtype)
            return self._tensor_list(name, value)
        if not isinstance(value, dict | bytes):
            is_struct = described(parameter).kind == "struct"
            wanted = tr("a dict of its fields") if is_struct else tr("a NumPy array or None")
            raise InputError(
                tr(
                    "{name} is a pointer: give {wanted}, not {kind}.",
                    name=name,
                    wanted=wanted,
                    kind=type(given[name]).__name__,
                )
            )
        return value

    def _tensor(self, name: str, array: NDArray[Any]) -> int:
        """An array that is given twice has one address."""
        self.tensors[name] = array
        return gm_address(next(number for number, each in enumerate(self.tensors.values()) if each is array))

    def _tensor_list(self, name: str, arrays: Sequence[NDArray[Any]]) -> bytes:
        """A ListTensorDesc: where its addresses start, each tensor's rank and shape, and the addresses."""
        shapes: list[int] = []
        for array in arrays:
            shapes += [len(arrays) << 32 | array.ndim, *(array.shape or [_SCALAR_LENGTH])]
        addresses = [self._tensor(f"{name}[{index}]", array) for index, array in enumerate(arrays)]
        return np.array([8 * (1 + len(shapes)), *shapes, *addresses], np.int64).tobytes()

    def _workspace(self, name: str, value: Any) -> NDArray[Any]:
        """The system's part is left out unless the caller's own array has room for it."""
        if isinstance(value, np.ndarray):
            self.system_workspace_bytes, self._has_own_workspace = _system_part(value.nbytes), True
            return value
        nbytes = _DEFAULT_WORKSPACE_BYTES if value is None else value
        if not isinstance(nbytes, Integral) or not 0 <= int(nbytes) <= self._limits.tensor_bytes:
            raise InputError(
                tr(
                    "{name} takes an array, or a size of up to {limit:,} bytes, not {value!r:.40}.",
                    name=name,
                    limit=self._limits.tensor_bytes,
                    value=value,
                )
            )
        return np.full(int(nbytes) - _system_part(int(nbytes)), JUNK_BYTE, np.uint8)

    def add_system_workspace(self) -> None:
        """For a kernel that keeps its messages there."""
        if self.system_workspace_bytes or not self.workspace:
            return
        name, own = list(self.tensors.items())[split_gm(self.workspace)[0]]
        if self._has_own_workspace:
            raise InputError(
                tr(
                    "The first {system:,} bytes of {name} are the system's, and it has only {nbytes:,}. "
                    "Give a larger array, or just the size of the kernel's own part.",
                    system=_SYSTEM_WORKSPACE_BYTES,
                    name=name,
                    nbytes=own.nbytes,
                )
            )
        self.system_workspace_bytes = _SYSTEM_WORKSPACE_BYTES
        self.tensors[name] = np.full(_SYSTEM_WORKSPACE_BYTES + own.nbytes, JUNK_BYTE, np.uint8)

    def packed(self, layouts: Sequence[Layout]) -> tuple[list[NDArray[np.uint8]], list[NDArray[np.uint8]]]:
        """The bytes of each argument, and those that some of them point to. Runs in the worker."""
        values, pointees, structs = [], [], layouts[len(self.values) :]
        for (name, value), layout in zip(self.values.items(), layouts, strict=False):
            if layout.is_pointer and isinstance(value, dict):
                if not structs:
                    raise InputError(
                        tr("No struct was found for {name}. Name it with REGISTER_TILING_DEFAULT.", name=name)
                    )
                best = max(structs, key=lambda struct: _likeness(struct, value))
                value = best.packed(name, value)
            if layout.is_pointer and isinstance(value, bytes):
                pointees.append(np.frombuffer(bytearray(value + bytes(_TILING_SLACK)), np.uint8))
                value = pointees[-1].ctypes.data
            values.append(np.frombuffer(bytearray(layout.packed(name, value)), np.uint8))
        return values, pointees

    def tiling_fields(self, layouts: Sequence[Layout]) -> dict[str, Any]:
        """A tiling that came as bytes, read as the kernel's struct of that size, or else as its first."""
        content, structs = self.tiling_bytes, [each for each in layouts if each.dtype.names]
        if content is None or not structs:
            return {}
        return min(structs, key=lambda struct: struct.dtype.itemsize != len(content)).unpacked(content)


def _likeness(struct: Layout, value: Mapping[str, Any]) -> tuple[int, int]:
    fields = set(struct.dtype.names or ())
    return len(fields & set(value)), -len(fields - set(value))
