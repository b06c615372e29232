"""An operator's own picture as it builds up: HANS's histogram, or else how far each tensor is copied."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.charts.hans import symbol_labels
from npuscope.hans.counting import Counting, read_counting
from npuscope.live.question import Question
from npuscope.machine.call import TENSOR_SHIFT
from npuscope.machine.views import ADDRESS, Trait, gm_reach
from npuscope.record import Record, remember, remembered
from npuscope.support.errors import InputError
from npuscope.support.jit import compiled

_MOST_MOMENTS = 400
_CELLS = 512
_MOST_TENSORS = 6


def picture(run: Record, asked: Question) -> dict[str, Any]:
    try:
        counting = read_counting(run)
    except InputError:
        return _tensors(run)
    return _histogram(run, counting, asked)


def _histogram(run: Record, counting: Counting, asked: Question) -> dict[str, Any]:
    """Of the symbols that occur. `counted` and `landed` are by moment, from the window's start to its end."""
    symbols = np.flatnonzero(counting.pdf)
    moments = np.linspace(*asked.window, min(asked.bins, _MOST_MOMENTS) + 1).tolist()
    starts, ranges = remember(run, "symbol labels", lambda: symbol_labels(run.trace.tensors[0].dtype))
    return {
        "kind": "histogram",
        "symbols": [{"byte": each, "start": starts[each], "range": ranges[each]} for each in symbols],
        "whole": counting.pdf[symbols].astype(np.float64),
        "counted": counting.counted(moments)[0][:, symbols].astype(np.uint32),
        "landed": counting.landed(moments)[:, symbols].astype(np.uint32),
    }


@remembered
def _tensors(run: Record) -> dict[str, Any]:
    """For each piece of the largest tensors: when loads of it begin and end, and when stores do."""
    trace = run.trace
    sizes = np.array([each.nbytes for each in trace.tensors], np.int64)
    times = np.tile(np.array([np.inf, -np.inf]), (len(sizes), 2, _CELLS, 1))
    stores = (trace.views["traits"][:, ADDRESS] & Trait.WRITES != 0).astype(np.int64)
    rows = trace.form, trace.address, run.timeline.start, run.timeline.end
    _touch(times, sizes, np.stack([gm_reach(trace.views), stores], axis=1), rows)
    touched = np.flatnonzero(np.isfinite(times).any(axis=(1, 2, 3)))
    shown = np.sort(touched[np.argsort(-sizes[touched], kind="stable")[:_MOST_TENSORS]])
    tensors = [
        {
            "name": trace.tensors[each].name,
            "bytes": sizes[each],
            "loads": times[each, 0],
            "stores": times[each, 1],
        }
        for each in shown
    ]
    return {"kind": "tensors", "tensors": tensors, "others": len(touched) - len(shown)}


@compiled
def _touch(times: NDArray[np.float64], sizes: NDArray[np.int64], forms: NDArray[np.int64], rows: Any) -> None:
    form, address, start, end = rows
    for row in range(len(form)):
        reach, stores = forms[form[row], 0], forms[form[row], 1]
        if not reach:
            continue
        tensor = (address[row] >> TENSOR_SHIFT) - 1
        if not 0 <= tensor < len(sizes) or not sizes[tensor]:
            continue
        offset, size = address[row] - ((tensor + 1) << TENSOR_SHIFT), sizes[tensor]
        for cell in range(offset * _CELLS // size, min(((offset + reach) * _CELLS - 1) // size + 1, _CELLS)):
            span = times[tensor, stores, cell]
            span[0], span[1] = min(span[0], start[row]), max(span[1], end[row])
