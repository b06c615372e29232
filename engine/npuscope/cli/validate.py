"""Predict measured kernels, and print the errors beside their targets."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from npuscope.cli import _output
from npuscope.support.errors import InputError

if TYPE_CHECKING:
    from npuscope.measured.calibration.measurements import Measurement

TARGET_MISSED = 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("measurements", nargs="?", metavar="CSV", help="your own measurements (default: the published ones)")
    add("--chip", metavar="ID", help="predict with this chip or profile the rows of its core count and clock")
    add("--quick", action="store_true", help="only the rows that take a moment to run")
    add("--leave-out", action="store_true", help="also refit without each family in turn (takes minutes)")
    add("-o", "--output", metavar="CSV", help="write the table of errors to this file")
    _output.add_force(parser)
    add("--json", action="store_true", help="print JSON in place of the report")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.cli import _accuracy_report as report
    from npuscope.cli._fitting import check_output, running
    from npuscope.cli._json import records
    from npuscope.measured.calibration import accuracy, checks, fit
    from npuscope.support.files.atomic import replacing
    from npuscope.support.files.spreadsheet import as_text

    rows = _rows(arguments)
    if arguments.output:
        check_output(arguments.output, rows[0].table)
        is_own = _output.starts_with_text(b",task_us,predicted_task_us,task_error,")
        _output.spare_others(arguments.output, arguments.force, "a table of errors", is_own)
    with running(rows) as (trials, status):
        predicted = [accuracy.predict(row, trace, row.chip) for row, trace in trials.traced]
        left_out = fit.left_out_times(trials) if arguments.leave_out else None
        checked = []
        if not (arguments.measurements or arguments.chip or arguments.quick):
            status("Checking hans_pdf and ones_like")
            checked = [checks.hans_check(), *checks.fill_checks()]
    table = accuracy.error_table(rows, predicted, left_out)
    scores = accuracy.scores(table)

    if arguments.json:
        document = {
            "rows": records(table),
            "scores": [score._asdict() | {"met": score.met} for score in scores],
            "checks": [check._asdict() | {"met": check.met} for check in checked],
        }
        print(json.dumps(document, indent=2))
    else:
        sections = [report.rows_text(table), report.scores_text(scores)]
        sections[1:1] = [report.families_text(table)] if 1 < table["family"].nunique() < len(table) else []
        print(*sections, *([report.checks_text(checked)] if checked else []), sep="\n\n")
    if arguments.output:
        with replacing(arguments.output) as file:
            as_text(table).to_csv(file, index=False, float_format="%.8g")
    return 0 if all(score.met for score in scores) and all(check.met for check in checked) else TARGET_MISSED


def _rows(arguments: argparse.Namespace) -> list[Measurement]:
    from npuscope.measured.calibration.measurements import (
        QUICK_ELEMENTS,
        builtin_table,
        read_measurements,
        rows_like,
    )
    from npuscope.timing.chip import chip as find_chip

    chip = find_chip(arguments.chip) if arguments.chip else None
    rows = read_measurements(arguments.measurements or builtin_table(), chip)
    rows = rows_like(chip, rows) if chip else rows
    if arguments.quick:
        rows = [row for row in rows if row.is_quick]
    if not rows:
        raise InputError(f"No row has at most {QUICK_ELEMENTS:,} elements. Leave out --quick.")
    return rows
