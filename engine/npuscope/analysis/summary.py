"""A run's main figures."""

from collections.abc import Mapping
from copy import deepcopy
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.atomics import atomic_waits
from npuscope.analysis.buffers import reserved_figures
from npuscope.analysis.cores import CoreGroup, core_groups
from npuscope.analysis.products import form_products, share_of_peak
from npuscope.analysis.work import form_work, issue_counts
from npuscope.machine.architecture import Pipe
from npuscope.record import Record, remembered
from npuscope.timing.doubt import leanings, published_doubt
from npuscope.timing.estimates import SharesByFigures, estimated_shares, shares_by_figures
from npuscope.timing.timeline import Timeline


def summarise(run: Record) -> dict[str, Any]:
    """Plain JSON data, the caller's own. It takes no memory for each row, and needs no table."""
    return {"name": run.name, "chip": run.chip.name, **deepcopy(_figures(run))}


@remembered
def figure_shares(run: Record) -> SharesByFigures:
    return shares_by_figures(run.trace, run.timeline, run.chip)


def share_estimated(run: Record) -> float:
    return min(1.0, sum(estimated_shares(figure_shares(run), run.chip).values(), 0.0))


@remembered
def time_range(run: Record) -> tuple[float, float]:
    """Where the device's time is likely to lie."""
    factor = float(published_doubt(bool(run.trace.mix.cubes)).factor(leanings(figure_shares(run), run.chip)))
    return run.time_us / factor, run.time_us * factor


@remembered
def _figures(run: Record) -> dict[str, Any]:
    trace, timeline = run.trace, run.timeline
    issues = issue_counts(trace)
    totals = {name: int(issues @ each) for name, each in form_work(trace).items()}
    active_lanes, total_lanes = totals.pop("active_lanes"), totals.pop("total_lanes")
    return {
        "time_us": float(timeline.time_us),
        **dict(zip(("time_low_us", "time_high_us"), time_range(run), strict=True)),
        "cores": trace.cores,
        **totals,
        "mask_utilisation": active_lanes / total_lanes if total_lanes else 0.0,
        "atomic_wait_us": float(atomic_waits(trace, timeline)[1].sum()),
        **{key: int(most.max(initial=0)) for key, most in reserved_figures(trace).items()},
        **_mean_times(timeline, {pipe: _cores_with(run, pipe) for pipe in trace.pipes}),
        **(_cube_figures(run, issues) if trace.mix.cubes else {}),
    }


def _cores_with(run: Record, pipe: Pipe) -> NDArray[np.int64]:
    return np.concatenate([group.cores for group in core_groups(run) if pipe in group.kind.pipes])


def _mean_times(timeline: Timeline, cores: Mapping[Pipe, NDArray[np.int64]]) -> dict[str, dict[str, float]]:
    return {
        key: {pipe.key: float(times[own].mean(axis=0)[pipe]) for pipe, own in cores.items()}
        for key, times in (("busy_us", timeline.busy), ("wait_us", timeline.waiting))
    }


def _cube_figures(run: Record, issues: NDArray[np.int64]) -> dict[str, Any]:
    asked, whole = (int(issues @ each) for each in form_products(run.trace).values())
    return {
        "blocks": run.trace.blocks,
        "multiply_adds": asked,
        "cube_utilisation": share_of_peak(run),
        "fractal_utilisation": asked / whole if whole else 0.0,
        "kinds": {
            group.kind.name: {"cores": len(group.cores)}
            | _mean_times(run.timeline, dict.fromkeys(sorted(group.kind.pipes), group.cores))
            for group in core_groups(run)
        },
    }


def mean_times(run: Record, group: CoreGroup, key: str = "busy_us") -> dict[Pipe, float]:
    """The summary's `busy_us` or `wait_us` of one kind of core, for the pipes that are shown."""
    figures = _figures(run)
    times = figures.get("kinds", {}).get(group.kind.name, figures)[key]
    return {pipe: times[pipe.key] for pipe in group.pipes}
