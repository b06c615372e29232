"""The trace and the timeline, into a saved run and out of it."""

import math
from dataclasses import asdict, replace
from enum import IntEnum
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.checks.account import KINDS
from npuscope.dtypes import DType
from npuscope.machine.architecture import MIXES, PIPE_SLOTS, VECTOR_ONLY, Pipe
from npuscope.machine.cache import ENTIRE_CACHE
from npuscope.machine.call import TENSOR_SHIFT, Option
from npuscope.machine.encode import STORED_CALL, calls_of
from npuscope.machine.isa import OPS, Family, Op
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import ABSENT, BUFFER, STEP, Finding, Tensor, Trace
from npuscope.output.saved import consistency
from npuscope.output.saved.archive import ArchiveReader, ArchiveWriter, read_shape
from npuscope.output.saved.calls import forms_of
from npuscope.output.saved.fields import Damaged, Fields, Number, Whole, one_of, require, whole
from npuscope.output.saved.sites import Line, pack_sites, read_sites
from npuscope.support import spill
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import Timeline

_ROWS = {"form": "i4", "address": "i8", "value": "i8", "scalar_ops": "u4", "float_ops": "u4"}
_RISING = {"ready": "f8", "start": "f8", "end": "f8", "blame": "i4"}
"""Stored as each row's bits less those of the row before. A loop repeats these, so they deflate well."""
_TIMES_BY_ROW = {"ready": "i8", "start": "i8", "end": "i8", "blame": "i4", "cause": "u1", "bound": "u1"}
_TIMES_BY_CORE = {"core_start": "f8", "core_end": "f8", "placed": "i4"}
_TIMES_BY_PIPE = {"busy": "f8", "waiting": "f8"}
_MIXES = {f"{mix.cubes}:{mix.vectors}": mix for mix in MIXES}
_WORK_A_SECOND = 50e6
_MANY_IN_MEMORY = 60_000_000
"""Side tables do not go to disk, so past this they get only a share of the limit on instructions."""
_UB_A_BLOCK, _CUBE_BYTES_A_BLOCK = 512 << 10, 2 << 20
_TENSOR_BYTES_A_LETTER, _LEAST_TEXT = 32, 4 << 20


def pack_trace(trace: Trace, chip: Chip, archive: ArchiveWriter) -> dict[str, Any]:
    calls = calls_of(trace.forms)
    try:
        again, _ = forms_of(calls, chip.target, trace.bodies, trace.address_lists)
    except Damaged as problem:
        raise InputError(tr("This run cannot be saved: {problem}.", problem=problem)) from None
    fits_cube = not trace.mix.cubes or trace.cube == chip.target.cube
    is_of_chip = (trace.arch, trace.ub_bytes) == (chip.arch, chip.ub_bytes)
    if not (np.array_equal(again, trace.forms) and is_of_chip and fits_cube):
        raise InputError(
            tr("This run cannot be saved: its trace is not one that a {chip} would give.", chip=chip.title)
        )
    arrays = {name: getattr(trace, name) for name in ("first_row", *_ROWS, "turns", "handoffs")}
    arrays["body_starts"] = np.cumsum([0, *map(len, trace.bodies)], dtype=np.int64)
    arrays["address_lists"] = np.array(trace.address_lists, np.int64).reshape(-1, 32)
    tables = {"calls": calls, "steps": np.concatenate([np.empty(0, STEP), *trace.bodies])}
    return {
        "ops": {op.name: int(op) for op in Op},
        "dtypes": {dtype.name: int(dtype) for dtype in DType},
        "auto_sync": bool(trace.auto_sync),
        "strict": bool(trace.strict),
        "version": 2,
        "mix": f"{trace.mix.cubes}:{trace.mix.vectors}",
        **{name: archive.array(name, array) for name, array in arrays.items()},
        **{name: archive.table(name, table) for name, table in (tables | {"buffers": trace.buffers}).items()},
        "tensors": [_packed_tensor(tensor, archive) for tensor in trace.tensors],
        **pack_sites(trace.sites),
        "sources": {file: archive.text("source", text) for file, text in trace.sources.items()},
        "findings": [asdict(finding) for finding in trace.findings],
        "printed": archive.text("printed", trace.printed),
        "library": trace.library,
        "thread_stores": archive.array("thread_stores", trace.thread_stores),
    }


