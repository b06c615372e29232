"""The trace and its timeline as one readable table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.products import form_products
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.work import form_work, utilisation
from npuscope.dtypes import DType
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import OPS, Family
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support import spill
from npuscope.timing.timeline import Cause

_BYTES_A_ROW = 40
"""Beyond the columns that the table shares with the timeline."""
_UNTYPED = [op for op in OPS if op.family in (Family.SYNC, Family.FUNCTION)]


@remembered
def instruction_table(run: Record) -> pd.DataFrame:
    spill.require_memory(_BYTES_A_ROW * len(run.trace), len(run.trace))
    return instructions_at(run)


def instructions_at(run: Record, rows: NDArray[np.int64] | None = None) -> pd.DataFrame:
    """The given rows, or all of them. The index is the row's number in the trace."""
    trace, timeline, tiles = run.trace, run.timeline, tile_map(run)
    chosen = slice(None) if rows is None else rows
    form, forms, work = trace.form[chosen], trace.forms, form_work(trace)
    group = tiles.group[chosen]
    columns = {
        "core": tiles.core[group],
        "tile": tiles.tile[group],
        "pipe": _named([pipe.key for pipe in trace.pipes], _among(trace.pipes, forms["pipe"]), form),
        **describe_forms(trace, form),
        **{name: _narrow(work[name])[form] for name in ("bytes_in", "bytes_out", "vector_repeats")},
        "mask_utilisation": utilisation(work["active_lanes"], work["total_lanes"])[form],
        **(
            {"multiply_adds": _narrow(form_products(trace)["multiply_adds"])[form]} if trace.mix.cubes else {}
        ),
        "ready_us": timeline.ready[chosen],
        "start_us": timeline.start[chosen],
        "end_us": timeline.end[chosen],
        "cause": _named([each.name.lower() for each in Cause], np.arange(len(Cause)), timeline.cause[chosen]),
        "waited_for": timeline.blame[chosen],
    }
    return pd.DataFrame(columns, index=rows, copy=False).rename_axis("row")


def describe_forms(trace: Trace, form: NDArray[Any]) -> dict[str, Any]:
    """The columns `op`, `dtype`, `file` and `line`, for an array of form indices."""
    op = trace.forms["op"]
    dtype = np.where(np.isin(op, _UNTYPED), -1, trace.forms["dtype"])
    return {
        "op": _named([each.label for each in OPS], op, form),
        "dtype": _named([str(each) for each in DType], dtype, form),
        **place_columns(trace, form),
    }


def place_columns(trace: Trace, form: NDArray[Any]) -> dict[str, Any]:
    """The columns `file` and `line`, for an array of form indices."""
    site = trace.forms["site"]
    lines = np.array([each.line for each in trace.sites], np.int32)
    return {"file": _named([each.file for each in trace.sites], site, form), "line": lines[site][form]}


def _named(names: list[str], codes: NDArray[Any], index: NDArray[Any]) -> pd.Categorical:
    """`names[codes[index]]`, without making a string or a wide integer for each element of `index`."""
    return pd.Categorical(np.array(names, object)).take(codes, allow_fill=True)[index]


def _among(pipes: Sequence[Pipe], pipe: NDArray[np.int64]) -> NDArray[np.int64]:
    """A form that every core skipped may be on a pipe that the launch lacks."""
    return np.where(np.isin(pipe, pipes), np.searchsorted(pipes, pipe), -1)


def _narrow(counts: NDArray[np.int64]) -> NDArray[Any]:
    return counts.astype(np.int32) if counts.max(initial=0) < 2**31 else counts
