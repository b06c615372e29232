"""`npuscope report`."""

import argparse
import sys

from npuscope.cli import KERNEL_AT_FAULT
from npuscope.cli.options import overwriting, target
from npuscope.cli.options.pairs import chosen_limits
from npuscope.cli.printing.status import status_line
from npuscope.output.report import report_html
from npuscope.support.files.atomic import check_writable, replacing


def main(arguments: argparse.Namespace) -> int:
    overwriting.refuse_to_overwrite(
        arguments, arguments.output, "a report", overwriting.starts_with_text(b"npuscope report</title>")
    )
    check_writable(arguments.output)
    run = target.profile_as_far_as_it_runs(arguments)
    with status_line() as show:
        show("Trying fixes, and drawing")
        page = report_html(run, chosen_limits(arguments))
    with replacing(arguments.output) as file:
        file.write(page.encode("utf-8", "replace"))
    print(f"Wrote {arguments.output}. {run.correctness}.", file=sys.stderr)
    return 0 if run.correctness.passed else KERNEL_AT_FAULT
