"""A run's main figures."""

from typing import Any

from npuscope.analysis.atomics import atomic_waits
from npuscope.analysis.buffers import reserved_bytes
from npuscope.analysis.work import PIPES, form_work, issue_counts
from npuscope.machine.trace import Trace
from npuscope.timing.timeline import Timeline


def summarise(trace: Trace, timeline: Timeline) -> dict[str, Any]:
    """Plain JSON data. It takes no memory for each row, and needs no table."""
    issues = issue_counts(trace)
    totals = {name: int(issues @ each) for name, each in form_work(trace).items()}
    active_lanes, total_lanes = totals.pop("active_lanes"), totals.pop("total_lanes")
    return {
        "time_us": float(timeline.time_us),
        "cores": trace.cores,
        **totals,
        "mask_utilisation": active_lanes / total_lanes if total_lanes else 0.0,
        "atomic_wait_us": float(atomic_waits(trace, timeline)[1].sum()),
        "ub_reserved_bytes": int(reserved_bytes(trace).max(initial=0)),
        "busy_us": dict(zip(PIPES, timeline.busy.mean(axis=0).tolist(), strict=False)),
        "wait_us": dict(zip(PIPES, timeline.waiting.mean(axis=0).tolist(), strict=False)),
    }
