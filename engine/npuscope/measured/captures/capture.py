"""A capture's tasks, and the operators that they are launches of."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from os import PathLike
from typing import TYPE_CHECKING, Any

import pandas as pd

from npuscope.analysis.wording import counted
from npuscope.frontends.words import worded
from npuscope.measured.captures.clock import Clock, likeliest_chip
from npuscope.measured.captures.ranking import rank
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import speaking, tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip

if TYPE_CHECKING:
    from npuscope.run import Run


@dataclass(frozen=True, eq=False, repr=False)
class Capture:
    """What a profiler measured of the cores. `open_capture` makes one; see docs/captures.md."""

    files: tuple[str, ...]
    tasks: pd.DataFrame
    """One row for each launch. Times on the core are means over blocks, and NaN where not measured."""
    operators: pd.DataFrame
    """By `row`, from 1: each set of like tasks, with the times of its median launch."""
    skipped_later: Mapping[str, int]
    notes_later: tuple[str, ...]
    """This and the reasons in `skipped_later` are worded when they are read, in the reader's language."""
    clock: Clock | None

    @property
    def title(self) -> str:
        return title_of(self.files)

    @property
    def name(self) -> str:
        """The title in English, for what is written to files."""
        with speaking("en"):
            return self.title

    @property
    def skipped(self) -> dict[str, int]:
        """How many rows of the files are not among the tasks, by reason."""
        return reasons_of(self.skipped_later)

    @property
    def notes(self) -> tuple[str, ...]:
        return tuple(map(worded, self.notes_later))

    @property
    def predicted(self) -> bool:
        """Whether any task's times came from npuscope, and not from a device."""
        return bool(self.tasks["predicted"].any())

    def ranking(self, chip: Chip | str | PathLike[str] | None = None) -> pd.DataFrame:
        """The operators under a chip's bandwidth roof, by the time that reaching it would save.

        Without a chip, it is the one that the capture's clock hints at.
        """
        return rank(self.operators, chip_or_hint(self, chip))

    def compare(
        self,
        row: int,
        run: Run | None = None,
        *,
        chip: Chip | str | PathLike[str] | None = None,
        limits: Limits | None = None,
    ) -> pd.DataFrame:
        """A row's times beside those of `run`, or else of the built-in kernel that matches it on `chip`."""
        # It loads numba, which reading and ranking a capture do without.
        from npuscope.measured.captures.comparison import beside_run, beside_stand_in

        operator = operator_at(self, row)
        if run is None:
            return beside_stand_in(operator, chip_or_hint(self, chip), self.name, limits)
        return beside_run(operator, run, chip)

    def __repr__(self) -> str:
        kind = "predicted" if self.predicted else "measured"
        return f"<Capture {self.name}: {counted(len(self.tasks), f'{kind} task')}>"


def title_of(files: Sequence[str]) -> str:
    if len(files) == 1:
        return tr(files[0])  # The demo's name is in the catalogue.
    return tr("{file} and {others}", file=files[0], others=counted(len(files) - 1, "more file"))


def reasons_of(skipped: Mapping[str, int]) -> dict[str, int]:
    return {worded(tr(reason)): count for reason, count in skipped.items()}


def operator_at(capture: Capture, row: Any) -> pd.Series:
    count = len(capture.operators)
    if not isinstance(row, Integral) or not 1 <= int(row) <= count:
        raise InputError(
            tr(
                "The capture's operators are rows 1 to {count:,}, and {row!r} is none of them.",
                count=count,
                row=row,
            )
        )
    return capture.operators.iloc[int(row) - 1]


def chip_or_hint(capture: Capture, chip: Chip | str | PathLike[str] | None) -> Chip:
    return likeliest_chip(capture.clock) if chip is None else find_chip(chip)
