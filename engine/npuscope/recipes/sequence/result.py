"""A sequence that has run, on one chip and from one state of L2."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.start_up import launch_time
from npuscope.analysis.wording import format_percent, format_time
from npuscope.formats.shapes import Arrays
from npuscope.recipe import Recipe
from npuscope.recipes.sequence.carrying import carry, check_first_state
from npuscope.recipes.sequence.execution import Executed
from npuscope.recipes.sequence.fusion import fusion_table
from npuscope.run import Run
from npuscope.support.caches import cached_property
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.files.atomic import replacing
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.residency import Residency
from npuscope.timing.schedule import schedule
from npuscope.timing.state import LINE
from npuscope.timing.timeline import check_startup


@dataclass(frozen=True, eq=False, repr=False)
class SequenceRun:
    """Times are predictions, and tables are computed on first use. `result[name]` is a launch's `Run`."""

    name: str
    chip: Chip
    l2: str
    """What L2 holds before the first launch."""
    startup: str
    executed: Sequence[Executed]
    stack: Mapping[str, str]
    limits: Limits
    strict: bool = False

    @cached_property
    def timed(self) -> list[Run]:
        """The launches' runs, for their times alone: they may have no values."""
        return carry(self.executed, self.stack, self.chip, self.l2, self.startup)

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.executed]

    @property
    def time_us(self) -> float:
        return sum(run.time_us for run in self.timed)

    @property
    def time_range_us(self) -> tuple[float, float]:
        low, high = np.sum([run.time_range_us for run in self.timed], axis=0)
        return float(low), float(high)

    @property
    def outputs(self) -> Arrays:
        """Those of every launch, as `launch.output`."""
        return {f"{each.name}.{name}": x for each in self.executed for name, x in each.outputs.items()}

    @cached_property
    def launches(self) -> pd.DataFrame:
        """One row for each launch, in order."""
        runs, times = self.timed, np.array([run.time_us for run in self.timed])
        return pd.DataFrame(
            {
                "launch": self.names,
                "kernel": [run.name for run in runs],
                "start_us": np.cumsum(times) - times,
                "time_us": times,
                "share": times / times.sum(),
                "bound": [run.verdict.bound for run in runs],
                "launch_us": list(map(launch_time, runs)),
                "in_l2": list(map(_share_in_l2, self.executed, runs)),
            }
        )

    @cached_property
    def alone(self) -> pd.DataFrame:
        """Each launch's time if it started on a cold L2, and on a dirty one."""
        times = {
            f"{state}_us": [schedule(run.trace, self.chip, state, self.startup).time_us for run in self.timed]
            for state in ("cold", "dirty")
        }
        return pd.DataFrame({"launch": self.names, **times})

    @cached_property
    def fusions(self) -> pd.DataFrame:
        """One row for each two neighbours, with an estimate of what one kernel for both would save."""
        return fusion_table(self.executed, self.timed, self.stack.values())

    @property
    def verdict(self) -> str:
        """Where the time goes, in one sentence."""
        return self.verdict_on(self.name)

    def verdict_on(self, name: str) -> str:
        table = self.launches
        shares, longest = table.groupby("kernel")["share"].sum(), table.iloc[int(table["share"].argmax())]
        fields = {"name": name, "time": format_time(self.time_us), "chip": tr(self.chip.title)}
        fields |= {"share": format_percent(shares.max()), "launch": longest["launch"]}
        if (launching := table["launch_us"].sum() / self.time_us) > max(shares.max(), 0.5):
            return tr(
                "{name} takes {time} on the {chip}: {share} of it goes to starting tasks and their cores",
                **fields | {"share": format_percent(launching)},
            )
        if shares.max() == longest["share"]:
            return tr("{name} takes {time} on the {chip}: {share} of it goes to {launch}", **fields)
        return tr(
            "{name} takes {time} on the {chip}: {share} of it goes to {kernel}, and {launch} is the "
            "longest launch",
            kernel=shares.idxmax(),
            **fields,
        )

    def __getitem__(self, launch: str | int) -> Run:
        """A launch's run, from the L2 that it finds here. Without its values, it is executed again."""
        if self.executed[number := self._number(launch)].is_whole:
            return self.timed[number]
        return self.recipe_of(number).run(limits=self.limits, strict=self.strict)

    def __len__(self) -> int:
        return len(self.executed)

    def recipe_of(self, launch: str | int) -> Recipe[Run]:
        """One launch with its inputs and its L2, as `sweep` and `tune` take it."""
        recipe = self.executed[number := self._number(launch)].fed(self.limits)
        return recipe.changed(chip=self.chip, l2=self.timed[number].l2, startup=self.startup)

    def retime(
        self,
        chip: Chip | str | PathLike[str] | None = None,
        *,
        l2: str | None = None,
        startup: str | None = None,
    ) -> SequenceRun:
        """The same instructions, on a chip that differs only in speed or from another state. Nothing runs."""
        other = self.chip if chip is None else find_chip(chip)
        self.executed[0].run.retime(other)
        check_first_state(l2 := l2 or self.l2)
        check_startup(startup := startup or self.startup)
        return replace(self, chip=other, l2=l2, startup=startup)

    def summary(self) -> dict[str, Any]:
        """The main figures, as plain JSON data."""
        return {
            "name": self.name,
            "chip": self.chip.name,
            "l2": self.l2,
            "startup": self.startup,
            "time_us": self.time_us,
            **dict(zip(("time_low_us", "time_high_us"), self.time_range_us, strict=True)),
            "launch_us": float(self.launches["launch_us"].sum()),
            "all_cold_us": float(self.alone["cold_us"].sum()),
            "all_dirty_us": float(self.alone["dirty_us"].sum()),
        }

    def export(self, path: str | PathLike[str]) -> None:
        """Write all launches as one trace, for Perfetto and MindStudio Insight."""
        from npuscope.output.export import write_launches  # It loads pyarrow.

        with replacing(path) as file:
            write_launches(dict(zip(self.names, self.timed, strict=True)), self.name, file)

    def _number(self, launch: str | int) -> int:
        if isinstance(launch, int | np.integer):
            return range(len(self))[launch]
        if launch not in self.names:
            hint = did_you_mean(str(launch), self.names)
            raise InputError(tr("There is no launch {name}.{hint}", name=shown(launch), hint=hint))
        return self.names.index(launch)

    def __repr__(self) -> str:
        return f"<SequenceRun: {self.verdict}>"


def _share_in_l2(launch: Executed, run: Run) -> float:
    """Of the lines of its inputs, those that L2 holds when it starts."""
    held, reads = run.l2, launch.reads
    assert isinstance(held, Residency)
    inputs = {
        launch.buffers[x.name]: x for x in reversed(run.trace.tensors) if launch.buffers[x.name] in reads
    }
    lines = sum(-(-tensor.nbytes // LINE) for tensor in inputs.values())
    return sum(held.lines_of(tensor.name) for tensor in inputs.values()) / lines if lines else np.nan
