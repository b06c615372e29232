"""Rules about keeping pipes and cores at work side by side."""

from collections.abc import Iterator

import numpy as np

from npuscope.analysis.buffers import buffers_in, reserved_bytes
from npuscope.analysis.cores import core_groups
from npuscope.analysis.tables import tile_table
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.analysis.work import rows_with_value
from npuscope.explain import edits
from npuscope.explain.barriers import barrier_table
from npuscope.explain.roofline import NEAR, roofline
from npuscope.explain.rules.case import Advice, Case
from npuscope.explain.sentences import Evidence, Fix, Part, joined
from npuscope.explain.what_if import time_of
from npuscope.machine.architecture import Memory
from npuscope.machine.isa import EVENT_IDS, MAX_BUFFERS, Op

_UNEVEN = 1.1
_MOSTLY_STARTING = 0.4
"""Every kernel has a cold start. Only one that spends this share on it is told to do something about it."""
_WORTH_SHARING_US = 5.0
"""With less work than this to hand over, starting another core costs about what it saves."""


def single_buffers(case: Case) -> Iterator[Advice]:
    """With a second buffer, an AllocTensor waits for the FreeTensor before last, and not for the last."""
    trace = case.trace
    single = buffers_in(trace, Memory.UB)
    single = single[single["slots"] == 1]
    recycling = Op.ALLOC_TENSOR, Op.FREE_TENSOR, Op.RESET_PIPE, Op.DESTROY_PIPE
    rows = rows_with_value(trace, np.isin(case.forms["op"], (Op.SET_FLAG, Op.WAIT_FLAG)), recycling)
    key = trace.core_of(rows) * trace.local_bytes + trace.address[rows]
    own = single["core"] * trace.local_bytes + single["address"]
    reused = np.intersect1d(own, key[trace.value[rows] == Op.ALLOC_TENSOR])
    single, rows, key = single[np.isin(own, reused)], rows[np.isin(key, reused)], key[np.isin(key, reused)]
    if not len(rows):
        return
    more = np.bincount(single["core"], single["bytes"], trace.cores)
    if (reserved_bytes(trace) + more).max() > case.chip.target.ub_usable_bytes:
        return
    allocs = trace.value[rows] == Op.ALLOC_TENSOR
    first_waits = rows[allocs][np.unique(key[allocs], return_index=True)[1]]
    if case.is_a2:
        # Event ids are shared among buffers, so each gets a flag of its own, as on the 950.
        rank = np.unique(trace.address[rows], return_inverse=True)[1]
        trace = edits.with_each_row(trace, rows, {"flag": EVENT_IDS + rank % MAX_BUFFERS})
    first = trace.sites[single["site"].min()]
    queues = joined(map(case.buffer_words, np.unique(single["site"])))
    yield Advice(
        "single-buffer",
        first.file,
        first.line,
        Evidence.SINGLE_BUFFER(queues=queues, size=format_bytes(more.max())),
        Fix.TWO_BUFFERS(),
        time_of(case.run, edits.without(trace, first_waits)),
    )


def barriers(case: Case) -> Iterator[Advice]:
    for each in barrier_table(case.run).to_dict("records"):
        times = Part.ONE_TIME() if each["count"] == 1 else Part.TIMES(number=each["count"])
        if not each["needed"]:
            evidence = Evidence.NEEDLESS_BARRIER(kind=each["kind"], times=times)
            after = case.run.time_us - each["cost_us"]
            yield Advice(
                "needless-barrier", each["file"], each["line"], evidence, Fix.REMOVE_BARRIER(), after
            )
        elif each["narrower"]:
            evidence = Evidence.WIDE_BARRIER(kind=each["kind"], times=times, narrower=each["narrower"])
            fix = Fix.NARROW_BARRIER(narrower=each["narrower"])
            yield Advice("wide-barrier", each["file"], each["line"], evidence, fix, each["narrower_us"])


def idle_cores(case: Case) -> Iterator[Advice]:
    run, used, cores = case.run, case.trace.blocks, case.trace.mix.at_once(case.chip.cores)
    spare_us = run.timeline.busy.max() * (1 - used / cores)
    if used * _UNEVEN < cores and spare_us > _WORTH_SHARING_US and roofline(run).share <= NEAR:
        words = Evidence.IDLE_CUBES_FOR if case.trace.mix.cubes else Evidence.IDLE_CORES_FOR
        evidence = words(used=used, cores=cores, time=format_time(run.time_us))
        yield Advice("idle-cores", *case.main_line(case.issues > 0), evidence, Fix.MORE_CORES())


def uneven_cores(case: Case) -> Iterator[Advice]:
    """Where blocks have Cube cores, those stand for them."""
    run, timeline, group = case.run, case.run.timeline, core_groups(case.run)[0]
    lengths = (timeline.core_end - timeline.core_start)[group.cores]
    slowest = int(np.argmax(lengths))
    tiles = np.bincount(tile_table(run)["core"], minlength=case.trace.cores)[group.cores]
    # Cores also end late from waiting for others, and less than one tile cannot be handed over.
    has_more = tiles[slowest] >= tiles.mean() + 1
    if has_more and lengths[slowest] > _UNEVEN * lengths.mean() and len(group.cores) <= group.on_chip:
        evidence = (Evidence.UNEVEN_CUBES if group.is_cube else Evidence.UNEVEN_CORES)(
            core=slowest,
            tiles=Part.ONE_TILE() if tiles[slowest] == 1 else Part.TILES(number=tiles[slowest]),
            time=format_time(lengths[slowest]),
            mean=tiles.mean(),
            mean_time=format_time(lengths.mean()),
        )
        fix = Fix.SPREAD_TILES()
        yield Advice("uneven-cores", *case.main_line(case.issues > 0), evidence, fix)


def cold_start(case: Case) -> Iterator[Advice]:
    """As part of another kernel, the work would find the caches warm and the cores started."""
    run, cold_us = case.run, case.run.timeline.cold_us
    if cold_us >= _MOSTLY_STARTING * run.time_us:
        evidence = Evidence.COLD_START(
            cores=sum(min(len(each.cores), each.on_chip) for each in core_groups(run)),
            time=format_time(cold_us),
        )
        after = time_of(run, cold_core_ns=0)
        yield Advice("cold-start", *case.main_line(case.issues > 0), evidence, Fix.FUSE(), after)


RULES = (single_buffers, barriers, idle_cores, uneven_cores, cold_start)
