"""The changes of hardware and of knobs that would shorten a run, on one scale."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from npuscope.explain.advice import advice_table
from npuscope.explain.rules.case import LEAST_GAIN
from npuscope.explain.what_if import IMPROVEMENTS, sensitivity
from npuscope.record import Record
from npuscope.support.limits import Limits
from npuscope.support.translation import tr


@dataclass(frozen=True)
class Change:
    """Other `figures` of the chip, or another value of one knob. `name` is in IMPROVEMENTS, or the knob's."""

    name: str
    time_us: float
    figures: Mapping[str, float] = field(default_factory=dict)
    knobs: Mapping[str, Any] = field(default_factory=dict)

    @property
    def title(self) -> str:
        return f"{self.name} = {self.knobs[self.name]}" if self.knobs else tr(IMPROVEMENTS[self.name].title)


def ranked_changes(
    run: Record, limits: Limits | None = None, trying: Callable[[str], object] | None = None
) -> list[Change]:
    """Those that gain, the largest gain first. Each is simulated alone. `trying` is told of each try."""
    changes = [
        Change(name, time_us, IMPROVEMENTS[name].figures(run.chip))
        for name, time_us in sensitivity(run, limits, trying).items()
        if time_us <= (1 - LEAST_GAIN) * run.time_us
    ]
    changes += [
        Change(each["knob"], each["time_us"], knobs={each["knob"]: each["value"]})
        for each in advice_table(run, limits, trying).to_dict("records")
        if each["knob"] and each["time_us"] < run.time_us
    ]
    return sorted(changes, key=lambda each: each.time_us)


def is_ranked(run: Record) -> bool:
    """Whether `ranked_changes` has nothing left to simulate."""
    return sensitivity.is_known(run) and advice_table.is_known(run)
