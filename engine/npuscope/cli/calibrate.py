"""Fit a chip's figures to measurements, and write a new profile."""

from __future__ import annotations

import argparse
import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING

from npuscope.errors import InputError, did_you_mean

if TYPE_CHECKING:
    from npuscope.calibration.measurements import Measurement
    from npuscope.timing.chip import Chip


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("measurements", nargs="?", metavar="CSV", help="your own measurements (default: the published ones)")
    add(
        "--chip", metavar="ID", help="the chip or profile to start from (default: the one that the rows name)"
    )
    add(
        "-o",
        "--output",
        type=Path,
        metavar="TOML",
        help="the profile to write (default: CHIP-calibrated.toml)",
    )
    add("--fit", action="append", default=[], metavar="FIGURE", help="fit only this figure; may be repeated")
    add("--force", action="store_true", help="overwrite the output if it exists")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.calibration import accuracy, fit, report
    from npuscope.timing import profile_file

    base, rows = _base_and_rows(arguments)
    output = arguments.output or Path(f"{Path(base.name).name}-calibrated.toml")
    _check_output(output, rows[0].table, arguments.force)
    priors = fit.current_priors(base) if arguments.measurements else fit.published_priors(base)
    priors = {name: priors.get(name, getattr(base, name)) for name in _figures(arguments.fit, base)} or priors
    guesses = [name for name, evidence in base.evidence if evidence.grade == "estimated"]

    with report.running(rows) as traced:
        found = fit.fit(report.counted_trials(traced), priors, loose=[*guesses, *arguments.fit])
        before = [accuracy.predict(row, trace, row.chip) for row, trace in traced]
        after = [accuracy.predict(row, trace, row.chip.replace(**found.values)) for row, trace in traced]
    if not found.values:
        raise InputError(f"No row's time depends on {', '.join(arguments.fit) or 'any figure to fit'}.")

    chip = found.applied_to(base, f"Fitted to {rows[0].table.name}")
    chip = dataclasses.replace(chip, name=output.stem, title=f"{base.title}, calibrated")
    try:
        output.write_text(profile_file.as_text(chip), "utf-8")
    except OSError as error:
        raise InputError(f"Cannot write {output}: {error.strerror}.") from None
    print(report.fit_text(base, found))
    for heading, times in (("Before", before), ("After", after)):
        print(f"\n{heading}\n{report.scores_text(accuracy.scores(accuracy.error_table(rows, times)))}")
    print(f"\nWrote {output}. Give it as --chip, or as chip= in Python.")
    return 0


def _base_and_rows(arguments: argparse.Namespace) -> tuple[Chip, list[Measurement]]:
    """The published rows of a whole architecture fit one set of figures; a user's rows are of one chip."""
    from npuscope.calibration.measurements import builtin_table, read_measurements, rows_like
    from npuscope.timing.chip import chip as find_chip

    base = find_chip(arguments.chip) if arguments.chip else None
    rows = read_measurements(arguments.measurements or builtin_table(), base)
    if base is None:
        if len(chips := dict.fromkeys(row.chip for row in rows)) > 1:
            names = ", ".join(chip.name for chip in chips)
            raise InputError(f"The rows are of several chips ({names}). Choose one with --chip.")
        base = rows[0].chip
    if arguments.measurements:
        return base, rows_like(base, rows)
    return base, [row for row in rows if row.chip.arch == base.arch]


def _figures(names: list[str], base: Chip) -> list[str]:
    from npuscope.timing.chip import FIGURES

    allowed = [name for name, figure in FIGURES.items() if not figure.whole and getattr(base, name) > 0]
    for name in names:
        if name not in allowed:
            hint = did_you_mean(name, allowed) if name not in FIGURES else ""
            raise InputError(f"--fit takes a figure that is above zero and not a count, not {name!r}.{hint}")
    return names


def _check_output(output: Path, table: Path, force: bool) -> None:
    if (
        output.is_dir()
        or not os.access(output.resolve().parent, os.W_OK)
        or output.resolve() == table.resolve()
    ):
        raise InputError(f"--output must name a new file in a folder that you can write to, not {output}.")
    if output.exists() and not force:
        raise InputError(f"{output} exists. Name another with --output, or add --force.")
