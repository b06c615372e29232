"""What a comparison needs of a run, apart from its outputs' values. It is plain JSON data."""

from __future__ import annotations

import hashlib
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope import timing
from npuscope.analysis.summary import summarise
from npuscope.explain.path import path_table
from npuscope.judging.verify import kind_of
from npuscope.output.saved.chips import pack_chip
from npuscope.output.saved.fields import Number, Whole
from npuscope.record import Record
from npuscope.support.errors import Error

COUNTS = ("cores", "instructions", "bytes_in", "bytes_out", "vector_repeats")
CUBE_COUNTS = ("multiply_adds",)


@dataclass(frozen=True)
class Outline:
    name: str
    chip: str
    l2: str
    startup: str
    tracing: Whole
    timing: str
    """A digest of the timing model and of the chip's figures."""
    time_us: Number
    counts: dict[str, Number]
    pipes: dict[str, Number]
    lines: dict[str, Number]
    """The critical path's time by the text of each line, since an edit moves the lines."""
    knobs: dict[str, str]
    operands: dict[str, str]
    tensors: dict[str, str]
    """The shape and dtype of each."""
    problem: dict[str, str]
    """The same, of those that state the job. Those that a kernel writes may be its own workspace."""
    inputs: dict[str, str]
    """A digest of each that had values."""
    expected: str
    """A digest of what the reference gives; empty without one."""
    library: str
    """Whose high-level calls the kernel made; empty if none."""

    @staticmethod
    def of(run: Record) -> Outline:
        path, summary, tensors = path_table(run), summarise(run), run.trace.tensors
        written = {tensor.name for tensor in tensors if tensor.written} - run.overwritten.keys()
        problem = {name: x for name, x in run.inputs.items() if name not in written} or run.outputs
        without_values = {tensor.name for tensor in tensors if tensor.junk} | run.criteria.scratch
        figures = pack_chip(run.chip)
        expected = ""
        with suppress(Error):
            expected = digest(*(x for _, x in sorted(run.expected.items()))) if run.expected else ""
        return Outline(
            name=run.name,
            chip=run.chip.name,
            l2=run.l2,
            startup=run.startup,
            tracing=run.tracing,
            timing=_text_digest(f"{_timing_model()}{figures['figures']}{figures['ops']}"),
            time_us=run.time_us,
            counts={key: summary[key] for key in (*COUNTS, *CUBE_COUNTS) if key in summary},
            pipes=_summed(path, "pipe"),
            lines=_summed(path.dropna(subset="line"), "source"),
            knobs={name: str(value) for name, value in run.knobs.items()},
            operands=dict(run.criteria.operands),
            tensors={name: kind_of(x) for name, x in {**run.inputs, **run.outputs}.items()},
            problem={name: kind_of(x) for name, x in problem.items()},
            inputs={name: digest(x) for name, x in run.inputs.items() if name not in without_values},
            expected=expected,
            library=run.trace.library,
        )


def digest(*arrays: NDArray[Any]) -> str:
    """Of the values alone, whatever their layout and byte order."""
    hashed = hashlib.sha256()
    for array in map(np.asarray, arrays):
        plain = np.ascontiguousarray(
            array, array.dtype if array.dtype.isnative else array.dtype.newbyteorder()
        )
        hashed.update(plain.reshape(-1).view(np.uint8).data)
    return hashed.hexdigest()


def _summed(path: Any, by: str) -> dict[str, float]:
    return {str(key): max(float(time), 0.0) for key, time in path.groupby(by)["time_us"].sum().items()}


def _text_digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


@cache
def _timing_model() -> str:
    files = sorted(Path(timing.__file__).parent.rglob("*.py"))
    return _text_digest("".join(file.read_text("utf-8") for file in files))
