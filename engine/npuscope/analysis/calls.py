"""Time by call stack, as a flame graph shows it. Two calls of one function stay apart."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.cores import cores_behind
from npuscope.analysis.totals import add_up
from npuscope.analysis.work import core_rows
from npuscope.machine.architecture import EVERY_PIPE, Pipe
from npuscope.machine.trace import Site
from npuscope.record import Record, remembered

_FIGURES = ("instructions", "wait_us")
_FIRST_PIPE = len(_FIGURES)


@dataclass(eq=False)
class Call:
    """A call of `function` on a line, or with no function the instructions that the line issues itself.

    Within a library, the line is that of the kernel's own call.
    """

    function: str
    file: str
    line: int
    is_library: bool = False
    figures: NDArray[np.float64] = field(default_factory=lambda: np.zeros(_FIRST_PIPE + len(EVERY_PIPE)))
    inner: dict[tuple[str, int, str], Call] = field(default_factory=dict)

    @property
    def busy_by_pipe(self) -> dict[Pipe, float]:
        return dict(zip(EVERY_PIPE, self.figures[_FIRST_PIPE:].tolist(), strict=True))

    @property
    def busy_us(self) -> float:
        return float(self.figures[_FIRST_PIPE:].sum())

    def walk(self, depth: int = 0, start_us: float = 0.0) -> Iterator[tuple[int, float, Call]]:
        """Depth first in the source's order, each with its depth and the busy time before it."""
        yield depth, start_us, self
        for _, call in sorted(self.inner.items()):
            yield from call.walk(depth + 1, start_us)
            start_us += call.busy_us


def call_tree(run: Record, core: int | None = None, per_core: bool = False) -> Call:
    """The entry's call, summed over all cores or for one. Starting a core is no function's time.

    With `per_core`, each site has the mean of the kinds of core that run it.
    """
    trace = run.trace
    used, site_of_form = np.unique(trace.forms["site"], return_inverse=True)
    totals = add_up(run, trace.form[core_rows(trace, core)], site_of_form.astype(np.int32), len(used), core)
    busy = totals["busy"].copy()
    busy[:, Pipe.SCALAR] = (busy[:, Pipe.SCALAR] - totals["start_up_us"]).clip(0)
    figures = np.column_stack([totals["counts"][:, 0], totals["wait"].sum(axis=1), busy[:, list(EVERY_PIPE)]])
    if per_core and core is None:
        figures /= cores_behind(run, site_of_form, len(used))[:, None]
    first = trace.sites[0].stack[0] if len(trace.sites) else None
    root = Call(run.name, first.file, first.line) if first else Call(run.name, "", 0)
    for number, own in zip(used.tolist(), figures, strict=True):
        if own[0]:
            for call in _calls_to(root, trace.sites[number]):
                call.figures += own
    return root


def _calls_to(call: Call, site: Site) -> Iterator[Call]:
    """From the root down to a site. Those that are missing are made."""
    yield call
    stack, own = site.stack, len(site.callers)
    called = [frame.function or "?" for frame in stack[1:]] + [""] * (not site.library)
    for depth, (frame, function) in enumerate(zip(stack, called, strict=False)):
        key, shown = (frame.file, frame.line, function), stack[min(depth, own)]
        if key not in call.inner:
            call.inner[key] = Call(function, shown.file, shown.line, bool(function) and depth >= own)
        yield (call := call.inner[key])


@remembered
def function_table(run: Record) -> pd.DataFrame:
    return table_of_calls(call_tree(run), run.trace.pipes)


def table_of_calls(root: Call, pipes: Sequence[Pipe]) -> pd.DataFrame:
    rows = [_row(depth, call, pipes) for depth, _, call in root.walk() if call.function or not depth]
    return pd.DataFrame(rows).astype({"function": "str", "file": "str", "instructions": "int64"})


def _row(depth: int, call: Call, pipes: Sequence[Pipe]) -> dict[str, Any]:
    in_callees = sum(each.busy_us for each in call.inner.values() if each.function)
    return {
        "depth": depth,
        "function": call.function,
        "file": call.file,
        "line": call.line,
        "library": call.is_library,
        "busy_us": call.busy_us,
        "own_busy_us": max(call.busy_us - in_callees, 0.0),
        **dict(zip(_FIGURES, call.figures, strict=False)),
        **{f"{pipe.key}_busy_us": call.busy_by_pipe[pipe] for pipe in pipes},
    }
