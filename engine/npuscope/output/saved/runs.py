"""A whole run as a manifest and arrays, and back. docs/sharing.md describes the format."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from importlib.metadata import version
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Criteria
from npuscope.explain.advice import advice_table
from npuscope.formats.shapes import Arrays
from npuscope.machine.trace import Trace
from npuscope.output.saved.advice import pack_advice, read_advice
from npuscope.output.saved.archive import ArchiveReader, ArchiveWriter
from npuscope.output.saved.chips import pack_chip, read_chip
from npuscope.output.saved.criteria import pack_criteria, pack_tolerance, read_criteria, read_tolerance
from npuscope.output.saved.fields import Fields, Whole, one_of, packed_settings, require, whole
from npuscope.output.saved.residency import pack_residency, read_l2
from npuscope.output.saved.sites import Line
from npuscope.output.saved.traces import pack_timeline, pack_trace, read_finding, read_timeline, read_trace
from npuscope.record import Record, timeline_of
from npuscope.support.errors import Error, InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked
from npuscope.timing.timeline import STARTUPS

FORMAT = "npuscope run"
VERSION = 2

_Uses: Any = tuple[tuple[str, Line, str], ...]


@dataclass(frozen=True)
class _SavedReference:
    """What the reference gave, or why it failed. Its code is not saved."""

    expected: Arrays
    problem: str | None

    def __call__(self, _: Arrays) -> Arrays:
        if self.problem is not None:
            raise InputError(self.problem)
        # In the file, a right output and its reference are the same bytes.
        return {name: array.copy() for name, array in self.expected.items()}


def pack_run(run: Record, archive: ArchiveWriter) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "version": VERSION,
        "written_by": version("npuscope"),
        "name": run.name,
        "l2": str(run.l2),
        "residency": pack_residency(run.l2, archive),
        "startup": run.startup,
        "knobs": packed_settings(run.knobs),
        "tiling": packed_settings(run.tiling),
        "fault": run.fault and asdict(run.fault),
        "operator": run.origin and run.origin.saved_as(),
        "advice": pack_advice(run),
        "chip": pack_chip(run.chip),
        "trace": pack_trace(run.trace, run.chip, archive),
        "timeline": pack_timeline(run.timeline, archive),
        "inputs": {name: archive.array("input", array) for name, array in run.inputs.items()},
        "outputs": {name: archive.array("output", array) for name, array in run.outputs.items()},
        "reference": None if run.reference is None else _pack_reference(run, archive),
        "tolerance": pack_tolerance(run.tolerance),
        "criteria": pack_criteria(run.criteria),
        "overwritten": {name: asdict(finding) for name, finding in run.overwritten.items()},
        "tracing": run.tracing,
        "beyond_pyasc": [list(each) for each in run.beyond_pyasc],
    }


def _pack_reference(run: Record, archive: ArchiveWriter) -> dict[str, Any]:
    try:
        expected = {name: np.asarray(array) for name, array in run.expected.items()}
    except Error as problem:
        return {"expected": {}, "problem": str(problem)}
    expected |= {name: array for name, array in run.outputs.items() if _is_same(array, expected.get(name))}
    return {"expected": {name: archive.array("expected", array) for name, array in expected.items()}}


def _is_same(array: NDArray[Any], other: NDArray[Any] | None) -> bool:
    if other is None or (array.dtype, array.shape) != (other.dtype, other.shape):
        return False
    ours, theirs = (np.ascontiguousarray(x).reshape(-1).view(np.uint8) for x in (array, other))
    return np.array_equal(ours, theirs)


def read_startup(stored: Fields) -> str:
    """Version 1 timed every run with warm instruction caches and TLBs."""
    return "loop" if stored.get("version", Whole) == 1 else stored.get("startup", one_of(STARTUPS))


def read_record(stored: Fields, archive: ArchiveReader, limits: Limits) -> Record:
    """All but its origin, which only the layer of recipes can make."""
    chip = read_chip(stored.part("chip"))
    trace = read_trace(stored.part("trace"), chip, archive, limits)
    inputs, outputs = (_read_tensors(stored.named(name), trace, archive) for name in ("inputs", "outputs"))
    reference = None
    if stored.has("reference"):
        entry = stored.part("reference")
        expected = _read_tensors(entry.named("expected"), trace, archive)
        require(expected.keys() <= outputs.keys(), marked("its reference gives a tensor that is no output"))
        reference = _SavedReference(expected, entry.get("problem", str | None))
    run = Record(
        name=stored.get("name", str),
        chip=chip,
        trace=trace,
        l2=read_l2(stored, archive),
        startup=read_startup(stored),
        inputs=inputs,
        outputs=outputs,
        tiling=stored.settings("tiling"),
        knobs=stored.settings("knobs"),
        reference=reference,
        tolerance=read_tolerance(stored, "tolerance"),
        fault=read_finding(stored.part("fault"), len(trace)) if stored.has("fault") else None,
        beyond_pyasc=stored.get("beyond_pyasc", _Uses | None) or (),
        **_read_judging(stored, outputs, reference, len(trace)),
    )
    # A run made from this one, as by `retime`, works out its own.
    timeline_of.preset(run, read_timeline(stored.part("timeline"), trace, chip, archive))
    if stored.has("advice"):
        advice_table.preset(run, read_advice(stored.parts("advice"), run))
    return run


def _read_tensors(entries: Mapping[str, Fields], trace: Trace, archive: ArchiveReader) -> Arrays:
    tensors, arrays = {tensor.name: tensor for tensor in trace.tensors}, {}
    require(entries.keys() <= tensors.keys(), marked("it holds a tensor that the kernel was not given"))
    for name, entry in entries.items():
        arrays[name] = archive.array(entry, shape=tensors[name].shape)
        require(
            arrays[name].itemsize == tensors[name].dtype.size,
            marked("{place} has the wrong dtype"),
            place=entry.place,
        )
    return arrays


def _read_judging(
    stored: Fields, outputs: Arrays, reference: _SavedReference | None, rows: int
) -> dict[str, Any]:
    if stored.get("version", Whole) == 1:
        # It keeps its verdict, for which a reference did not have to cover every output.
        left_out = outputs.keys() - reference.expected.keys() if reference and reference.expected else set()
        return {"criteria": Criteria(scratch=frozenset(left_out)), "tracing": 1}
    return {
        "criteria": read_criteria(stored.part("criteria")),
        "overwritten": {name: read_finding(each, rows) for name, each in stored.named("overwritten").items()},
        "tracing": stored.get("tracing", whole(1)),
    }
