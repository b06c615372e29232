"""What a launch left behind, as plain data. Analyses are functions of it, and `Run` is their facade."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field, replace
from functools import update_wrapper
from os import PathLike
from typing import Any, Concatenate, Generic, ParamSpec, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Criteria, Tolerance
from npuscope.formats.shapes import Arrays
from npuscope.machine.architecture import CubeSizes
from npuscope.machine.trace import Finding, Trace
from npuscope.recipe import Recipe
from npuscope.support.errors import InputError
from npuscope.support.translation import Language, language, marked, spoken, tr, with_its_language
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.schedule import schedule
from npuscope.timing.timeline import Timeline

Answer = TypeVar("Answer")
Means = ParamSpec("Means")
Reference = Callable[[Arrays], Arrays]
"""From a run's inputs to the outputs that it should give."""

TRACING = 2
"""Raise it in a release that traces the same source differently: older baselines then hold no time."""

_SHAPING_FIGURES = {
    "arch": marked("architecture"),
    "cores": marked("core count"),
    "ub_bytes": marked("UB size"),
}
_CUBE_SIZES = {f"{name}_bytes": f"{name}_bytes" for name in CubeSizes._fields}


@dataclass(frozen=True, eq=False, repr=False)
class Record:
    """One launch of a kernel on a chip, what it is held to, and what made it."""

    name: str
    chip: Chip
    trace: Trace
    l2: str = "cold"
    startup: str = "model"
    inputs: Arrays = field(default_factory=dict)
    """The tensors as they were before the launch, but for outputs that the kernel never reads."""
    outputs: Arrays = field(default_factory=dict)
    tiling: Mapping[str, Any] = field(default_factory=dict)
    """What the host computed for the kernel, under upstream's field names."""
    knobs: Mapping[str, Any] = field(default_factory=dict)
    reference: Reference | None = None
    tolerance: Tolerance | None = None
    """How far an output without a tolerance of its own may be from the reference."""
    criteria: Criteria = field(default_factory=Criteria)
    overwritten: Mapping[str, Finding] = field(default_factory=dict)
    """The inputs that the kernel has changed."""
    fault: Finding | None = None
    """What stopped the machine, if the trace is cut short."""
    origin: Recipe[Self] | None = None
    """What made the run, on the chip that it first had. Use `recipe`."""
    tracing: int = TRACING
    beyond_pyasc: tuple[tuple[str, int, str], ...] = ()
    """Each feature of a Python kernel that pyasc lacks, after the file and line of its first use."""
    site_scale: NDArray[np.float64] | None = None
    """For a what-if: by how much the time of each of the trace's sites is multiplied."""
    memo: dict[tuple[str, Language | None], tuple[Hashable, Any]] = field(default_factory=dict, init=False)
    """What `remember` has kept: by name and language, a question and its answer. A changed copy has none."""

    @property
    def timeline(self) -> Timeline:
        return timeline_of(self)

    @property
    def time_us(self) -> float:
        """Predicted task duration, launch included."""
        return float(self.timeline.time_us)

    @property
    def expected(self) -> Arrays:
        """The outputs that the reference gives; none without one."""
        return expected_of(self)

    @property
    def stated_inputs(self) -> Arrays:
        """The inputs that state the job: neither outputs that the kernel adds to, nor its workspace."""
        others = {*self.outputs, *self.criteria.scratch}
        return {name: array for name, array in self.inputs.items() if name not in others}

    @property
    def recipe(self) -> Recipe[Self] | None:
        """What makes this run again, with other knobs if wished. A bare `Kernel.launch` has none."""
        origin = self.origin
        if origin is None:
            return None
        # A kernel that uses every core is taken to do so on any other chip too.
        follows = origin.settings.get("cores") == self.every_core(self.chip)
        return origin.changed(
            {"cores": None} if follows else None, chip=self.chip, l2=self.l2, startup=self.startup
        )

    def every_core(self, chip: Chip) -> int:
        """The knob `cores` for the whole of a chip. A built-in operator that has Cube cores counts those."""
        return self.trace.mix.at_once(chip.cores) if self.is_built_in else chip.cores

    @property
    def is_built_in(self) -> bool:
        return self.origin is not None and self.origin.saved_as() is not None

    @property
    def finished(self) -> bool:
        """Whether every core ran to its end."""
        return self.fault is None and not len(self.timeline.stuck)

    def retime(self, chip: Chip | str | PathLike[str]) -> Self:
        """The same instructions, scheduled on a chip that differs only in speed. Nothing runs again."""
        other = find_chip(chip)
        shaping = _SHAPING_FIGURES | (_CUBE_SIZES if self.trace.mix.cubes else {})
        for figure, label in shaping.items():
            mine, theirs = (getattr(each, figure) for each in (self.chip, other))
            if mine != theirs:
                raise InputError(
                    tr(
                        "This run cannot be retimed for {chip}: its {figure} is {theirs}, not {mine}, which "
                        "changes what the kernel does. Run the kernel on that chip instead.",
                        chip=other.name,
                        figure=tr(label),
                        theirs=getattr(theirs, "name", theirs),
                        mine=getattr(mine, "name", mine),
                    )
                )
        return replace(self, chip=other)


def remember(run: Record, name: str, work: Callable[[], Answer], question: Hashable = None) -> Answer:
    """What `work` gave for this run before, or else gives now. The answer must not hold the run.

    Under one name, only the answer to the latest `question` is kept. Callers share it: do not change it.
    An answer with words is kept for each language. There is no lock, so that no thread waits for another.
    """
    for words_in in (None, language()):
        if (kept := run.memo.get((name, words_in))) and kept[0] == question:
            if words_in:
                spoken()
            return kept[1]
    answer, words_in = with_its_language(work)
    run.memo[name, words_in] = question, answer
    return answer


class remembered(Generic[Means, Answer]):
    """Makes a function of a record `remember` its answer. Other arguments only say how to work it out."""

    def __init__(self, work: Callable[Concatenate[Record, Means], Answer]) -> None:
        update_wrapper(self, work)
        self._work, self._name = work, f"{work.__module__}.{work.__name__}"

    def __call__(self, run: Record, /, *means: Means.args, **named: Means.kwargs) -> Answer:
        return remember(run, self._name, lambda: self._work(run, *means, **named))

    def is_known(self, run: Record) -> bool:
        return any((self._name, words_in) in run.memo for words_in in (None, language()))

    def preset(self, run: Record, answer: Answer) -> None:
        """As if it had been worked out."""
        run.memo[self._name, None] = None, answer


@remembered
def timeline_of(run: Record) -> Timeline:
    return schedule(run.trace, run.chip, run.l2, run.startup, run.site_scale)


@remembered
def expected_of(run: Record) -> Arrays:
    return {} if run.reference is None else run.reference(run.inputs)
