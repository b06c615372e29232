"""A comparison with a baseline, as text for people and as JSON for programs."""

import math
import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from npuscope.analysis.places import place
from npuscope.analysis.wording import format_bytes, format_count, format_time
from npuscope.cli.printing.tables import columns, records
from npuscope.machine.architecture import EVERY_PIPE
from npuscope.output.baseline.comparison import ROUNDING, Comparison
from npuscope.support.errors import InputError

_AMOUNT = re.compile(r"\+?([0-9]+(?:\.[0-9]*)?|\.[0-9]+)\s*(%?)")
_MOST_LINES = 6
_LEAST_SHOWN_US = 1e-3
_PLACES = {pipe.key: pipe.title for pipe in EVERY_PIPE} | {"launch": "Launch"}
_COUNTS = {
    "cores": ("Cores", format_count),
    "instructions": ("Instructions", format_count),
    "bytes_in": ("DMA in", format_bytes),
    "bytes_out": ("DMA out", format_bytes),
    "vector_repeats": ("Vector repeats", format_count),
    "multiply_adds": ("Multiply-adds", format_count),
}


def parse_slowdown(text: str) -> float:
    """A share of 1, from such as `5%`. A bare number must not also read as a share or a ratio."""
    amount = _AMOUNT.fullmatch(unicodedata.normalize("NFKC", text).strip())
    if not amount or not math.isfinite(percent := float(amount[1])):
        raise InputError(f"--max-slowdown takes a percentage from 0 up, such as 5% or 2.5%, not {text!r}.")
    if not amount[2] and 0 < percent < 2 and percent != 1:
        meant = 100 * (percent % 1)
        raise InputError(
            f"--max-slowdown {amount[1]} could mean {meant:g}% or {percent:g}%. Write the % sign."
        )
    return percent / 100


def as_data(comparison: Comparison) -> dict[str, Any]:
    return {
        "passed": comparison.passed,
        "time_us": comparison.before.time_us,
        "saved_time_us": comparison.saved_time_us,
        "slowdown": comparison.slowdown,
        "max_slowdown": comparison.allowed,
        "time_compared": not comparison.untimed,
        "outputs_compared": not comparison.other_inputs,
        "changed_outputs": list(comparison.changed),
        "verdict": comparison.verdict,
        "notes": comparison.notes,
        "pipes": records(comparison.pipes),
        "lines": records(comparison.lines),
    }


def sections(comparison: Comparison) -> list[list[str]]:
    parts = [[comparison.verdict, *comparison.notes]]
    if comparison.slowdown > ROUNDING:
        before, after = comparison.before.counts, comparison.after.counts
        pipes = [(_PLACES.get(x["pipe"], x["pipe"]), *_times(x)) for x in comparison.pipes.to_dict("records")]
        grown = [x for x in records(comparison.lines.head(_MOST_LINES)) if x["change_us"] >= _LEAST_SHOWN_US]
        files = comparison.run.trace.sources
        lines = [
            (place(files, x["file"], x["line"]) if x["line"] else "", *_times(x), x["source"]) for x in grown
        ]
        counts = [
            (title, shown(before[key]), shown(after[key]))
            for key, (title, shown) in _COUNTS.items()
            if key in after and before.get(key, after[key]) != after[key]
        ]
        parts += [
            columns([("Critical path", "Baseline", "Now", "Change"), *pipes], "<>>>"),
            columns([("Line", "Baseline", "Now", "Change", "Source"), *lines], ">>>><") if lines else [],
            columns([("Work", "Baseline", "Now"), *counts], "<>>") if counts else [],
        ]
    return parts


def _times(row: Mapping[Any, Any]) -> tuple[str, ...]:
    before, after, change = (round(row[key], 3) for key in ("before_us", "after_us", "change_us"))
    return format_time(before), format_time(after), "+" * (change > 0) + format_time(change)
