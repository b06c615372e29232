"""A run's main figures as text, so that pages, reports and notebooks give each one name and format."""

from collections.abc import Callable, Iterable

from npuscope.analysis.atomics import worst_core_wait
from npuscope.analysis.summary import share_estimated, summarise
from npuscope.analysis.wording import format_bytes, format_count, format_percent, format_rate, format_time
from npuscope.judging.outputs import output_state
from npuscope.machine.architecture import Mix
from npuscope.record import Record
from npuscope.support.translation import marked, tr

_OF_CUBES = ("Cube use", "Fractals", "L1 reserved")
_OF_VECTORS = ("Repeats", "Mask use", "UB reserved")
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


def _fractals(run: Record) -> str:
    share = summarise(run)["fractal_utilisation"]
    return tr("{share} full", share=format_percent(share)) if share else "–"


def labels_for(mix: Mix, labels: Iterable[str]) -> list[str]:
    """Without those of a kind of core that a launch lacks."""
    lacking = _OF_CUBES * (not mix.cubes) + _OF_VECTORS * (not mix.vectors)
    return [label for label in labels if label not in lacking]


RUN_FIGURES: dict[str, Callable[[Record], str]] = {
    marked("Predicted time"): lambda run: format_time(run.time_us),
    marked("Estimated"): lambda run: format_percent(share_estimated(run)),
    marked("Blocks"): lambda run: format_count(run.trace.blocks),
    marked("Instructions"): _of_summary("instructions", format_count),
    marked("DMA in"): _of_summary("bytes_in", format_bytes),
    marked("DMA out"): _of_summary("bytes_out", format_bytes),
    marked("Bandwidth"): _bandwidth,
    marked("Cube use"): _of_summary("cube_utilisation", format_percent),
    marked("Fractals"): _fractals,
    marked("Repeats"): _of_summary("vector_repeats", format_count),
    marked("Mask use"): _mask_use,
    marked("Atomic wait"): lambda run: format_time(worst_core_wait(run.trace, run.timeline)),
    marked("UB reserved"): _of_summary("ub_reserved_bytes", format_bytes),
    marked("L1 reserved"): _of_summary("l1_reserved_bytes", format_bytes),
    marked("Output"): lambda run: tr(_OUTCOMES[output_state(run)]),
}
"""By English label, which a page translates."""