def _packed_tensor(tensor: Tensor, archive: ArchiveWriter) -> dict[str, Any]:
    return {
        "name": tensor.name,
        "dtype": tensor.dtype.name,
        "shape": tensor.shape,
        "initial": None if tensor.initial is None else archive.array("tensor", tensor.initial),
        "written": bool(tensor.written),
        "junk": bool(tensor.junk),
    }


def read_trace(stored: Fields, chip: Chip, archive: ArchiveReader, limits: Limits) -> Trace:
    rows, cores = _length(stored.part("form")), _length(stored.part("first_row")) - 1
    lengths = {name: _length(stored.part(name).part("site")) for name in ("calls", "buffers")}
    steps = _length(stored.part("steps").part("form"))
    require(cores > 0, marked("it has no core"))
    in_memory = max(min(limits.instructions, _MANY_IN_MEMORY), limits.instructions // 8)
    _hold(rows, marked("{count:,} instructions"), limits.instructions, "instructions")
    _hold(steps, marked("{count:,} instructions"), in_memory, "instructions")
    _hold(lengths["buffers"], marked("{count:,} buffers"), in_memory // 8 + 1024, "instructions")
    _hold(
        lengths["calls"],
        marked("{count:,} different instructions"),
        limits.distinct_instructions,
        "distinct_instructions",
    )
    mix = _MIXES[stored.get("mix", one_of(_MIXES))] if stored.has("mix") else VECTOR_ONLY
    _hold(cores // mix.size, marked("{count:,} blocks"), limits.blocks, "blocks")
    _hold(
        cores * chip.ub_bytes, marked("{count:,} bytes of UB"), max(limits.blocks, 64) * _UB_A_BLOCK, "blocks"
    )
    spill.require_room(rows)
    tensors = _read_tensors(stored, archive, limits, rows)
    printed, sources = stored.part("printed"), stored.named("sources")
    most_text = max(limits.tensor_bytes // _TENSOR_BYTES_A_LETTER, _LEAST_TEXT)
    _hold(
        sum(map(_length, [printed, *sources.values()])),
        marked("{count:,} bytes of text"),
        most_text,
        "tensor_bytes",
    )

    columns = {name: archive.array(stored.part(name), dtype, (rows,), rows) for name, dtype in _ROWS.items()}
    calls = archive.table(stored.part("calls"), STORED_CALL, lengths["calls"])
    ops, dtypes = _legend(stored.part("ops"), Op), _legend(stored.part("dtypes"), DType)
    for name in ("op", "dtype", "src_dtype", "atomic_dtype"):
        calls[name] = _renumbered(calls[name], ops if name == "op" else dtypes)
    if not stored.has("version"):
        _as_version_1_meant(calls)
    bodies, address_lists = _read_side_tables(stored, archive, steps, len(calls))
    forms, views = forms_of(calls, chip.target, bodies, address_lists)
    trace = Trace(
        arch=chip.arch,
        ub_bytes=chip.ub_bytes,
        auto_sync=stored.get("auto_sync", bool),
        first_row=archive.array(stored.part("first_row"), "i8", (cores + 1,)),
        **columns,
        forms=forms,
        views=views,
        bodies=bodies,
        buffers=archive.table(stored.part("buffers"), BUFFER, lengths["buffers"]),
        turns=archive.array(stored.part("turns"), "i8", (None, 3)),
        handoffs=archive.array(stored.part("handoffs"), "i8", (None, 2)),
        tensors=tensors,
        sites=read_sites(stored),
        sources={file: archive.text(text) for file, text in sources.items()},
        findings=tuple(read_finding(finding, rows) for finding in stored.parts("findings")),
        address_lists=address_lists,
        strict=stored.get("strict", bool),
        printed=archive.text(printed),
        thread_stores=_read_thread_stores(stored, archive, limits),
        library=stored.get("library", str | None) or "",
        mix=mix,
        cube=chip.target.cube,
    )
    _hold(
        cores * trace.mix.cubes * trace.local_bytes // trace.mix.size,
        marked("{count:,} bytes of local memory"),
        max(limits.blocks, 64) * _CUBE_BYTES_A_BLOCK,
        "blocks",
    )
    consistency.check_trace(trace)
    _hold(
        int(consistency.work(trace)),
        marked("{count:,} passes and bursts"),
        int(limits.seconds * _WORK_A_SECOND),
        "seconds",
    )
    return _with_todays_queue_calls(trace, ops)


def _as_version_1_meant(calls: NDArray[Any]) -> None:
    """It recorded neither that the pad value was set, but only some mode register, nor what was cleaned."""
    if calls["state_writes"].any():
        calls["options"][calls["op"] == Op.LOAD_PAD] |= Option.PAD
    calls["mode"][calls["op"] == Op.CLEAN_CACHE] = ENTIRE_CACHE


def _length(entry: Fields) -> int:
    return math.prod(read_shape(entry))


def _hold(count: int, things: str, most: int, limit: str) -> None:
    if count > most:
        raise InputError(
            tr(
                "It has {things}, and at most {most:,} are opened. Raise the limit {limit}.",
                things=tr(things, count=count),
                most=most,
                limit=limit,
            )
        )


def _read_tensors(stored: Fields, archive: ArchiveReader, limits: Limits, rows: int) -> tuple[Tensor, ...]:
    entries = stored.parts("tensors")
    kinds = [(DType[entry.get("dtype", one_of(DType.__members__))], read_shape(entry)) for entry in entries]
    sizes = [math.prod(shape) * dtype.size for dtype, shape in kinds]
    require(max(sizes, default=0) < 1 << (TENSOR_SHIFT - 1), marked("a tensor is larger than any can be"))
    # A launch counts once an array that it is given twice.
    _hold(
        max([sum(sizes) // 2, *sizes]),
        marked("{count:,} bytes of tensors"),
        limits.tensor_bytes,
        "tensor_bytes",
    )
    tensors = tuple(
        Tensor(
            entry.get("name", str),
            *kind,
            nbytes,
            archive.array(entry.part("initial"), "u1", (nbytes,), rows) if entry.has("initial") else None,
            entry.get("written", bool),
            bool(entry.get("junk", bool | None)),
        )
        for entry, kind, nbytes in zip(entries, kinds, sizes, strict=True)
    )
    require(len({tensor.name for tensor in tensors}) == len(tensors), marked("two tensors have one name"))
    require(DType.INT4 not in (tensor.dtype for tensor in tensors), marked("a tensor is of int4"))
    return tensors


def _read_thread_stores(stored: Fields, archive: ArchiveReader, limits: Limits) -> NDArray[np.uint8]:
    if not stored.has("thread_stores"):
        return np.empty(0, np.uint8)
    entry = stored.part("thread_stores")
    _hold(_length(entry), marked("{count:,} bytes of tensors"), limits.tensor_bytes, "tensor_bytes")
    return archive.array(entry, "u1", (None,))


def _read_side_tables(
    stored: Fields, archive: ArchiveReader, steps: int, calls: int
) -> tuple[tuple[NDArray[Any], ...], tuple[tuple[int, ...], ...]]:
    starts = archive.array(stored.part("body_starts"), "i8", (None,))
    lists = archive.array(stored.part("address_lists"), "i8", (None, 32))
    # Calls on which the kernel stopped, one at most on each core, leave entries too.
    require(
        max(len(starts), len(lists)) <= calls + 4096, marked("its side tables outnumber its instructions")
    )
    ordered = consistency.within(starts, 0, steps) and (np.diff(starts) >= 0).all()
    require(ordered, marked("its vector functions overlap"))
    table = archive.table(stored.part("steps"), STEP, steps)
    bodies = tuple(table[first:end] for first, end in pairwise(starts.tolist()))
    return bodies, tuple(map(tuple, lists.tolist()))


def _legend(names: Fields, kind: type[IntEnum]) -> dict[int, Any]:
    """From the file's numbers to today's members."""
    return {names.get(name, Whole): kind[name] for name in kind.__members__ if names.has(name)}


def _renumbered(numbers: NDArray[np.int64], legend: dict[int, Any]) -> NDArray[np.int64]:
    used, index = np.unique(numbers, return_inverse=True)
    require(
        set(used.tolist()) <= legend.keys(), marked("it uses an operation or a dtype that npuscope lacks")
    )
    return np.array([legend[number] for number in used.tolist()], np.int64)[index]


def _with_todays_queue_calls(trace: Trace, legend: dict[int, Op]) -> Trace:
    """The value of a flag or a barrier is the Op of the queue call that issued it."""
    moved = {number: op for number, op in legend.items() if op.family is Family.BUFFER and number != op}
    if not moved:
        return trace
    syncs = np.array([OPS[op].family is Family.SYNC for op in trace.forms["op"]], bool)
    value = spill.copied(trace.value)
    for rows in picked_pieces(trace, syncs):
        for number, op in moved.items():
            value[rows[trace.value[rows] == number]] = op
    return replace(trace, value=value)


def read_finding(stored: Fields, rows: int) -> Finding:
    lines = {"line": Line, "other_line": Line | None}
    return stored.read_as(Finding, kind=one_of(KINDS), count=Whole, row=whole(ABSENT, rows - 1), **lines)


def pack_timeline(timeline: Timeline, archive: ArchiveWriter) -> dict[str, Any]:
    names = (*_TIMES_BY_ROW, *_TIMES_BY_CORE, *_TIMES_BY_PIPE, "stuck")
    arrays = {name: getattr(timeline, name) for name in names}
    for name in _RISING:
        bits = arrays[name].view(_TIMES_BY_ROW[name])
        arrays[name] = steps = spill.zeros(len(bits), bits.dtype)
        steps[:1] = bits[:1]
        np.subtract(bits[1:], bits[:-1], out=steps[1:])
    entries = {name: archive.array(f"timeline.{name}", array) for name, array in arrays.items()}
    return {"time_us": float(timeline.time_us), "cold_us": float(timeline.cold_us), **entries}


def read_timeline(stored: Fields, trace: Trace, chip: Chip, archive: ArchiveReader) -> Timeline:
    groups: list[tuple[dict[str, str], tuple[int | None, ...]]] = [
        (_TIMES_BY_ROW, (len(trace),)),
        (_TIMES_BY_CORE, (trace.cores,)),
        (_TIMES_BY_PIPE, (trace.cores, None)),
        ({"stuck": "i8"}, (None,)),
    ]
    arrays = {
        name: archive.array(stored.part(name), dtype, shape, len(trace))
        for dtypes, shape in groups
        for name, dtype in dtypes.items()
    }
    for name, dtype in _RISING.items():
        # Not in place: a forged file can name one member for this and for an array that has been checked.
        steps = arrays[name]
        arrays[name] = np.cumsum(steps, dtype=steps.dtype, out=spill.zeros(len(steps), steps.dtype)).view(
            dtype
        )
    for name in _TIMES_BY_PIPE:
        # Every run has the pipes that come before ALL. Those added since it was saved did nothing in it.
        require(
            Pipe.ALL <= (width := arrays[name].shape[1]) <= PIPE_SLOTS,
            marked("timeline.{name} has the wrong shape"),
            name=name,
        )
        arrays[name] = np.pad(arrays[name], ((0, 0), (0, PIPE_SLOTS - width)))
    timeline = Timeline(
        time_us=stored.get("time_us", Number), cold_us=stored.get("cold_us", Number | None) or 0.0, **arrays
    )
    consistency.check_timeline(timeline, trace, trace.mix.at_once(chip.cores) * trace.mix.size)
    return timeline
