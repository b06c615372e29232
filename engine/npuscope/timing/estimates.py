"""Which figures a prediction rests on, and how much on those that nobody has published or measured."""

from collections import defaultdict

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.architecture import Pipe
from npuscope.machine.call import Option
from npuscope.machine.isa import OPS, Op
from npuscope.machine.trace import Trace
from npuscope.support import spill
from npuscope.timing import cube
from npuscope.timing.chip import Chip
from npuscope.timing.costs import kinds, needs_set_up
from npuscope.timing.critical_path import Part, critical_path
from npuscope.timing.state import Kind
from npuscope.timing.timeline import Bound, Cause, Timeline
from npuscope.timing.vector import entry_of

_BEHIND_BOUND = {
    Bound.HBM: ("hbm_gb_s", "hbm_efficiency"),
    Bound.L2_READ: ("l2_gb_s",),
    Bound.L2_WRITE: ("l2_write_gb_s",),
    Bound.READ_MISS: ("read_gb_s", "read_latency_ns"),
    Bound.READ_HIT: ("hit_bytes_per_cycle", "hit_latency_ns"),
    Bound.WRITE_MISS: ("write_gb_s", "write_latency_ns"),
    Bound.WRITE_HIT: ("write_bytes_per_cycle", "write_latency_ns"),
    Bound.INTERVAL: ("copy_interval_cycles",),
    Bound.BURSTS: ("burst_cycles",),
    Bound.RAGGED_READ: ("ragged_read_cycles",),
    Bound.RAGGED_WRITE: ("ragged_write_cycles",),
    Bound.SCATTERED_WRITE: ("scattered_write_cycles",),
    Bound.PAGE_WALK: ("page_walk_ns",),
    Bound.CROWDING: ("crowding_ns",),
}
_BEHIND_CUBE_BOUND = {
    Bound.L2_READ: ("cube_l2_gb_s",),
    Bound.READ_MISS: ("cube_read_gb_s", "read_latency_ns"),
    Bound.READ_HIT: ("cube_hit_bytes_per_cycle", "hit_latency_ns"),
    Bound.BURSTS: ("cube_burst_cycles",),
    **dict.fromkeys((Bound.WRITE_MISS, Bound.WRITE_HIT), ("fixpipe_bytes_per_cycle", "write_latency_ns")),
}
_BEHIND_KIND = {
    Kind.UB_ACCESS: "ub_access_cycles",
    Kind.GM_ACCESS: "gm_access_ns",
    Kind.CLEAN_CACHE: "write_latency_ns",
    Kind.SYNC_ALL: "sync_all_ns",
}


SharesByFigures = dict[tuple[str, ...], float]
"""Shares of the critical path, by the figures that decide each."""


def estimated_shares(shares: SharesByFigures, chip: Chip) -> dict[str, float]:
    """The share of the critical path that each estimated figure decides, largest first."""
    evidence, found = dict(chip.evidence), defaultdict[str, float](float)
    for figures, share in shares.items():
        if blamed := next((figure for figure in figures if evidence[figure].grade == "estimated"), None):
            found[blamed] += share
    return dict(sorted(found.items(), key=lambda each: -each[1]))


