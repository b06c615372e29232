"""What fusing two neighbours would save, from their traces. No fused kernel is written or executed."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.start_up import launch_time
from npuscope.analysis.work import rows_of
from npuscope.explain.edits import without
from npuscope.machine.architecture import Memory, carrier
from npuscope.machine.trace import Trace, split_gm
from npuscope.machine.views import DST, SRC0
from npuscope.recipes.sequence.carrying import left_by, started
from npuscope.recipes.sequence.execution import Executed
from npuscope.run import Run
from npuscope.support.translation import marked

METHOD = marked(
    "An estimate from the two traces, and no kernel: they are timed again without the cheaper launch, and "
    "without the copies of a tensor that could stay on chip. With overlap is the most saved if Cube and "
    "vector work also ran at once."
)
_ONCE = 1.1
"""Loads of up to so many times a tensor's bytes read it once, with padding and edges."""
_COLUMNS = ("first", "second", "passed", "before_us", "launch_us", "traffic_us", "saved_us", "overlapped_us")


class _Copies(NamedTuple):
    """The copies of one launch to or from one buffer."""

    rows: NDArray[np.int64]
    nbytes: int
    memories: set[int]
    """Their other ends."""


def fusion_table(launches: Sequence[Executed], runs: Sequence[Run], results: Collection[str]) -> pd.DataFrame:
    """A row for each two neighbours. `results` are the buffers that outlast the sequence."""
    rows = []
    for number in range(len(launches) - 1):
        needed_later = {
            *results,
            *(buffer for each in launches[number + 2 :] for buffer in each.buffers.values()),
        }
        rows.append(_fusion(launches[number : number + 2], runs[number : number + 2], needed_later))
    return pd.DataFrame(rows, columns=_COLUMNS).astype(dict.fromkeys(_COLUMNS[3:], float))


def best_fusions(table: pd.DataFrame, count: int) -> pd.DataFrame:
    """Those that could save most, with that figure as `most_us`."""
    return table.assign(most_us=table[["saved_us", "overlapped_us"]].max(axis=1)).nlargest(count, "most_us")


def _fusion(pair: Sequence[Executed], runs: Sequence[Run], needed_later: set[str]) -> tuple[Any, ...]:
    (first, second), (producer, consumer) = pair, runs
    passed = list(_passed_on_chip(first, second))
    if passed:
        stores = [stored.rows for buffer, stored, _ in passed if buffer not in needed_later]
        producer = replace(producer, trace=_without(producer.trace, stores)) if stores else producer
        consumer = started(second, consumer.chip, left_by(first, producer), consumer.startup)
        consumer = replace(consumer, trace=_without(consumer.trace, [loaded.rows for *_, loaded in passed]))
    # One kernel for both needs the cores of either, so it is the cheaper launch that goes.
    before_us, launch_us = sum(run.time_us for run in runs), min(map(launch_time, runs))
    # Where the copies were hidden, the schedule may shift either way, and a fused kernel could keep them.
    traffic_us = max(before_us - (producer.time_us + consumer.time_us), 0.0)
    saved_us, overlapped_us = launch_us + traffic_us, np.nan
    if not any(kind in consumer.trace.mix.kinds for kind in producer.trace.mix.kinds):
        overlapped_us = saved_us + min(run.time_us - launch_time(run) for run in (producer, consumer))
    names = ", ".join(buffer for buffer, *_ in passed)
    return first.name, second.name, names, before_us, launch_us, traffic_us, saved_us, overlapped_us


def _passed_on_chip(first: Executed, second: Executed) -> Iterator[tuple[str, _Copies, _Copies]]:
    """What the second loads only once, and the chip has a way to hand over without GM."""
    trace = second.run.trace
    sizes = {second.buffers[tensor.name]: tensor.nbytes for tensor in trace.tensors}
    for buffer in sorted(first.writes & sizes.keys()):
        stored, loaded = _copies(first, buffer, stores=True), _copies(second, buffer, stores=False)
        ways = {(Memory(source), Memory(target)) for source in stored.memories for target in loaded.memories}
        is_once = max(stored.nbytes, loaded.nbytes) <= _ONCE * sizes[buffer]
        if ways and is_once and all(carrier(trace.arch, *way) for way in ways):
            yield buffer, stored, loaded


def _copies(launch: Executed, buffer: str, stores: bool) -> _Copies:
    trace, forms = launch.run.trace, launch.run.trace.forms
    rows = rows_of(trace, (forms["gm_bytes"] > 0) & ((forms["writes_gm"] > 0) == stores))
    numbers = [number for number, each in enumerate(trace.tensors) if launch.buffers[each.name] == buffer]
    rows = rows[np.isin(split_gm(trace.address[rows])[0], numbers)]
    form = trace.form[rows]
    memories = np.unique(trace.views["memory"][form, SRC0 if stores else DST])
    return _Copies(rows, int(forms["gm_bytes"][form].sum()), set(memories.tolist()))


def _without(trace: Trace, rows: Sequence[NDArray[np.int64]]) -> Trace:
    return without(trace, np.sort(np.concatenate(rows)))
