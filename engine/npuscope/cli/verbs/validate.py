"""`npuscope validate`."""

import argparse
import json

from npuscope.cli.options import overwriting
from npuscope.cli.options.measurements import given_rows
from npuscope.cli.printing import accuracy as report
from npuscope.cli.printing.tables import records
from npuscope.measured.calibration import accuracy, checks, fit
from npuscope.measured.calibration.measurements import QUICK_ELEMENTS, Measurement, rows_like
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import replacing
from npuscope.support.files.spreadsheet import as_text
from npuscope.timing.profile_file import chip as find_chip

TARGET_MISSED = 1


def main(arguments: argparse.Namespace) -> int:
    rows = _rows(arguments)
    if arguments.output:
        for table_path in {row.table for row in rows}:
            overwriting.spare_measurements(arguments.output, table_path)
        is_own = overwriting.starts_with_text(b",task_us,predicted_task_us,task_error,")
        overwriting.spare_others(arguments.output, arguments.force, "a table of errors", is_own)
    with report.running(rows) as (trials, status):
        predicted = [accuracy.predict(row, trace, row.chip) for row, trace in trials.traced]
        leaned_on = [accuracy.leanings_of(row, trace) for row, trace in trials.traced]
        roofline = [accuracy.plain_roofline_us(row, trace) for row, trace in trials.traced]
        left_out = fit.left_out_times(trials) if arguments.leave_out else None
        checked = []
        if not (arguments.measurements or arguments.chip or arguments.quick):
            status("Checking hans_pdf and ones_like")
            checked = [checks.hans_check(), *checks.fill_checks()]
    table = accuracy.error_table(rows, predicted, left_out, leaned_on, roofline)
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
        if not (arguments.measurements or arguments.folder):
            sections.append(report.published_operators_text())
        print(*sections, *([report.checks_text(checked)] if checked else []), sep="\n\n")
    if arguments.output:
        with replacing(arguments.output) as file:
            as_text(table).to_csv(file, index=False, float_format="%.8g")
    return 0 if all(score.met for score in scores) and all(check.met for check in checked) else TARGET_MISSED


def _rows(arguments: argparse.Namespace) -> list[Measurement]:
    chip = find_chip(arguments.chip) if arguments.chip else None
    rows = given_rows(arguments, chip)
    rows = rows_like(chip, rows) if chip else rows
    if arguments.quick:
        rows = [row for row in rows if row.is_quick]
    if not rows:
        raise InputError(f"No row has at most {QUICK_ELEMENTS:,} elements. Leave out --quick.")
    return rows
