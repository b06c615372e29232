"""The worker's side of a launch: loads a compiled kernel, and lets the machine drive it by runtime.cpp."""

import _ctypes
import ctypes
import re
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.frontends.cpp import gm_arrays, serving
from npuscope.frontends.cpp.arguments import Arguments
from npuscope.frontends.cpp.cann.checkouts import DEVKIT
from npuscope.frontends.cpp.ir.names import demangled
from npuscope.frontends.cpp.layouts import layouts_of
from npuscope.frontends.cpp.lines import Lines
from npuscope.frontends.cpp.memory import map_tensor
from npuscope.frontends.cpp.parcel import Parcel
from npuscope.frontends.cpp.programs import Program
from npuscope.frontends.cpp.simt import with_thread_stores
from npuscope.frontends.cpp.stacks import Stacks, site_at
from npuscope.frontends.traps import divided_by_zero, out_of_steps
from npuscope.frontends.words import worded
from npuscope.machine.architecture import Mix
from npuscope.machine.call import Option
from npuscope.machine.driver import Execution, execute
from npuscope.machine.frontend import Status, Target, Trap
from npuscope.machine.isa import Family, Op
from npuscope.machine.memories import Allocate
from npuscope.machine.step import step
from npuscope.machine.trace import OUR_LIBRARY, Frame, Trace, split_gm
from npuscope.support.errors import SourceError
from npuscope.support.jit import address_for_c
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

Arrays = Mapping[str, NDArray[Any]]
Libraries = Mapping[bool, ctypes.CDLL]
"""By whether each is for the Cube core."""

_STOPPED = -1
_PRINTED_BYTES = 1 << 20
_NULL_PAGE = 1 << 20


@dataclass(frozen=True)
class Job:
    """What the worker needs to run a compiled kernel, besides its arguments."""

    runtime: Path
    program: Program
    auto_sync: bool
    target: Target
    limits: Limits
    strict: bool
    threads: int | None
    versions: Mapping[str, str]
    """Of each checkout of Huawei's, by its name."""
    last_line_file: str = ""
    """Where the cores leave their last lines, for the parent to read if the worker dies."""
    workspace: int = 0
    system_workspace_bytes: int = 0

    @property
    def lines(self) -> Lines:
        return self.program.lines

    @property
    def entry_line(self) -> int:
        return self.program.entry_line

    @property
    def entry(self) -> Frame:
        return self.lines[self.entry_line]


class _Report(ctypes.Structure):
    _fields_ = (
        *((name, ctypes.c_int64) for name in ("site", "signal", "address", "printed_bytes", "printed")),
        ("kind", ctypes.c_char * 24),
        ("message", ctypes.c_char * 576),
    )


@cache
def _runtime(path: Path) -> ctypes.CDLL:
    runtime = ctypes.CDLL(str(path))
    runtime.npuscope_start.argtypes = (ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)
    runtime.npuscope_start.restype = ctypes.c_void_p
    runtime.npuscope_resume.argtypes = runtime.npuscope_release.argtypes = (ctypes.c_void_p,)
    runtime.npuscope_resume.restype = runtime.npuscope_caller.restype = ctypes.c_int64
    runtime.npuscope_caller.argtypes = (ctypes.c_int64,)
    runtime.npuscope_thread_stores.argtypes = (ctypes.c_void_p, ctypes.POINTER(ctypes.c_int64))
    runtime.npuscope_thread_stores.restype = ctypes.c_void_p
    return runtime


@dataclass(frozen=True)
class EntryCall:
    """The addresses of a function in each library, and of what it is called with."""

    libraries: Libraries
    functions: Mapping[bool, int]
    arguments: int
    mix: Mix

    def words(self, is_cube: bool) -> tuple[int, int]:
        """A `Launch::Side`."""
        if is_cube not in self.functions:
            return 0, 0
        return self.functions[is_cube], _address(self.libraries[is_cube].npuscope_scalar_work)


def _address(symbol: Any) -> int:
    return ctypes.cast(symbol, ctypes.c_void_p).value or 0


