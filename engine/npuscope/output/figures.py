"""A run's main figures as text, so that pages, reports and notebooks give each one name and format."""

from collections.abc import Callable

from npuscope.analysis.atomics import worst_core_wait
from npuscope.analysis.summary import share_estimated, summarise
from npuscope.analysis.wording import format_bytes, format_count, format_percent, format_rate, format_time
from npuscope.judging.outputs import output_state
from npuscope.record import Record

_OUTCOMES = {
    "right": "Verified",
    "wrong": "Wrong",
    "partial": "Partly checked",
    "unchecked": "Unchecked",
    "stopped": "Stopped",
}


def _of_summary(key: str, format: Callable[[float], str]) -> Callable[[Record], str]:
    return lambda run: format(summarise(run)[key])


def _bandwidth(run: Record) -> str:
    summary = summarise(run)
    return format_rate(summary["bytes_in"] + summary["bytes_out"], run.time_us)


def _mask_use(run: Record) -> str:
    summary = summarise(run)
    return format_percent(summary["mask_utilisation"]) if summary["vector_repeats"] else "–"


RUN_FIGURES: dict[str, Callable[[Record], str]] = {
    "Predicted time": lambda run: format_time(run.time_us),
    "Estimated": lambda run: format_percent(share_estimated(run)),
    "Blocks": _of_summary("cores", format_count),
    "Instructions": _of_summary("instructions", format_count),
    "DMA in": _of_summary("bytes_in", format_bytes),
    "DMA out": _of_summary("bytes_out", format_bytes),
    "Bandwidth": _bandwidth,
    "Repeats": _of_summary("vector_repeats", format_count),
    "Mask use": _mask_use,
    "Atomic wait": lambda run: format_time(worst_core_wait(run.trace, run.timeline)),
    "UB reserved": _of_summary("ub_reserved_bytes", format_bytes),
    "Output": lambda run: _OUTCOMES[output_state(run)],
}
