"""The functions in an operator's `tests/assets/`, which make valid inputs and give the right outputs."""

import inspect
import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from npuscope.launch.references import Script
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.definition import FORMATS, Port
from npuscope.recipes.folder.host import Node

GOLDEN, INPUT = Path("tests/assets/golden.py"), Path("tests/assets/input.py")

_SOCS = {Arch.A2: "Ascend910B", Arch.A5: "Ascend950"}
_FORMAT_NAMES = {number: name for name, number in FORMATS.items()}


def is_golden(script: Script) -> bool:
    """Whether a reference's file follows the convention of Huawei's operator repositories."""
    return script.name == Script.name and bool(re.search(r"^__(golden|spec)__\s*=", script.code, re.M))


@dataclass(frozen=True)
class Asset:
    """It takes the inputs in the definition's order, then the attributes and facts about the launch."""

    script: Script
    node: Node
    arch: Arch

    def __repr__(self) -> str:
        """As an error names it."""
        return os.path.basename(self.script.file)

    def __call__(self, **offered: Any) -> dict[str, Any]:
        """As a reference: the outputs by name, but for those that it leaves out."""
        definition = self.node.definition
        inputs = [offered.get(port.name) for port in definition.inputs]
        results = self.call("golden", inputs)
        rest = list(results) if isinstance(results, list | tuple) else [results]
        if len(rest) == 1 and isinstance(rest[0], list | tuple):
            rest = list(rest[0])
        named: dict[str, Any] = {}
        for port in definition.outputs:
            count = len(self.node.operands[port.name])
            if port.is_list and rest and isinstance(rest[0], list | tuple):
                rest[:1] = rest[0]
            names = [f"{port.name}[{index}]" for index in range(count)] if port.is_list else [port.name]
            named |= {name: rest.pop(0) for name in names[: len(rest)]}
        return {name: _as_array(value) for name, value in named.items() if value is not None}

    def call(self, role: str, inputs: Sequence[Any]) -> Any:
        """`role` is `golden` or `input`. The file may import its neighbours."""
        file = self.script.file
        module: dict[str, Any] = {"__name__": f"__{role}__", "__file__": file}
        with (
            patch.object(sys, "path", [os.path.dirname(os.path.abspath(file)), *sys.path]),
            patch.object(sys, "dont_write_bytecode", True),
            redirect_stdout(sys.stderr),
        ):
            exec(compile(self.script.code, file, "exec", dont_inherit=True), module)
            function = self._registered(module, role)
            named = {**self._facts(), **self.node.attributes}
            parameters = inspect.signature(function).parameters
            if not any(each.kind is each.VAR_KEYWORD for each in parameters.values()):
                named = {name: value for name, value in named.items() if name in parameters}
            # Some list the inputs in another order than the definition does.
            ports = [port.name for port in self.node.definition.inputs]
            if sorted(ports) == sorted(order := list(parameters)[: len(ports)]):
                inputs = [inputs[ports.index(name)] for name in order]
            return function(*inputs, **named)

    def _registered(self, module: Mapping[str, Any], role: str) -> Callable[..., Any]:
        def own(table: Mapping[str, Any]) -> Any:
            wanted = self.node.definition.type.lower()
            names = sorted(table, key=lambda name: name.replace("_", "").lower() != wanted)
            return module.get(table[names[0]], table[names[0]]) if names else None

        function = own(module.get(f"__{role}__", {}).get("kernel", {}))
        if not callable(function):
            function = getattr(own(module.get("__spec__") or {}), role, None)
        if not callable(function):
            raise LookupError(f'__{role}__ has no "kernel"')
        return function

    def _facts(self) -> dict[str, Any]:
        definition = self.node.definition
        facts: dict[str, Any] = dict.fromkeys(("short_soc_version", "full_soc_version"), _SOCS[self.arch])
        facts["testcase_name"] = definition.type
        for side, ports in (("input", definition.inputs), ("output", definition.outputs)):
            shapes = [self._of(port, lambda each: each.shape) for port in ports]
            formats = [self._of(port, lambda each: _FORMAT_NAMES.get(each.format, "ND")) for port in ports]
            facts[f"{side}_dtypes"] = [self._of(port, lambda each: str(each.dtype)) for port in ports]
            facts |= {f"{side}_shapes": shapes, f"{side}_ori_shapes": shapes}
            facts |= {f"{side}_formats": formats, f"{side}_ori_formats": formats}
        return facts

    def _of(self, port: Port, fact: Callable[[Any], Any]) -> Any:
        facts = tuple(map(fact, self.node.operands[port.name]))
        return facts if port.is_list else next(iter(facts), None)


def _as_array(value: Any) -> Any:
    """NumPy takes PyTorch's tensors as they are, but for bfloat16."""
    return np.asarray(value.float() if str(getattr(value, "dtype", "")) == "torch.bfloat16" else value)
