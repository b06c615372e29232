"""A run under other circumstances: another chip, a faster line, a changed trace."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, TypeVar

import numpy as np
import pandas as pd

from npuscope.explain.path import path_table
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, Mix
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.errors import Error, InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip
from npuscope.timing.schedule import schedule

AnyRecord = TypeVar("AnyRecord", bound=Record)


_ANY, _BOTH = Mix(0, 0), Mix(1, 1)


class Improvement(NamedTuple):
    """Figures of a chip that move together, and the factor that makes them better."""

    title: str
    keys: tuple[str, ...]
    factor: float
    needs: Mix = _ANY
    """The kinds of core without which it changes nothing."""

    def figures(self, chip: Chip) -> dict[str, float]:
        now = {key: getattr(chip, key) for key in self.keys}
        return {key: type(value)(value * self.factor) for key, value in now.items()}


IMPROVEMENTS = {
    "cores": Improvement(marked("Twice the cores"), ("cores",), 2),
    "clock": Improvement(marked("Twice the clock"), ("mhz",), 2),
    "ub": Improvement(marked("Twice the UB"), ("ub_bytes",), 2, VECTOR_ONLY),
    "hbm": Improvement(marked("Twice the HBM bandwidth"), ("hbm_gb_s",), 2),
    "l2": Improvement(marked("Twice the L2 bandwidth"), ("l2_gb_s", "l2_write_gb_s"), 2),
    "core-bandwidth": Improvement(
        marked("Twice each core's bandwidth"),
        ("read_gb_s", "write_gb_s", "hit_bytes_per_cycle", "write_bytes_per_cycle"),
        2,
        VECTOR_ONLY,
    ),
    "read-latency": Improvement(marked("Half the read latency"), ("read_latency_ns", "hit_latency_ns"), 0.5),
    "write-latency": Improvement(marked("Half the write latency"), ("write_latency_ns",), 0.5),
    "atomic": Improvement(marked("Half the atomic cost"), ("atomic_ns",), 0.5),
    "launch": Improvement(
        marked("Half the launch cost"), ("launch_ns", "block_launch_ns", "core_start_ns"), 0.5
    ),
    "cold-start": Improvement(marked("Half the cold start"), ("cold_core_ns", "page_walk_ns"), 0.5),
    "sync-all": Improvement(marked("Half the SyncAll cost"), ("sync_all_ns",), 0.5),
    "cube": Improvement(marked("Twice the Cube's rate"), ("cube_macs", "cube_float32_macs"), 2, CUBE_ONLY),
    "cube-bandwidth": Improvement(
        marked("Twice the bandwidth into L1"), ("cube_read_gb_s", "cube_hit_bytes_per_cycle"), 2, CUBE_ONLY
    ),
    "l0-bandwidth": Improvement(
        marked("Twice the bandwidth from L1 to L0"),
        ("l0a_bytes_per_cycle", "l0b_bytes_per_cycle"),
        2,
        CUBE_ONLY,
    ),
    "fixpipe": Improvement(marked("Twice Fixpipe's bandwidth"), ("fixpipe_bytes_per_cycle",), 2, CUBE_ONLY),
    "l1": Improvement(marked("Twice the L1"), ("l1_bytes",), 2, CUBE_ONLY),
    "l0": Improvement(
        marked("Twice the L0A, L0B and L0C"), ("l0a_bytes", "l0b_bytes", "l0c_bytes"), 2, CUBE_ONLY
    ),
    "cross-flag": Improvement(marked("Half the cross-core flag latency"), ("cross_flag_ns",), 0.5, _BOTH),
}


def has_kinds(mix: Mix, needed: Mix) -> bool:
    return mix.cubes >= needed.cubes and mix.vectors >= needed.vectors


def time_of(run: Record, trace: Trace | None = None, **figures: float) -> float:
    """The run's time with a changed trace or other chip figures; NaN if the change leaves it stuck."""
    timeline = schedule(
        run.trace if trace is None else trace, run.chip.replace(**figures), run.l2, run.startup
    )
    return math.nan if len(timeline.stuck) else float(timeline.time_us)


def on_chip(run: AnyRecord, chip: Chip, limits: Limits | None = None) -> AnyRecord:
    """The run on another chip: rescheduled if only speed differs, and otherwise run again."""
    try:
        return run.retime(chip)
    except InputError:
        if (recipe := run.recipe) is None:
            raise
    too_many = "cores" in recipe.settings and run.knobs.get("cores", 0) > run.every_core(chip)
    return recipe.changed({"cores": run.every_core(chip)} if too_many else None, chip=chip).run(limits=limits)


def with_line_scaled(run: AnyRecord, file: str, line: int, factor: float) -> AnyRecord:
    """The run if all that is written on a line took `factor` times as long."""
    scale = np.array([factor if (site.file, site.line) == (file, line) else 1.0 for site in run.trace.sites])
    return replace(run, site_scale=scale)


@remembered
def sensitivity(
    run: Record, limits: Limits | None = None, trying: Callable[[str], object] | None = None
) -> dict[str, float]:
    """The time with each of IMPROVEMENTS alone that its cores have. NaN where the kernel cannot run so."""
    times = {}
    for name, improvement in IMPROVEMENTS.items():
        if not has_kinds(run.trace.mix, improvement.needs):
            continue
        if trying:
            trying(tr(improvement.title))
        times[name] = _time_with(run, improvement, limits)
    return times


def _time_with(run: Record, improvement: Improvement, limits: Limits | None) -> float:
    try:
        other = on_chip(run, run.chip.replace(**improvement.figures(run.chip)), limits)
    except Error:
        return math.nan
    return other.time_us if other.finished else math.nan


def time_moved(before: Record, after: Record, by: str) -> pd.DataFrame:
    """The two critical paths side by side, by "line", "pipe" or "cause". Changes add up to the whole one."""
    keys = ["file", "line", "source"] if by == "line" else [by]
    sides = {
        name: path_table(run).fillna({"line": 0}).groupby(keys)["time_us"].sum()
        for name, run in (("before_us", before), ("after_us", after))
    }
    table = pd.DataFrame(sides).fillna(0.0).reset_index()
    table["change_us"] = table["after_us"] - table["before_us"]
    return table.sort_values("change_us", key=abs, ascending=False, kind="stable", ignore_index=True)
