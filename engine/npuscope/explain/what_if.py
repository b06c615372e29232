"""A run under other circumstances: another chip, a faster line, a changed trace."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import TypeVar

import numpy as np
import pandas as pd

from npuscope.explain.path import path_table
from npuscope.machine.trace import Trace
from npuscope.record import Record
from npuscope.support.errors import Error, InputError
from npuscope.support.limits import Limits
from npuscope.timing.chip import Chip
from npuscope.timing.schedule import schedule

AnyRecord = TypeVar("AnyRecord", bound=Record)

PARAMETERS = {
    "Cores": ("cores",),
    "Clock": ("mhz",),
    "UB size": ("ub_bytes",),
    "HBM bandwidth": ("hbm_gb_s",),
    "L2 bandwidth": ("l2_gb_s", "l2_write_gb_s"),
    "One core's bandwidth": ("read_gb_s", "write_gb_s", "hit_bytes_per_cycle", "write_bytes_per_cycle"),
    "Read latency": ("read_latency_ns", "hit_latency_ns"),
    "Write latency": ("write_latency_ns",),
    "Atomic cost": ("atomic_ns",),
    "Launch cost": ("launch_ns", "block_launch_ns", "core_start_ns"),
    "SyncAll cost": ("sync_all_ns",),
}
"""What the tornado chart varies, and the figures that move together for each."""


def time_of(run: Record, trace: Trace | None = None, **figures: float) -> float:
    """The run's time with a changed trace or other chip figures; NaN if the change leaves it stuck."""
    timeline = schedule(run.trace if trace is None else trace, run.chip.replace(**figures), run.l2)
    return math.nan if len(timeline.stuck) else float(timeline.time_us)


def on_chip(run: AnyRecord, chip: Chip, limits: Limits | None = None) -> AnyRecord:
    """The run on another chip: rescheduled if only speed differs, and otherwise run again."""
    try:
        return run.retime(chip)
    except InputError:
        if (recipe := run.recipe) is None:
            raise
    too_many = "cores" in recipe.settings and run.knobs.get("cores", 0) > chip.cores
    return recipe.changed({"cores": chip.cores} if too_many else None, chip=chip).run(limits=limits)


def with_line_scaled(run: AnyRecord, file: str, line: int, factor: float) -> AnyRecord:
    """The run if all that is written on a line took `factor` times as long."""
    scale = np.array([factor if (site.file, site.line) == (file, line) else 1.0 for site in run.trace.sites])
    return replace(run, site_scale=scale)


def sensitivity(run: Record, limits: Limits | None = None) -> pd.DataFrame:
    """The time with each of PARAMETERS halved and doubled, widest first. NaN where the kernel cannot run."""
    rows = [
        (name, *(_time_scaled(run, keys, factor, limits) for factor in (0.5, 2)))
        for name, keys in PARAMETERS.items()
    ]
    table = pd.DataFrame(rows, columns=["parameter", "halved_us", "doubled_us"])
    ends = table[["halved_us", "doubled_us"]].assign(now=run.time_us)
    table["swing_us"] = ends.max(axis=1) - ends.min(axis=1)
    return table.sort_values("swing_us", ascending=False, kind="stable", ignore_index=True)


def _time_scaled(run: Record, keys: tuple[str, ...], factor: float, limits: Limits | None) -> float:
    now = {key: getattr(run.chip, key) for key in keys}
    figures = {key: type(value)(value * factor) for key, value in now.items()}
    try:
        other = on_chip(run, run.chip.replace(**figures), limits)
    except Error:
        return math.nan
    return other.time_us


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
