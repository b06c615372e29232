"""Runs a PyTorch operator's function up to each launch, and hands the kernel's results back to it."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.cpp.source import CppSource
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER
from npuscope.frontends.parameters import JUNK_BYTE, names_workspace
from npuscope.recipes.folder.definition import Attribute
from npuscope.recipes.folder.files import Files, code_of
from npuscope.recipes.folder.host import Host, Node
from npuscope.recipes.folder.kernel import installed
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_MOST_LAUNCHES = 64
_EXCHANGE = Attribute("npuscope_folder", "string", None)


@dataclass(frozen=True)
class Launch:
    kernel: CppSource
    blocks: int
    arguments: dict[str, Any]
    """By the kernel's names. Its arrays are views of the function's memory: write the results into them."""

    @property
    def junk(self) -> list[str]:
        arrays = {name: x for name, x in self.arguments.items() if isinstance(x, np.ndarray)}
        return [name for name, x in arrays.items() if (x.reshape(-1).view(np.uint8) == JUNK_BYTE).all()]


def check_accepted(host: Host, node: Node) -> None:
    """Runs the function up to its first launch."""
    with TemporaryDirectory(prefix="npuscope-") as folder:
        _next_launch(host, node, folder)


def _next_launch(host: Host, node: Node, folder: str) -> dict[str, Any]:
    definition = replace(node.definition, attributes=(*node.definition.attributes, _EXCHANGE))
    told = Node(definition, node.operands, {**node.attributes, _EXCHANGE.name: folder})
    return host.ask("function", told, shown=node)


def launches(host: Host, node: Node, define: Mapping[str, str], auto_sync: bool) -> Iterator[Launch]:
    """`node` has the values of every input."""
    definition = node.definition
    with TemporaryDirectory(prefix="npuscope-") as folder:
        for number in count():
            if "kernel" not in (reply := _next_launch(host, node, folder)):
                return
            if number == _MOST_LAUNCHES:
                raise InputError(
                    tr("{operator} launches more than {most} kernels.", operator=definition.type, most=number)
                )
            kernel = _kernel(host.files, reply["kernel"], define, auto_sync)
            names = [each.name for each in kernel.parameters if each.kind != "constant"]
            if len(names) != len(reply["arguments"]):
                raise InputError(
                    tr(
                        "{signature} takes {count} arguments, not {given}.",
                        signature=kernel.name,
                        count=len(names),
                        given=len(reply["arguments"]),
                    )
                )
            memory = _Memory(Path(folder), number)
            arguments = dict(zip(names, map(memory.value, reply["arguments"]), strict=True))
            launch = Launch(kernel, reply["blocks"], arguments)
            # A workspace that is given by its size is neither an input nor an output.
            arguments |= {name: arguments[name].nbytes for name in launch.junk if names_workspace(name)}
            yield launch
            memory.hand_back()


class _Memory:
    """The storages of one launch, as the program has left them in files."""

    def __init__(self, folder: Path, launch: int) -> None:
        self._folder, self._launch = folder, launch
        self._storages: dict[int, NDArray[np.uint8]] = {}
        self._views: dict[tuple[int, int], NDArray[Any]] = {}

    def value(self, argument: Any) -> Any:
        if not isinstance(argument, dict):
            return argument
        if "storage" not in argument:
            return float.fromhex(argument["real"]) if "real" in argument else bytes(argument["bytes"])
        number, offset = argument["storage"], argument["offset"]
        if number not in self._storages:
            self._storages[number] = np.fromfile(self._file(number), np.uint8)
        view, dtype = self._storages[number][offset:], BY_GRAPH_NUMBER[argument["dtype"]]
        view = view if offset % dtype.size else view.view(dtype.numpy)
        return self._views.setdefault((number, offset), view if offset else view.reshape(argument["shape"]))

    def hand_back(self) -> None:
        for number, content in self._storages.items():
            content.tofile(self._file(number))
        self._file("done").touch()

    def _file(self, name: int | str) -> Path:
        return self._folder / f"{self._launch}-{name}"


def _kernel(files: Files, name: str, define: Mapping[str, str], auto_sync: bool) -> CppSource:
    """A macro may paste the dtype to the name."""

    def likeness(path: Path) -> int:
        words = re.findall(r"__global__[^(;{]*?(\w+)\s*[(#]", code_of(path))
        return max((len(word) for word in words if name.startswith(word)), default=0)

    path = max(files.kernel_sources(), key=likeness)
    include = [*files.search_path("op_kernel"), *installed(files.cann)]
    return CppSource(files.name_of(path), name, include, define, auto_sync=auto_sync, cann=files.cann)
