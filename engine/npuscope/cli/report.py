"""Write one self-contained HTML report of an operator, a launch file or a saved run."""

import argparse
import sys

from npuscope.cli import KERNEL_AT_FAULT, _output, _workload
from npuscope.cli._status import status_line


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    parser.add_argument("-o", "--output", default="report.html", metavar="FILE", help="default: report.html")
    _output.add_force(parser)


def main(arguments: argparse.Namespace) -> int:
    from npuscope.output.report import report_html
    from npuscope.support.files.atomic import check_writable, replacing

    _workload.refuse_to_overwrite(
        arguments, arguments.output, "a report", _output.starts_with_text(b"npuscope report</title>")
    )
    check_writable(arguments.output)
    run = _workload.profile_as_far_as_it_runs(arguments)
    with status_line() as show:
        show("Trying fixes, and drawing")
        page = report_html(run, _workload.chosen_limits(arguments))
    with replacing(arguments.output) as file:
        file.write(page.encode("utf-8", "replace"))
    print(f"Wrote {arguments.output}. {run.correctness}.", file=sys.stderr)
    return 0 if run.correctness.passed else KERNEL_AT_FAULT
