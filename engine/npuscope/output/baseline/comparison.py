"""A run beside its baseline: whether it is slower, whether its outputs have moved, and what can be told."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from npuscope.analysis.tables import line_table
from npuscope.analysis.wording import format_time
from npuscope.explain.path import path_table
from npuscope.judging.outputs import changed_outputs
from npuscope.machine.trace import OUR_LIBRARY
from npuscope.output.baseline.outline import Outline
from npuscope.output.baseline.small import SmallBaseline
from npuscope.record import Record, expected_of
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError

ROUNDING = 1e-9

_AGAIN = "Give the options that the baseline was made with, or save a new baseline."


@dataclass(frozen=True)
class Comparison:
    """A whole baseline is scheduled afresh on the run's chip, so that only the kernel differs."""

    before: Outline
    after: Outline
    run: Record
    saved_time_us: float
    allowed: float
    untimed: str
    """Why the times say nothing about the kernel, if they do not."""
    other_inputs: list[str]
    """What differs from the baseline's, so that outputs are not compared."""
    changed: Mapping[str, str]
    """A sentence for each output that has moved."""

    @property
    def slowdown(self) -> float:
        before, after = self.before.time_us, self.after.time_us
        return 0.0 if self.untimed else after / before - 1 if before else math.inf if after else 0.0

    @property
    def is_too_slow(self) -> bool:
        return self.slowdown > self.allowed + ROUNDING

    @property
    def passed(self) -> bool:
        return not (self.is_too_slow or self.changed)

    @property
    def verdict(self) -> str:
        """On the time."""
        if self.untimed:
            return f"Times were not compared: {self.untimed}. Save a new baseline."
        times = f"{format_time(self.before.time_us)} to {format_time(self.after.time_us)}"
        if abs(self.slowdown) <= ROUNDING:
            return f"As fast as the baseline: {format_time(self.after.time_us)}."
        if self.slowdown < 0:
            return f"{-100 * self.slowdown:.3g} % faster than the baseline ({times})."
        # Enough digits that a narrow failure does not read as the very limit.
        percent, limit = 100 * self.slowdown, 100 * self.allowed
        shown = next((x for n in range(1, 9) if (x := round(percent, n)) not in (0, limit)), percent)
        side = "more than" if self.is_too_slow else "within"
        return f"{shown:,.10g} % slower than the baseline ({times}), {side} the {limit:g} % allowed."

    @property
    def outputs_verdict(self) -> str:
        if self.other_inputs:
            names = ", ".join(self.other_inputs)
            return f"The values of {names} are not the baseline's, so outputs were not compared."
        if self.changed:
            return f"Outputs differ from the baseline's. {' '.join(self.changed.values())}"
        return "The outputs match the baseline's."

    @property
    def notes(self) -> list[str]:
        notes = []
        if not self.untimed and not math.isclose(self.saved_time_us, self.before.time_us, rel_tol=ROUNDING):
            notes.append(
                f"The baseline was saved with a time of {format_time(self.saved_time_us)}, under other chip "
                "figures or an older timing model. It has been timed again as this run is."
            )
        notes.append(self.outputs_verdict)
        was, now = self.before.knobs, self.after.knobs
        if turned := [f"{name} from {was[name]} to {now[name]}" for name in _differing(was, now)]:
            notes.append(f"Knobs that changed: {', '.join(turned)}.")
        return notes

    @cached_property
    def pipes(self) -> pd.DataFrame:
        return self._growth("pipe", self.before.pipes, self.after.pipes)

    @cached_property
    def lines(self) -> pd.DataFrame:
        """`line` is where each now stands."""
        on_path = path_table(self.run).dropna(subset="line")
        places = pd.concat([on_path, line_table(self.run)]).groupby("source")[["file", "line"]].first()
        table = self._growth("source", self.before.lines, self.after.lines)
        return table.join(places.astype({"line": "Int64"}), on="source")

    def _growth(self, key: str, before: Mapping[str, float], after: Mapping[str, float]) -> pd.DataFrame:
        names = [] if self.untimed else sorted({*before, *after})
        rows = [(name, before.get(name, 0.0), after.get(name, 0.0)) for name in names]
        table = pd.DataFrame(rows, columns=[key, "before_us", "after_us"]).astype({key: "str"})
        table["change_us"] = table["after_us"] - table["before_us"]
        return table.sort_values("change_us", ascending=False, kind="stable", ignore_index=True)


