"""`npuscope calibrate`."""

import argparse
from pathlib import Path

from npuscope.analysis.wording import listed
from npuscope.cli.options import overwriting
from npuscope.cli.options.measurements import given_rows
from npuscope.cli.printing import accuracy as report
from npuscope.cli.printing.capture import printable
from npuscope.measured.calibration import accuracy, fit
from npuscope.measured.calibration.fit import tailor
from npuscope.measured.calibration.measurements import Measurement, rows_like
from npuscope.measured.captures import open_capture
from npuscope.measured.captures.capture import chip_or_hint
from npuscope.measured.captures.clock import chip_hint
from npuscope.measured.captures.handover import STAND_INS, matched_rows
from npuscope.measured.captures.reading import is_capture
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.files.atomic import as_path, replacing
from npuscope.timing import profile_file
from npuscope.timing.chip import FIGURES, Chip


def main(arguments: argparse.Namespace) -> int:
    base, rows = _base_and_rows(arguments)
    output = as_path(arguments.output or f"{Path(base.name).name}-calibrated.toml")
    overwriting.spare_measurements(arguments.output or output, arguments.measurements or rows[0].table)
    if output.exists() and not arguments.force:
        raise InputError(f"{output} exists. Name another with --output, or add --force.")
    priors = fit.current_priors(base) if arguments.measurements else fit.published_priors(base)
    only = _figures(arguments.fit, base)
    with report.running(rows) as (trials, _):
        tailored = tailor(base, trials, priors, output.stem, only)
    with replacing(output) as file:
        file.write(profile_file.as_text(tailored.chip).encode())
    print(report.fit_text(base, tailored.fit))
    for heading, errors in (("Before", tailored.before), ("After", tailored.after)):
        print(f"\n{heading}\n{report.scores_text(accuracy.scores(errors))}")
    print(f"\nWrote {output}. Give it as --chip, or as chip= in Python.")
    return 0


def _base_and_rows(arguments: argparse.Namespace) -> tuple[Chip, list[Measurement]]:
    """The published rows of a whole architecture fit one set of figures; a user's rows are of one chip."""
    base = profile_file.chip(arguments.chip) if arguments.chip else None
    if arguments.measurements and (captured := _captured_rows(arguments, base)):
        return captured[0].chip, captured
    if arguments.row:
        raise InputError("--row chooses among a capture's operators. Name a capture, or leave it out.")
    rows = given_rows(arguments, base)
    if base is None:
        if len(chips := dict.fromkeys(row.chip for row in rows)) > 1:
            names = ", ".join(chip.name for chip in chips)
            raise InputError(f"The rows are of several chips ({names}). Choose one with --chip.")
        base = rows[0].chip
    if arguments.measurements:
        return base, rows_like(base, rows)
    return base, [row for row in rows if row.chip.arch == base.arch]


def _captured_rows(arguments: argparse.Namespace, base: Chip | None) -> list[Measurement]:
    """None, unless the measurements are a profiler's capture."""
    if not is_capture(arguments.measurements):
        return []
    capture = open_capture(arguments.measurements)
    chip = chip_or_hint(capture, base)
    rows = matched_rows(capture, chip, arguments.row)
    chosen = f"Fitting to {listed(printable(row.id) for row in rows)}."
    print(chip_hint(capture.clock, chip), chosen, STAND_INS, sep="\n", end="\n\n")
    return rows


def _figures(names: list[str], base: Chip) -> list[str]:
    allowed = [name for name, figure in FIGURES.items() if not figure.whole and getattr(base, name) > 0]
    for name in names:
        if name not in allowed:
            hint = did_you_mean(name, allowed) if name not in FIGURES else ""
            raise InputError(f"--fit takes a figure that is above zero and not a count, not {name!r}.{hint}")
    return names
