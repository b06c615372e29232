"""Runs a sample's own `main` in the worker. Each `<<<...>>>` launch comes back here, for the machine."""

import copy
import ctypes
import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.frontends.cpp import frontend, serving
from npuscope.frontends.cpp.launches import Launch, MainExecution, signature
from npuscope.frontends.cpp.memory import map_tensor
from npuscope.frontends.cpp.parcel import Parcel
from npuscope.frontends.cpp.serving import Stage
from npuscope.machine.call import gm_address
from npuscope.machine.driver import Execution
from npuscope.machine.isa import BLOCK, Arch
from npuscope.machine.picking import picked
from npuscope.machine.trace import Finding, split_gm
from npuscope.machine.views import gm_reach
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_WORD = ctypes.c_int64
_ALLOCATE = ctypes.CFUNCTYPE(_WORD, ctypes.c_size_t)
_FILL = ctypes.CFUNCTYPE(None, _WORD)
_LAUNCH = ctypes.CFUNCTYPE(
    _WORD, ctypes.c_char_p, _WORD, _WORD, ctypes.c_char_p, ctypes.POINTER(_WORD), _WORD, _WORD
)
_MEMCMP = ctypes.CFUNCTYPE(ctypes.c_int, _WORD, _WORD, ctypes.c_size_t)(("memcmp", ctypes.CDLL(None)))


class _Table(ctypes.Structure):
    """`Host` in launch.h."""

    _fields_ = (
        ("allocate", _ALLOCATE),
        ("fill", _FILL),
        ("launch", _LAUNCH),
        ("cores", _WORD),
        ("ub_bytes", _WORD),
        ("argc", _WORD),
        ("argv", ctypes.POINTER(ctypes.c_char_p)),
    )


class _Listed(ctypes.Structure):
    """`Listed` in launch.h."""

    _fields_ = (("name", ctypes.c_char_p), ("entry", _WORD), ("previous", _WORD))


def _launches_of(library: ctypes.CDLL) -> dict[bytes, int]:
    library.npuscope_launches.restype = _WORD
    found, address = {}, library.npuscope_launches()
    while address:
        listed = _Listed.from_address(address)
        found[listed.name], address = listed.entry, listed.previous
    return found


class _Host:
    def __init__(
        self, job: frontend.Job, libraries: frontend.Libraries, entries: dict[str, list[str]], wanted: str
    ) -> None:
        self._libraries = libraries
        self._launches = {is_cube: _launches_of(library) for is_cube, library in libraries.items()}
        self._job, self._entries, self._wanted = job, entries, wanted
        self._buffers: list[NDArray[np.uint8]] = []
        self._unfilled = set[int]()
        """Their bytes are zero, as a fresh process finds them on the device. Nothing promises that."""
        self._names: dict[int, str] = {}
        self._count, self._seen = 0, set[bytes]()
        self._last: tuple[bytes, int, bytes] | None = None
        self._settled: list[NDArray[np.uint8]] = []
        """The memory, if the last launch was a repeat that neither changed nor printed a thing."""
        self.shown: Launch | None = None
        self.others: list[Launch] = []
        self.error: Exception | None = None

    def allocate(self, nbytes: int) -> int:
        """Zero if there is no room, and `main` then stops: most would go on with a null pointer."""
        try:
            return self._allocate(nbytes)
        except (InputError, MemoryError) as error:
            self.error = error
            return 0

    def _allocate(self, nbytes: int) -> int:
        total, most = nbytes + sum(map(len, self._buffers)), self._job.limits.tensor_bytes
        if total > most:
            raise InputError(
                tr(
                    "The main of {file} asks for {total:,} B of GM, and the limit tensor_bytes is {most:,}. "
                    "Make its tensors smaller, or raise that.",
                    file=self._job.entry.file,
                    total=total,
                    most=most,
                )
            )
        buffer = map_tensor(len(self._buffers), nbytes + BLOCK)
        if buffer.ctypes.data != gm_address(len(self._buffers)):
            raise MemoryError
        self._unfilled.add(len(self._buffers))
        self._buffers.append(buffer)
        return buffer.ctypes.data

    def fill(self, address: int) -> None:
        self._unfilled.discard(split_gm(address)[0])

    def declare(self, name: str, array: NDArray[Any]) -> None:
        """An array that the sample's code declares in GM."""
        self._names[address := self._allocate(array.nbytes)] = name
        self.fill(address)
        self._buffers[-1][:-BLOCK] = array.view(np.uint8)

    def launch(
        self, listed: bytes, closure: int, blocks: int, kernel: bytes, pointers: Any, given: int, nbytes: int
    ) -> bool:
        """Whether `main` may go on. Exceptions cannot pass through C++."""
        call = listed, blocks, ctypes.string_at(given, nbytes)
        # A pointer, which has no entry's name, may lead to another kernel each time.
        repeats, self._last = call == self._last and kernel.decode() in self._entries, call
        # A timing loop may have thousands. From the same bytes, a launch can only do the same again.
        if repeats and self._settled and self._holds(self._settled):
            self._count += 1
            return True
        try:
            entry = self._call(listed, closure, kernel.decode())
            return self._launch(entry, blocks, kernel.decode(), pointers, repeats)
        except Exception as error:
            self.error = error
            return False

    def _holds(self, contents: Sequence[NDArray[np.uint8]]) -> bool:
        return len(contents) == len(self._buffers) and not any(
            _MEMCMP(held.ctypes.data, buffer.ctypes.data, len(held))
            for held, buffer in zip(contents, self._buffers, strict=True)
        )

    def _call(self, listed: bytes, closure: int, kernel: str) -> frontend.EntryCall:
        mixes = self._job.program.mixes
        # A launch may go through a pointer, which has a name of its own.
        candidates = {mixes[kernel]} if kernel in mixes else set(mixes.values())
        if len(candidates) > 1 or any(listed not in each for each in self._launches.values()):
            raise InputError(
                tr(
                    "npuscope cannot tell which cores this launch of {kernel} starts. Launch the kernel "
                    "by its own name, in code that both kinds of core compile.",
                    kernel=kernel,
                )
            )
        functions = {is_cube: each[listed] for is_cube, each in self._launches.items()}
        return frontend.EntryCall(self._libraries, functions, closure, candidates.pop())

    def _launch(
        self, entry: frontend.EntryCall, blocks: int, kernel: str, pointers: Any, repeats: bool
    ) -> bool:
        names = {pointers[index]: name for index, name in enumerate(self._entries.get(kernel, ()))}
        names |= self._names
        tensors = {
            names.get(buffer.ctypes.data, f"buffer {number}"): buffer[:-BLOCK].copy()
            for number, buffer in enumerate(self._buffers)
        }
        self._unfilled -= {number for number in self._unfilled if self._buffers[number].any()}
        serving.report_stage(Stage.KERNEL)
        execution = frontend.launch(
            self._job, entry, tensors, blocks, lambda number, _: self._buffers[number]
        )
        serving.report_stage(Stage.MAIN_AFTER)
        ctypes.CDLL(None).fflush(None)
        os.write(1, execution.trace.printed.encode())
        self._keep(kernel, self._with_junk(execution))
        before = list(tensors.values())
        self._settled = before if repeats and not execution.trace.printed and self._holds(before) else []
        return execution.fault is None

    def _with_junk(self, execution: Execution) -> Execution:
        """Memory is junk until `main` or a kernel has put anything there."""
        trace = execution.trace
        tensors = [replace(each, junk=number in self._unfilled) for number, each in enumerate(trace.tensors)]
        self._unfilled -= {number for number, each in enumerate(tensors) if each.written}
        return replace(execution, trace=replace(trace, tensors=tuple(tensors)))

    def _keep(self, kernel: str, execution: Execution) -> None:
        """A launch that repeats an earlier one, as in a timing loop, has nothing new to check."""
        self._count += 1
        is_shown = execution.fault or (self.shown is None and self._wanted in ("", kernel))
        is_new = (mark := signature(execution.trace)) not in self._seen
        self._seen.add(mark)
        if is_shown or is_new:
            execution = _typed(copy.deepcopy(execution))
        if is_shown:
            self.others += [self.shown] if self.shown else []
            self.shown = Launch(self._count, kernel, execution)
        elif is_new:
            self.others.append(Launch(self._count, kernel, replace(execution, arrays={})))


