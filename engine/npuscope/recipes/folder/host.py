"""Runs one step of a folder's host code. Each gets a new process, since some tilings keep globals."""

import json
import math
import os
import signal
import struct
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.frontends.cpp.types import BY_GRAPH_NUMBER
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import Files
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.timing.chip import Chip

_SECONDS = 10.0
_SHOWN_ERRORS = 4
_ARCH_NUMBERS = {Arch.A2: 2201, Arch.A5: 3510}
_GRAPH_NUMBERS = {dtype: number for number, dtype in BY_GRAPH_NUMBER.items()}
_ELEMENTS = {"int": np.int64, "float": np.float32, "bool": np.bool_}
_TITLES = {"definition": "definition", "shapes": "shape inference", "dtypes": "dtype inference"}
_DEATHS = {
    signal.SIGFPE: "divided an integer by zero",
    signal.SIGSEGV: "crashed with a segmentation fault",
    signal.SIGABRT: "aborted",
    signal.SIGXFSZ: "printed or logged without end",
}


@dataclass(frozen=True)
class Operand:
    """One tensor as the host sees it. `values` is None where the host may not read them."""

    shape: tuple[int, ...]
    dtype: DType
    format: int
    values: NDArray[Any] | None = None

    def __str__(self) -> str:
        return f"{shape_text(self.shape)} {self.dtype}"


@dataclass(frozen=True)
class Node:
    """A use of an operator. Each port has no operand, one, or a list of them."""

    definition: Definition
    operands: Mapping[str, Sequence[Operand]]
    attributes: Mapping[str, Any]

    def __str__(self) -> str:
        inputs = [(port.name, self.operands[port.name]) for port in self.definition.inputs]
        tensors = [f"{name} {' / '.join(map(str, each[:4]))}" for name, each in inputs if each]
        return ", ".join([*tensors, *(f"{name}={value}" for name, value in self.attributes.items())])


@dataclass(frozen=True)
class Host:
    files: Files
    program: Path
    chip: Chip
    cores: int
    ub_bytes: int
    """With `cores`, what the host code is told that the chip has."""
    limits: Limits

    def ask(self, step: str, node: Node | None = None) -> dict[str, Any]:
        """The program's answer to one of the steps in runtime/main.cpp."""
        title = f"The {_TITLES.get(step, step)} of {node.definition.type if node else self.files.shown}"
        seconds = min(self.limits.seconds, _SECONDS)
        head = _numbers(self.limits.process_bytes, math.ceil(seconds) + 1)
        head += _numbers(_ARCH_NUMBERS[self.chip.arch], self.cores, self.ub_bytes, self.chip.l2_bytes)
        with tempfile.TemporaryDirectory(prefix="npuscope-") as scratch:
            with Path(scratch, "request").open("wb") as request:
                request.writelines([head, *(_encoded(node) if node else ())])
            status = self._run(step, Path(scratch), seconds)
            reply = json.loads(_text(Path(scratch, "reply"), 1 << 24) or "{}")
            if not (trouble := self._trouble(reply, status, seconds, node)):
                return reply
            given = f" It was given {node}." if node and "needs" not in reply else ""
            said = self._said(Path(scratch))
        raise InputError("\n".join([f"{title} {trouble}{given}", *said]))

    def _run(self, step: str, scratch: Path, seconds: float) -> int | None:
        """The exit status, or None after a timeout."""
        with (scratch / "output").open("wb") as output:
            try:
                process = subprocess.Popen(
                    [self.program, step],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=scratch,
                    process_group=0,
                )
            except OSError as error:
                raise InputError(f"Cannot run {self.program}: {error.strerror}.") from None
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _trouble(
        self, reply: Mapping[str, Any], status: int | None, seconds: float, node: Node | None
    ) -> str:
        if status is None or status in (-signal.SIGXCPU, -signal.SIGKILL):
            return f"was still running after {seconds:g} s."
        if status < 0:
            return f"{_DEATHS.get(signal.Signals(-status), f'crashed ({signal.strsignal(-status)})')}."
        if not reply:
            return f"ended the program, with status {status}."
        if "needs" in reply and node:
            name = node.definition.inputs[reply["needs"]].name
            return (
                f"reads the values of {name}, so they cannot be random. Give them, as in --input {name}=1,2."
            )
        if "missing" in reply:
            return f"calls {reply['missing']}, which neither its own files nor npuscope have."
        if "threw" in reply:
            return f"threw an exception: {reply['threw']}."
        if "exhausted" in reply:
            return f"needs more than {self.limits.process_bytes:,} B of memory (the limit process_bytes)."
        return "refuses this launch." if "refused" in reply else ""

    def _said(self, scratch: Path) -> list[str]:
        """The first errors that were logged, which name the cause, or else the last that was printed."""
        lines = _text(scratch / "errors", 1 << 16).split("\n")[:-1]
        logged = [
            f"{self.files.name_of(file)}:{line}: {text.strip()}" if file else text
            for file, line, text in map(json.loads, lines[:_SHOWN_ERRORS])
        ]
        printed = _text(scratch / "output", 1 << 16).strip().splitlines()[-_SHOWN_ERRORS:]
        return logged or [line[:300] for line in printed]


def _text(path: Path, most: int) -> str:
    if not path.exists():
        return ""
    with path.open(encoding="utf-8", errors="replace") as file:
        return file.read(most)


def _numbers(*numbers: int) -> bytes:
    return struct.pack(f"={len(numbers)}q", *numbers)


def _sized(content: bytes) -> bytes:
    return _numbers(len(content)) + content


def _encoded(node: Node) -> Iterator[bytes]:
    definition = node.definition
    yield _sized(definition.type.encode())
    for ports in (definition.inputs, definition.outputs):
        yield _numbers(len(ports))
        for port in ports:
            yield _numbers(len(node.operands[port.name]))
            for each in node.operands[port.name]:
                yield _numbers(_GRAPH_NUMBERS[each.dtype], each.format, len(each.shape), *each.shape)
                values = each.values
                yield _numbers(-1) if values is None else _sized(values.astype(each.dtype.numpy).tobytes())
    yield _numbers(len(definition.attributes))
    for attribute in definition.attributes:
        yield _numbers(attribute.kind.count("[]"))
        yield _attribute(attribute.kind, node.attributes[attribute.name])


def _attribute(kind: str, value: Any) -> bytes:
    if kind == "string":
        return _sized(value.encode(errors="replace"))
    if kind.endswith("[][]"):
        return _numbers(len(value)) + b"".join(_attribute(kind[:-2], row) for row in value)
    with np.errstate(over="ignore"):
        content = _sized(np.array(value, _ELEMENTS[kind.removesuffix("[]")]).tobytes())
    return _numbers(len(value)) + content if kind.endswith("[]") else content
