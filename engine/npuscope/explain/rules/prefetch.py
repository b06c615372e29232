"""The rule that changes a kernel's structure: loading each tile while the one before it is worked on."""

import math
from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
import pandas as pd

from npuscope.analysis.buffers import reserved_bytes
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.analysis.work import forms_of, lines_to, rows_of
from npuscope.checks.checker import Synchronisation
from npuscope.explain.edits import Rows, bypassing_l2
from npuscope.explain.pipelining import pipelined
from npuscope.explain.rules.case import LEAST_GAIN, LEAST_RETILING_GAIN, Advice, Case
from npuscope.explain.rules.memory import crowds_l2
from npuscope.explain.sentences import Evidence, Fix, joined
from npuscope.explain.streams import Footprints, Stream
from npuscope.explain.what_if import time_of
from npuscope.machine.architecture import Pipe
from npuscope.machine.footprint import merged
from npuscope.machine.isa import Op
from npuscope.machine.trace import split_gm
from npuscope.machine.views import DST, SRC0

_MOST_ROWS, _MOST_KINDS = 2_000_000, 10_000
"""The edit holds the trace in memory several times over, and looks at each kind of row in Python."""
_LEAST_TILES = 3
_MOST_STREAMS = 8
"""Of loads, and of results. Each takes two flag ids."""
_MOST_PLACES = 4
"""In UB, for the loads of one stream. With more, they are rather the pieces of one larger tile."""


def loads_ahead(case: Case, to_beat_us: float) -> Iterator[Advice]:
    """Results get a second buffer too, where that gains. A change that would race or not fit is no advice."""
    trace, goal_us = case.trace, (1 - LEAST_RETILING_GAIN) * to_beat_us
    if trace.mix.cubes:
        return
    is_bound = case.run.timeline.busy[:, [Pipe.VECTOR, Pipe.SCALAR]].max() > goal_us
    if is_bound or len(trace) > _MOST_ROWS or len(trace.handoffs) or not case.issues @ case.copies:
        return
    footprints = Footprints(trace)
    if footprints.kind.max() > _MOST_KINDS or not (loaded := _loaded(case, footprints)):
        return
    stored, room = _stored(case, footprints), case.chip.target.ub_usable_bytes
    used, present = _used_bytes(case, footprints), cache(lambda: Synchronisation(trace).present)
    best = None
    for streams in [loaded, loaded + stored] if stored else [loaded]:
        if used + sum(each.more_bytes for each in streams) > room:
            break
        changed, spare = pipelined(trace, footprints, streams)
        if (time_us := time_of(case.run, changed)) < goal_us:
            races = Synchronisation(changed).present
            if not races or races <= present():
                best, goal_us = (streams, spare, time_us), (1 - LEAST_GAIN) * time_us
    if best:
        streams, spare, time_us = best
        past_l2_us = _time_past_l2(case, footprints, streams)
        yield _advice(case, streams, spare, used, time_us, past_l2_us if past_l2_us < goal_us else None)


def _time_past_l2(case: Case, footprints: Footprints, streams: Sequence[Stream]) -> float:
    """A kernel that no longer waits for each load may then be held up by L2, so the two are tried as one."""
    loads = forms_of(case.trace, np.concatenate([each.firsts for each in streams if each.is_loaded]))
    if not crowds_l2(case)[loads].all():
        return math.inf
    return time_of(case.run, pipelined(bypassing_l2(case.trace, loads), footprints, streams)[0])


def _loaded(case: Case, footprints: Footprints) -> list[Stream]:
    """One stream for each line, tensor and queue whose loads can all go out a tile earlier."""
    trace = case.trace
    rows = np.flatnonzero(footprints.loads[footprints.kind])
    tensor = split_gm(trace.address[rows])[0]
    starts, start = np.unique(case.view_of(DST, "start", rows), return_inverse=True)
    keys = [case.line_of_form[trace.form[rows]], tensor, case.buffer_sites(starts)[start]]
    streams = []
    for _, group in pd.Series(rows).groupby(keys):
        loads = group.to_numpy()
        if _can_go_early(case, loads) and (stream := footprints.loaded(loads)) and _is_used_in_turn(stream):
            streams.append(stream)
    return sorted(
        sorted(streams, key=lambda each: -len(each.firsts))[:_MOST_STREAMS], key=lambda x: x.firsts[0]
    )


