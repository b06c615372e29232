"""A chip's profile, fitted to rows of measurements, with its errors on them before and after."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import pandas as pd

from npuscope.measured.calibration.accuracy import error_table, predict
from npuscope.measured.calibration.fit import Fit, Trials, fit
from npuscope.support.errors import InputError
from npuscope.timing.chip import Chip


class Tailored(NamedTuple):
    chip: Chip
    fit: Fit
    before: pd.DataFrame
    after: pd.DataFrame
    """This and `before` are error tables."""


def tailor(
    base: Chip, trials: Trials, priors: Mapping[str, float], name: str, only: Sequence[str] = ()
) -> Tailored:
    """Fit the figures of `priors`, or `only` some. Those, and estimates, are barely pulled back."""
    priors = {figure: priors.get(figure, getattr(base, figure)) for figure in only} or priors
    guesses = [figure for figure, evidence in base.evidence if evidence.grade == "estimated"]
    found = fit(trials, priors, loose=[*guesses, *only])
    if not found.values:
        raise InputError(f"No row's time depends on {', '.join(only) or 'any figure to fit'}.")
    rows = [row for row, _ in trials.traced]
    before, after = (
        error_table(rows, [predict(row, trace, row.chip.replace(**values)) for row, trace in trials.traced])
        for values in ({}, found.values)
    )
    chip = found.applied_to(base, f"Fitted to {rows[0].table.name}")
    return Tailored(
        dataclasses.replace(chip, name=name, title=f"{base.title}, calibrated"), found, before, after
    )
