"""A run's main figures."""

from copy import deepcopy
from typing import Any

from npuscope.analysis.atomics import atomic_waits
from npuscope.analysis.buffers import reserved_bytes
from npuscope.analysis.work import form_work, issue_counts
from npuscope.machine.architecture import PIPES
from npuscope.record import Record, remembered
from npuscope.timing.doubt import leanings, published_doubt
from npuscope.timing.estimates import SharesByFigures, estimated_shares, shares_by_figures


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
    factor = float(published_doubt().factor(leanings(figure_shares(run), run.chip)))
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
        "ub_reserved_bytes": int(reserved_bytes(trace).max(initial=0)),
        "busy_us": {pipe.key: float(timeline.busy.mean(axis=0)[pipe]) for pipe in PIPES},
        "wait_us": {pipe.key: float(timeline.waiting.mean(axis=0)[pipe]) for pipe in PIPES},
    }