def compare(baseline: Record | SmallBaseline, run: Record, allowed: float) -> Comparison:
    """An InputError if the two did different jobs, whose times say nothing about a change to the kernel."""
    # The run may be a saved one too, with the times of its own day.
    again = _timed_afresh(run, run)
    expected_of.preset(again, run.expected)
    run, after = again, Outline.of(again)
    if isinstance(baseline, Record):
        _check_same(("chip", baseline.chip.name, run.chip.name))
        before, saved_time_us = Outline.of(_timed_afresh(baseline, run)), baseline.time_us
    else:
        before, saved_time_us = baseline.outline, baseline.outline.time_us
    _check_same_job(before, after)
    _check_same_library(before.library, after.library)
    untimed = ""
    if before.tracing == after.tracing:
        _check_same(("startup", before.startup, after.startup))
    if before.tracing != after.tracing:
        untimed = "the baseline is from a release that traces the same source differently"
    elif before.timing != after.timing:
        untimed = "the baseline was timed under other chip figures or another timing model"
    other_inputs, changed = _other_inputs(before, after), {}
    if not other_inputs and isinstance(baseline, Record):
        changed = changed_outputs(baseline, run)
    elif not other_inputs and isinstance(baseline, SmallBaseline):
        changed = baseline.changed_outputs(run, same_reference=before.expected == after.expected)
    return Comparison(before, after, run, saved_time_us, allowed, untimed, other_inputs, changed)


def _timed_afresh(run: Record, like: Record) -> Record:
    try:
        return run.retime(like.chip)
    except InputError:
        raise InputError(f"The baseline's {run.chip.name} has other cores or another UB. {_AGAIN}") from None


def _check_same(*facts: tuple[str, str, str]) -> None:
    for what, was, now in facts:
        if was != now:
            raise InputError(f"The baseline's {what} is {was}, and this run's is {now}. {_AGAIN}")


def _check_same_job(before: Outline, after: Outline) -> None:
    old, new = before.problem, after.problem
    shared = [(f"tensor {name}", old[name], new[name]) for name in old if name in new]
    was, now = (", ".join(sorted(kinds.values())) or "none" for kinds in (old, new))
    _check_same(
        ("kernel", before.name, after.name),
        ("chip", before.chip, after.chip),
        ("L2 state", before.l2, after.l2),
        *(shared or [("data", was, now)]),
    )


def _check_same_library(before: str, after: str) -> None:
    """An edit may add a kernel's first call of a library, or take out its last."""
    was, now = (
        dict(part.partition(" ")[::2] for part in each.split(", ") if part) for each in (before, after)
    )
    has_changed_hands = was and now and (OUR_LIBRARY in was) != (OUR_LIBRARY in now)
    if has_changed_hands or _differing(was, now):
        raise InputError(
            f"The baseline's high-level library is that of {before}, and this run's is that of {after}. "
            "Give --cann as the baseline was made with, or save a new baseline."
        )


def _other_inputs(before: Outline, after: Outline) -> list[str]:
    differing = _differing(before.inputs, after.inputs)
    other = [name for name in differing if before.tensors.get(name) == after.tensors.get(name)]
    gone, new = (
        {name: values for name, values in ours.inputs.items() if name not in theirs.tensors}
        for ours, theirs in ((before, after), (after, before))
    )
    # An input that has only been renamed keeps its values.
    other += [*gone, *new] if sorted(gone.values()) != sorted(new.values()) else []
    other += _differing(before.knobs | before.operands, after.operands)
    if not other and before.expected and after.expected and before.expected != after.expected:
        # Knobs that move the reference's own result are part of the problem.
        return _differing(before.knobs, after.knobs)
    return other


def _differing(before: Mapping[str, str], after: Mapping[str, str]) -> list[str]:
    return [name for name, value in after.items() if before.get(name, value) != value]
