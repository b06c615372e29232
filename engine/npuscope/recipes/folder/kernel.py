"""A folder's kernel, given what Huawei's build would give it."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.cpp import toolchain
from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.frontends.cpp.cann.included import include_folders
from npuscope.frontends.cpp.cann.tree import kernel_tiling_header
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.source import KEY, CppSource
from npuscope.frontends.cpp.types import dtype_macros
from npuscope.machine.isa import Arch
from npuscope.recipes.folder import selection, skipping
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import Files
from npuscope.recipes.folder.host import Node
from npuscope.support.translation import tr

_STAND_INS = Path(__file__).with_name("kernel_include")
_SHAPE_WORDS = 9
"""A kernel reports each shape that it works out as a rank and eight lengths."""


class FolderKernel(CppSource):
    """Its parameters go by position, under the definition's names."""

    def __init__(
        self,
        files: Files,
        arch: Arch,
        node: Node,
        tiling: Mapping[str, Any],
        define: Mapping[str, str],
        auto_sync: bool,
    ) -> None:
        definition = self._definition = node.definition
        self._key_arguments: dict[str, int] = {}
        self._names = _parameter_names(definition)
        self._usual_entry = definition.entry or _snake_case(definition.type)
        if tiling is skipping.TILING:
            super().__init__("not_launched.cpp", cann=(), text=skipping.idle_kernel(self._names))
            self.name = definition.type
            return
        path = files.kernel_source(arch, definition.file or _snake_case(definition.type))
        included = files.included([path], "op_kernel")
        code = "\n".join(included.texts.values())
        macros: dict[str, str] = {}
        for name, port in definition.ports.items():
            dtypes = [each.dtype for each in node.operands[name]] or port.choices
            macros |= dtype_macros(name, dtypes[0]) if dtypes else {}
            macros |= {f"FORMAT_{name.upper()}": str(each.format) for each in node.operands[name][:1]}
        super().__init__(
            files.name_of(path),
            include=[*files.search_path("op_kernel"), *_forwarding(included.moved), *installed(files.cann)],
            define=macros | dict(define),
            auto_sync=auto_sync,
            cann=files.cann,
            prelude=_key_header(path, code) + _structs(definition, tiling["key"], code, files.cann),
        )
        self.name = definition.type
        # Only from now on is the source read with the macros of the launch's own chip.
        self._key_arguments = dict(tiling["key_arguments"])

    def arguments(
        self, arrays: Mapping[str, Sequence[NDArray[Any]]], tiling: Mapping[str, Any]
    ) -> dict[str, Any]:
        definition = self._definition
        values: list[Any] = [
            list(arrays[port.name]) if port.is_list else next(iter(arrays[port.name]), None)
            for port in (*definition.inputs, *definition.outputs)
        ]
        if computed := sum(port.is_computed for port in definition.outputs):
            values.append(np.zeros(_SHAPE_WORDS * computed, np.uint64))
        values += [sum(tiling["workspaces"]), bytes(tiling["data"])]
        named = dict(zip(self._names, values, strict=True))
        return {each.name: named[each.name] for each in self._declared} | {KEY: tiling["key"]}

    def outputs(self, arrays: Mapping[str, Sequence[NDArray[Any]]]) -> list[str]:
        names = [
            f"{port.name}[{index}]" if port.is_list else port.name
            for port in self._definition.outputs
            for index in range(len(arrays[port.name]))
        ]
        return [*names, *shape_report(self._definition)]

    def junk(self, arrays: Mapping[str, Sequence[NDArray[Any]]]) -> list[str]:
        """The outputs that are neither an input changed in place, nor given a value by the definition."""
        unset = {name for name, port in self._definition.ports.items() if port.is_output and not port.initial}
        return [name for name in self.outputs(arrays) if name.split("[")[0] in unset]

    def _entry(self, outline: Outline) -> Entry:
        selection.check_selection(outline, self._key_arguments)
        usual = self._usual_entry.replace("_", "")
        entries = [each for each in outline.entries if each.name.replace("_", "") == usual]
        entry = entries[0] if entries else super()._entry(outline)
        names = self._names
        if len(entry.parameters) != len(names):
            raise outline.unit.error(
                tr(
                    "{entry} has {count} parameters, but the definition of {operator} gives it {expected}: "
                    "{names}.",
                    entry=entry.name,
                    count=len(entry.parameters),
                    operator=self._definition.type,
                    expected=len(names),
                    names=", ".join(names),
                ),
                entry.token,
            )
        renamed = (replace(each, name=name) for each, name in zip(entry.parameters, names, strict=True))
        return replace(entry, parameters=tuple(renamed))


def installed(cann: Cann) -> list[Path]:
    """Where a kernel finds the headers of an installed CANN: in the checkouts, or among our stand-ins."""
    return [*include_folders(cann), _STAND_INS]


def _parameter_names(definition: Definition) -> list[str]:
    names = [port.name for port in definition.inputs]
    names += [f"{port.name}_ref" if port.name in names else port.name for port in definition.outputs]
    return [*names, *shape_report(definition), "workspace", "tiling"]


def shape_report(definition: Definition) -> list[str]:
    """The name of the tensor in which the kernel reports its outputs' shapes, if it does."""
    return ["output_shapes"] if any(port.is_computed for port in definition.outputs) else []


def _snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])", "_", name).lower()


def _forwarding(moved: Mapping[str, Path]) -> list[Path]:
    """A folder from which each of these `../` names leads to its header."""
    depth = max((name.count("../") for name in moved), default=0)
    inner = "/".join(["_"] * depth)

    def make(top: Path) -> None:
        (top / inner).mkdir(parents=True)
        for name, header in moved.items():
            forwarder = Path(os.path.normpath(top / inner / name))
            forwarder.parent.mkdir(parents=True, exist_ok=True)
            forwarder.write_bytes(b'#include "%s"\n' % bytes(header))

    return [toolchain.cached(repr(moved), "-beside", make) / inner] if moved else []


def _key_header(kernel: Path, kernel_code: str) -> str:
    """Huawei's build reads the declaration of the tiling key even if the kernel does not include it."""
    headers = [] if "ASCENDC_TPL_ARGS_DECL" in kernel_code else sorted(kernel.parent.glob("*tiling_key.h"))
    return "".join(f'#include "{header.name}"\n' for header in headers[:1])


def _structs(definition: Definition, key: int, kernel_code: str, cann: Cann) -> str:
    """The host's tiling classes that the kernel may use, as plain structs, unless it has them already."""
    registered, structs = definition.registered, definition.structs
    struct = registered.get(f"{definition.type}_{key}") or registered.get(definition.type)
    needed = {struct, *re.findall(r"\w+", kernel_code)}
    for name in reversed(list(structs)):
        needed |= set(re.findall(r"\w+", structs[name])) if name in needed else set()
    declaring = kernel_code + (kernel_tiling_header(cann.devkit) if cann.devkit else "")
    declared = re.findall(r"(?:BEGIN_TILING_DATA_DEF\s*\(|struct|class)\s*(\w+)\s*[){]", declaring)
    lines = [
        f"struct {name} {{ {structs[name]}}};" for name in structs if name in needed and name not in declared
    ]
    if struct and "REGISTER_TILING_DEFAULT" not in kernel_code:
        lines.append(f"REGISTER_TILING_DEFAULT({struct});")
    return "\n".join(lines)