class _Frontend:
    def __init__(self, job: Job, entry: EntryCall, tensors: Arrays, blocks: int) -> None:
        self.job, self.runtime, self._tensors = job, _runtime(job.runtime), tensors
        self.runtime.npuscope_forget_callers()
        self.sites = Stacks(job.lines, self.runtime.npuscope_caller)
        self.sources, self.auto_sync = job.lines.sources, job.auto_sync
        self.printed: dict[int, str] = {}
        self.thread_stores: dict[int, bytes] = {}
        self._running: dict[int, int] = {}
        self._print_limit = max(_PRINTED_BYTES // max(blocks * entry.mix.size, 1), 256)
        self._last_lines = np.memmap(job.last_line_file, np.int64)
        self._tensor_bytes = np.array([array.nbytes for array in tensors.values()], np.int64)
        # The fields of runtime.cpp's Launch, in order.
        words = (
            address_for_c(step),
            *entry.words(is_cube=False),
            *entry.words(is_cube=True),
            entry.arguments,
            *entry.mix,
            blocks,
            job.target.ub_usable_bytes,
            job.limits.scalar_steps,
            self._print_limit,
            job.workspace,
            job.system_workspace_bytes,
            self._last_lines.ctypes.data,
            job.target.ub_bytes,
            len(tensors),
            self._tensor_bytes.ctypes.data,
            *job.target.space.starts,
            *job.target.space.sizes,
        )
        self._launch = np.array(words, np.int64)

    def start(self, core: NDArray[Any], block: int, blocks: int) -> Callable[[], int]:
        if block in self._running:
            self._release(block)
        handle = self.runtime.npuscope_start(self._launch.ctypes.data, core.ctypes.data, block)
        if not handle:
            raise MemoryError
        self._running[block] = handle

        def resume() -> int:
            status: int = self.runtime.npuscope_resume(handle)
            if status == _STOPPED:
                raise self._trap(_Report.from_address(handle))
            if status == Status.DONE:
                self._release(block)
            return status

        return resume

    def close(self) -> None:
        for block in list(self._running):
            self._release(block)

    def _release(self, block: int) -> None:
        handle = self._running.pop(block)
        report = _Report.from_address(handle)
        # A block that runs again is a rehearsal.
        if block not in self.printed:
            nbytes = ctypes.c_int64()
            first = self.runtime.npuscope_thread_stores(handle, nbytes)
            self.thread_stores[block] = ctypes.string_at(first, nbytes.value)
            kept = min(report.printed_bytes, self._print_limit)
            self.printed[block] = ctypes.string_at(report.printed, kept).decode(errors="replace")
            if kept < report.printed_bytes:
                rest = report.printed_bytes - kept
                note = tr("(Core {block} printed {rest:,} more bytes.)", block=block, rest=rest)
                self.printed[block] += f"\n{note}\n"
        self.runtime.npuscope_release(handle)

    def _trap(self, report: _Report) -> Trap:
        kind, site = report.kind.decode(), report.site or site_at(self.job.entry_line)
        if kind == "steps":
            return out_of_steps(self.job.limits.scalar_steps, site)
        if not report.signal:
            return Trap(kind, worded(report.message.decode(errors="replace")).strip(), site)
        if report.signal == signal.SIGFPE:
            return divided_by_zero(site)
        serving.retire()
        if kind == "stack":
            return Trap(
                "out-of-bounds",
                tr("The kernel's stack overflowed, by recursion or a huge local array."),
                site,
            )
        if report.signal in (signal.SIGSEGV, signal.SIGBUS):
            return Trap("out-of-bounds", self._bad_access(report.address), site)
        if report.signal == signal.SIGABRT:
            return Trap("misuse", tr("The kernel aborted."), site)
        return Trap(
            "misuse", tr("The kernel crashed ({signal}).", signal=signal.strsignal(report.signal)), site
        )

    def _bad_access(self, address: int) -> str:
        number, offset = split_gm(address)
        tensors = list(self._tensors.items())
        if 0 <= number < len(tensors):
            name, array = tensors[number]
            return tr(
                "Segmentation fault: a pointer reaches byte {offset:,} of {name}, which has {nbytes:,}.",
                offset=offset,
                name=name,
                nbytes=array.nbytes,
            )
        if 0 <= address < _NULL_PAGE:
            return tr("Segmentation fault: the code here uses a null pointer.")
        return tr("Segmentation fault: the code here uses a bad pointer.")


@contextmanager
def loaded(job: Job, tensors: dict[str, NDArray[Any]]) -> Iterator[Libraries]:
    """Loaded anew each time, so that a launch finds the kernel's globals as the compiler left them.

    Its arrays in GM are added to `tensors`.
    """
    _runtime(job.runtime).npuscope_catch_signals()
    libraries, placed = {}, dict[tuple[bytes, int], int]()
    with ExitStack() as stack:
        for side, path in job.program.libraries.items():
            with gm_arrays.added_to(tensors, _runtime(job.runtime), placed):
                libraries[side.is_cube] = library = _library(path, job)
            stack.callback(_ctypes.dlclose, library._handle)
        yield libraries


def _library(path: Path, job: Job) -> ctypes.CDLL:
    try:
        return ctypes.CDLL(str(path))
    except OSError as error:
        missing = re.search(r"undefined symbol: (\S+)", str(error))
        message = (
            tr("{symbol} is declared but never defined.", symbol=demangled(missing[1]))
            if missing
            else str(error)
        )
        raise SourceError(message, job.entry.file, job.entry.line) from None


def with_used_sites(trace: Trace, job: Job) -> Trace:
    """Keep the sites that issued something, and the files that their stacks and the findings are in."""
    used = np.unique([site_at(job.entry_line), *trace.forms["site"], *trace.buffers["site"]])
    for table in (trace.forms, trace.buffers):
        table["site"] = np.searchsorted(used, table["site"])
    sites = tuple(trace.sites[number] for number in used)
    files = {frame.file for site in sites for frame in site.stack} | {each.file for each in trace.findings}
    return replace(
        trace, sites=sites, sources={file: text for file, text in trace.sources.items() if file in files}
    )


def _whose_library(trace: Trace, job: Job) -> str:
    used = {frame.file.partition("/")[0] for site in trace.sites for frame in site.stack}
    names = [f"{name} {version}" for name, version in job.versions.items() if name in used]
    one_row = [op for op in Op if op.family is Family.MATH or op is Op.BROADCAST]
    estimated = np.isin(trace.forms["op"], one_row) | trace.forms["options"] & Option.LIBRARY
    is_ours = DEVKIT not in job.versions and estimated.any()
    return ", ".join([OUR_LIBRARY] * bool(is_ours) + names)


def launch(job: Job, entry: EntryCall, tensors: Arrays, blocks: int, allocate: Allocate) -> Execution:
    frontend = _Frontend(job, entry, tensors, blocks)
    try:
        execution = execute(
            frontend,
            tensors,
            blocks,
            job.target,
            job.limits,
            strict=job.strict,
            threads=job.threads,
            progress=serving.report_progress,
            allocate=allocate,
            mix=entry.mix,
        )
    finally:
        frontend.close()
    trace = with_thread_stores(with_used_sites(execution.trace, job), frontend.thread_stores)
    printed = "".join(text for _, text in sorted(frontend.printed.items()))
    return replace(execution, trace=replace(trace, printed=printed, library=_whose_library(trace, job)))


def run(job: Job, arguments: Arguments, blocks: int) -> Parcel:
    tensors = dict(arguments.tensors)
    with loaded(job, tensors) as libraries:
        layouts = layouts_of(next(iter(libraries.values())))
        # The kernel is given only the addresses of the pointees, so they are held until it ends.
        values, _pointees = arguments.packed(layouts)
        pointers = np.array([value.ctypes.data for value in values], np.int64)
        functions = {is_cube: _address(each.npuscope_entry) for is_cube, each in libraries.items()}
        (mix,) = job.program.mixes.values()
        entry = EntryCall(libraries, functions, pointers.ctypes.data, mix)
        execution = launch(job, entry, tensors, blocks, map_tensor)
        return Parcel(replace(execution, tiling=arguments.tiling_fields(layouts)), arguments.tensors)