def shares_by_figures(trace: Trace, timeline: Timeline, chip: Chip) -> SharesByFigures:
    by_part, by_bound, by_form = np.zeros(len(Part)), np.zeros(len(Bound)), np.zeros(len(trace.forms))
    atomic_time = crossing = 0.0
    by_cube_bound, on_cube = np.zeros(len(Bound)), cube.on_cube_core(trace.forms)
    for path in critical_path(trace, timeline):
        duration = path.duration
        by_part += [duration[path.part == part].sum() for part in Part]
        handed = path.part == Part.HANDOFF
        crossing += duration[handed][timeline.cause[path.row[handed]] == Cause.CROSS_FLAG].sum()
        rows, duration = path.row[path.part == Part.WORK], duration[path.part == Part.WORK]
        forms, bound = trace.form[rows], timeline.bound[rows]
        atomic = (trace.forms["atomic"][forms] != 0) & (bound != Bound.NONE)
        atomic_time += duration[atomic].sum()
        for totals, own in ((by_bound, ~on_cube[forms]), (by_cube_bound, on_cube[forms])):
            totals += np.bincount(bound, duration * (own & ~atomic), len(Bound))
        by_form += np.bincount(forms, duration, len(trace.forms))
    spent: dict[tuple[str, ...], float] = {
        ("launch_ns", "block_launch_ns"): by_part[Part.LAUNCH],
        ("cube_cold_core_ns" if trace.mix.cubes else "cold_core_ns",): by_part[Part.COLD_START],
        ("flag_cycles",): by_part[Part.HANDOFF] - crossing,
        ("cross_flag_ns",): crossing,
    }

    def add(figures: tuple[str, ...], time: float) -> None:
        spent[figures] = spent.get(figures, 0.0) + time

    for figure, share in _scalar_mix(trace, chip, int(np.argmax(timeline.core_end))).items():
        add((figure,), share * by_part[Part.SCALAR])
    add(("atomic_ns",), atomic_time)
    for reason, figures in _BEHIND_BOUND.items():
        add(figures, by_bound[reason])
        add(_BEHIND_CUBE_BOUND.get(reason, figures), by_cube_bound[reason])
    kind = kinds(trace.forms)
    paced_by = cube.rate_figures(trace.forms, trace.views)
    local = cube.is_cube_work(trace.forms) & (kind == Kind.WORK)
    for figure in np.unique(paced_by[local]):
        add((str(figure),), by_form[local & (paced_by == figure)].sum())
    for member, figure in _BEHIND_KIND.items():
        add((figure,), by_form[kind == member].sum())
    listed = dict(chip.ops)
    vector_time = np.where((kind == Kind.WORK) & (trace.forms["pipe"] == Pipe.VECTOR), by_form, 0.0)
    composed = (trace.forms["options"] & Option.LIBRARY) != 0
    add(("ops.library",), vector_time[composed].sum())
    for op, time in enumerate(_time_by_op(trace, np.where(composed, 0.0, vector_time))):
        if time:
            add((f"ops.{entry_of(OPS[op], listed)}",), time)
    return {figures: float(time) / timeline.time_us for figures, time in spent.items() if time > 0}


def _scalar_mix(trace: Trace, chip: Chip, core: int) -> dict[str, float]:
    """The share of a core's scalar time between instructions that each figure accounts for."""
    rows = slice(trace.first_row[core], trace.first_row[core + 1])
    issues = np.zeros(len(trace.forms), np.int64)
    for piece in spill.pieces(rows.start, rows.stop):
        issues += np.bincount(trace.form[piece], minlength=len(issues))
    counts = {
        "core_start_ns": chip.mhz / 1e3,
        "issue_cycles": issues.sum(),
        "call_cycles": issues @ needs_set_up(trace.forms, chip.arch),
        "scalar_op_cycles": trace.scalar_ops[rows].sum() + issues @ trace.forms["state_writes"],
        "float_op_cycles": trace.float_ops[rows].sum(),
        "queue_call_cycles": issues @ trace.forms["queue_calls"],
        "buffer_init_cycles": issues @ trace.forms["buffer_inits"],
    }
    cycles = {figure: float(count) * getattr(chip, figure) for figure, count in counts.items()}
    return {figure: part / sum(cycles.values()) for figure, part in cycles.items() if part}


def _time_by_op(trace: Trace, by_form: NDArray[np.float64]) -> NDArray[np.float64]:
    """Vector time by Op, with a vector function's spread evenly over its steps."""
    op = trace.forms["op"]
    functions = op == Op.VECTOR_FUNCTION
    times = np.bincount(op, np.where(functions, 0.0, by_form), len(OPS)).astype(float)
    for form in np.flatnonzero(functions & (by_form > 0)):
        steps = op[trace.bodies[trace.forms["body"][form]]["form"]]
        times += np.bincount(steps, minlength=len(OPS)) * by_form[form] / max(len(steps), 1)
    return times
