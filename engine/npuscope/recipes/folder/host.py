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
from npuscope.frontends.words import worded
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.blocked import blocked_shape
from npuscope.recipes.folder.build import Program
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import Files
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

_SECONDS = 10.0
_SHOWN_ERRORS = 4
ARCH_NUMBERS = {Arch.A2: 2201, Arch.A5: 3510}
_GRAPH_NUMBERS = {dtype: number for number, dtype in BY_GRAPH_NUMBER.items()}
_ELEMENTS = {"int": np.int64, "float": np.float32, "bool": np.bool_}
_TITLES = {
    "definition": marked("The definition of {operator}"),
    "shapes": marked("The shape inference of {operator}"),
    "dtypes": marked("The dtype inference of {operator}"),
    "function": marked("The function {operator}"),
    "tiling": marked("The tiling of {operator}"),
}
_DEATHS = {
    signal.SIGFPE: marked("{step} divided an integer by zero."),
    signal.SIGSEGV: marked("{step} crashed with a segmentation fault."),
    signal.SIGABRT: marked("{step} aborted."),
    signal.SIGXFSZ: marked("{step} printed or logged without end."),
}
_CRASHED = marked("{step} crashed ({signal}).")
_FAILURES = {"needs", "missing", "threw", "exhausted", "refused"}
"""The keys by which a reply says that there is no answer."""


def memory_sizes(chip: Chip) -> tuple[int, ...]:
    """Those after the UB's in `Chip` of platform.h."""
    cube = chip.l1_bytes, chip.l0a_bytes, chip.l0b_bytes, chip.l0c_bytes, chip.bias_bytes, chip.fixpipe_bytes
    return chip.l2_bytes, *cube


class HostBroke(InputError):
    """The host code hangs or lacks a function, which no other launch is likely to get round."""


@dataclass(frozen=True)
class Operand:
    """One tensor as the host sees it. `values` is None where the host may not read them."""

    shape: tuple[int, ...]
    dtype: DType
    format: int
    values: NDArray[Any] | None = None
    is_blocked: bool = False

    @property
    def stored_shape(self) -> tuple[int, ...]:
        return blocked_shape(self.shape, self.dtype.size) if self.is_blocked else self.shape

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
    program: Program
    chip: Chip
    cores: int
    ub_bytes: int
    """With `cores`, what the host code is told that the chip has."""
    limits: Limits

    def tile(self, node: Node) -> dict[str, Any]:
        tiling = self.ask("tiling", node)
        if not 1 <= tiling["blocks"] <= self.limits.blocks:
            raise InputError(
                tr(
                    "The tiling of {operator} asks for {blocks:,} blocks, and a launch takes 1 to "
                    "{most:,}. It was given {node}.",
                    operator=node.definition.type,
                    blocks=tiling["blocks"],
                    most=self.limits.blocks,
                    node=node,
                )
            )
        return tiling

    def ask(self, step: str, node: Node | None = None, shown: Node | None = None) -> dict[str, Any]:
        """The program's answer to one of the steps in runtime/main.cpp. A refusal describes `shown`."""
        seconds = min(self.limits.seconds, _SECONDS)
        # A PyTorch operator's function writes its tensors to files.
        written = self.limits.tensor_bytes if step == "function" else 0
        head = _numbers(self.limits.process_bytes, math.ceil(seconds) + 1, written)
        head += _numbers(ARCH_NUMBERS[self.chip.arch], self.cores, self.ub_bytes, *memory_sizes(self.chip))
        with tempfile.TemporaryDirectory(prefix="npuscope-") as scratch:
            with Path(scratch, "request").open("wb") as request:
                request.writelines([head, *(_encoded(node) if node else ())])
            status = self._run(step, Path(scratch), seconds)
            reply = json.loads(_text(Path(scratch, "reply"), 1 << 24) or "{}")
            if status is not None and status >= 0 and reply and _FAILURES.isdisjoint(reply):
                return reply
            given = tr(" It was given {node}.", node=shown or node) if node and "needs" not in reply else ""
            said = self._said(Path(scratch))
        title = tr(_TITLES[step], operator=node.definition.type if node else self.files.shown)
        if unbuilt := self.program.unbuilt.get(reply.get("symbol", "")):
            raise unbuilt
        kind = HostBroke if status is None or "missing" in reply else InputError
        raise kind("\n".join([self._trouble(title, reply, status, seconds, node) + given, *said]))

    def _run(self, step: str, scratch: Path, seconds: float) -> int | None:
        """The exit status, or None after a timeout."""
        with (scratch / "output").open("wb") as output:
            try:
                process = subprocess.Popen(
                    [self.program.path, step],
                    stdin=subprocess.DEVNULL,
                    stdout=output,
                    stderr=output,
                    cwd=scratch,
                    process_group=0,
                )
            except OSError as error:
                raise InputError(
                    tr("Cannot run {program}: {reason}.", program=self.program.path, reason=error.strerror)
                ) from None
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()

    def _trouble(
        self, step: str, reply: Mapping[str, Any], status: int | None, seconds: float, node: Node | None
    ) -> str:
        if status is None or status in (-signal.SIGXCPU, -signal.SIGKILL):
            return tr("{step} was still running after {seconds:g} s.", step=step, seconds=seconds)
        if status < 0:
            death = _DEATHS.get(signal.Signals(-status), _CRASHED)
            return tr(death, step=step, signal=signal.strsignal(-status))
        if not reply:
            return tr("{step} ended the program, with status {status}.", step=step, status=status)
        if "needs" in reply and node:
            name = node.definition.inputs[reply["needs"]].name
            return tr(
                "{step} reads the values of {name}, so they cannot be random. Give them, as in --input "
                "{name}=1,2.",
                step=step,
                name=name,
            )
        if "missing" in reply:
            return tr(
                "{step} calls {missing}, which neither its own files nor npuscope have.",
                step=step,
                missing=reply["missing"],
            )
        if "threw" in reply:
            return tr("{step} threw an exception: {what}.", step=step, what=worded(reply["threw"]))
        if "exhausted" in reply:
            return tr(
                "{step} needs more than {process_bytes:,} B of memory (the limit process_bytes).",
                step=step,
                process_bytes=self.limits.process_bytes,
            )
        return tr("{step} refuses this launch.", step=step)

    def _said(self, scratch: Path) -> list[str]:
        """The first errors that were logged, which name the cause, or else the last that was printed."""
        lines = _text(scratch / "errors", 1 << 16).split("\n")[:-1]
        logged = [
            f"{self.files.name_of(file)}:{line}: {worded(text).strip()}" if file else worded(text)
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
                yield _numbers(len(each.stored_shape), *each.stored_shape)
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