def _typed(execution: Execution) -> Execution:
    """The host allocates bytes. A tensor takes the type as which the kernel first moves it."""
    trace, arrays = execution.trace, dict(execution.arrays)
    rows = picked(trace, gm_reach(trace.views) > 0)
    tensors = list(trace.tensors)
    for number, first in zip(*np.unique(split_gm(trace.address[rows])[0], return_index=True), strict=True):
        tensor, dtype = tensors[number], DType(trace.forms["dtype"][trace.form[rows[first]]])
        if dtype is not DType.INT4 and not tensor.nbytes % dtype.size:
            arrays[tensor.name] = arrays[tensor.name].view(dtype.numpy)
            tensors[number] = replace(tensor, dtype=dtype, shape=arrays[tensor.name].shape)
    return replace(execution, trace=replace(trace, tensors=tuple(tensors)), arrays=arrays)


def run(
    job: frontend.Job, folder: str, entries: dict[str, list[str]], wanted: str, arguments: Sequence[str]
) -> Parcel:
    """The first launch of `wanted`, or of any kernel, and the others. `entries` has their parameters."""
    os.chdir(folder)
    argv = (ctypes.c_char_p * (len(arguments) + 2))(b"sample", *map(os.fsencode, arguments))
    declared: dict[str, NDArray[Any]] = {}
    with frontend.loaded(job, declared) as libraries:
        host = _Host(job, libraries, entries, wanted)
        table = _Table(
            _ALLOCATE(host.allocate),
            _FILL(host.fill),
            _LAUNCH(host.launch),
            job.target.cores,
            job.target.ub_bytes if job.target.arch is Arch.A2 else job.target.ub_usable_bytes,
            len(argv) - 1,
            argv,
        )
        for name, array in declared.items():
            host.declare(name, array)
        serving.report_stage(Stage.MAIN_BEFORE)
        status = libraries[min(libraries)].npuscope_main(ctypes.byref(table))
    ctypes.CDLL(None).fflush(None)
    printed, site = serving.output(), job.entry
    if host.error:
        raise host.error
    if host.shown is None:
        kernel = wanted or tr("a kernel")
        message = tr(
            "The main of {file} ended, with the status {status}, before it launched {kernel}.",
            file=site.file,
            status=status,
            kernel=kernel,
        )
        raise InputError(f"{message} {printed[-1000:]}".strip())
    execution = host.shown.execution
    findings = execution.trace.findings
    if status and not execution.fault:
        message = tr("After the launch, main ended with the status {status}.", status=status)
        findings = (Finding("misuse", "error", site.file, site.line, message), *findings)
    trace = replace(execution.trace, printed=printed, findings=findings)
    return Parcel(MainExecution(**vars(replace(execution, trace=trace)), others=tuple(host.others)), {})
