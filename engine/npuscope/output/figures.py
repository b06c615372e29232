"""A run's main figures as text, so that pages, reports and notebooks give each one name and format."""

from collections.abc import Callable

from npuscope.analysis.atomics import worst_core_wait
from npuscope.analysis.summary import share_estimated, summarise
from npuscope.analysis.wording import format_bytes, format_count, format_percent, format_rate, format_time
from npuscope.judging.outputs import output_state
from npuscope.record import Record
from npuscope.support.translation import marked, tr

_OUTCOMES = {
    "right": marked("Verified"),
    "wrong": marked("Wrong"),
    "partial": marked("Partly checked"),
    "unchecked": marked("Unchecked"),
    "stopped": marked("Stopped"),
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
    marked("Predicted time"): lambda run: format_time(run.time_us),
    marked("Estimated"): lambda run: format_percent(share_estimated(run)),
    marked("Blocks"): _of_summary("cores", format_count),
    marked("Instructions"): _of_summary("instructions", format_count),
    marked("DMA in"): _of_summary("bytes_in", format_bytes),
    marked("DMA out"): _of_summary("bytes_out", format_bytes),
    marked("Bandwidth"): _bandwidth,
    marked("Repeats"): _of_summary("vector_repeats", format_count),
    marked("Mask use"): _mask_use,
    marked("Atomic wait"): lambda run: format_time(worst_core_wait(run.trace, run.timeline)),
    marked("UB reserved"): _of_summary("ub_reserved_bytes", format_bytes),
    marked("Output"): lambda run: tr(_OUTCOMES[output_state(run)]),
}
"""By English label, which a page translates."""