def _can_go_early(case: Case, loads: Rows) -> bool:
    """Not if the kernel writes their tensor, nor at irregular steps, which may come from data."""
    trace = case.trace
    if not _has_tiles(case, loads) or trace.tensors[split_gm(trace.address[loads[0]])[0]].written:
        return False
    steps = np.diff(trace.address[loads])[np.diff(trace.core_of(loads)) == 0]
    is_regular = 2 * np.unique(steps, return_counts=True)[1].max() >= len(steps)
    return bool(is_regular) and len(np.unique(case.view_of(DST, "start", loads))) <= _MOST_PLACES


def _has_tiles(case: Case, firsts: Rows) -> bool:
    return bool(np.bincount(case.trace.core_of(firsts)).max() >= _LEAST_TILES)


def _is_used_in_turn(stream: Stream) -> bool:
    """Whether each tile is done with before the next is loaded. If not, the kernel already loads ahead."""
    tile, row, _ = stream.claims.T
    return bool((row < np.append(stream.firsts[1:], row.max() + 1)[tile]).all())


def _stored(case: Case, footprints: Footprints) -> list[Stream]:
    """The results that have a single buffer."""
    trace = case.trace
    rows = np.flatnonzero(footprints.stores[footprints.kind])
    starts, counts = np.unique(case.view_of(SRC0, "start", rows), return_counts=True)
    starts = starts[np.argsort(-counts, kind="stable")][:_MOST_STREAMS]
    sites = case.buffer_sites(starts)
    single = (sites >= 0) & ~np.isin(sites, trace.buffers["site"][trace.buffers["slots"] > 1])
    streams = map(footprints.stored, starts[single].tolist())
    return [each for each in streams if each and _has_tiles(case, each.firsts)]


def _used_bytes(case: Case, footprints: Footprints) -> int:
    """The UB that the kernel would need if each buffer ended at the last byte that is touched in it."""
    starts, ends = np.array([(x.start, x.end) for each in footprints.touches for x in each]).T
    for address, nbytes in np.unique(case.trace.buffers[["address", "bytes"]]).tolist():
        starts[(address <= starts) & (starts < address + nbytes)] = address
    starts, ends = merged(starts, ends)
    return int((ends - starts).sum())


def _advice(
    case: Case, streams: Sequence[Stream], spare: Rows, used: int, time_us: float, past_l2_us: float | None
) -> Advice:
    trace = case.trace
    loaded = [each.firsts for each in streams if each.is_loaded]
    tensors = joined(trace.tensors[split_gm(trace.address[loads[0]])[0]].name for loads in loaded)
    lines = [_own_line(case, loads) for loads in loaded]
    evidence = [Evidence.LATE_LOADS(tensors=tensors, places=joined(case.line_words(*each) for each in lines))]
    fix = (Fix.PREFETCH_PAST_L2 if past_l2_us else Fix.PREFETCH)(tensors=tensors)
    if results := [each.start for each in streams if not each.is_loaded]:
        queues = joined(map(case.buffer_words, case.buffer_sites(np.array(results))))
        evidence.append(Evidence.ONE_RESULT(queues=queues))
        words = Fix.PREFETCH_PAST_L2_AND_DOUBLE if past_l2_us else Fix.PREFETCH_AND_DOUBLE
        fix = words(tensors=tensors, queues=queues)
    by_hand = forms_of(trace, spare[trace.value[spare] == 0]) & (case.forms["op"] == Op.WAIT_FLAG)
    if by_hand.any():
        waits = (case.line_words(*case.lines[line]) for line in np.unique(case.line_of_form[by_hand]))
        evidence.append(Evidence.SPARE_FLAGS(places=joined(waits)))
    more = sum(each.more_bytes for each in streams)
    if reserved_bytes(trace).max() + more <= case.chip.target.ub_usable_bytes:
        evidence.append(Evidence.SOUND_AND_FITS(size=format_bytes(more)))
    else:
        evidence.append(Evidence.SOUND_IF_CUT(size=format_bytes(more), used=format_bytes(used)))
    if past_l2_us:
        evidence.append(Evidence.THROUGH_L2(time=format_time(time_us)))
    return Advice("prefetch", *lines[0], " ".join(evidence), fix, past_l2_us or time_us)


def _own_line(case: Case, loads: Rows) -> tuple[str, int]:
    """The innermost line of their call stack that leads to no other copy, as that of a shared helper does."""
    trace = case.trace
    others = np.setdiff1d(rows_of(trace, case.copies), loads)
    shared = {line for site in np.unique(case.of("site", others)) for line in lines_to(trace.sites[site])}
    lines = lines_to(trace.site_of(int(loads[0])))
    return next((line for line in reversed(lines) if line not in shared), lines[-1])
