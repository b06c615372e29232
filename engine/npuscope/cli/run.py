"""Profile an operator or a launch file, and print a report or JSON."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING

import npuscope
from npuscope.cli import KERNEL_AT_FAULT, _workload
from npuscope.cli._status import status_line

if TYPE_CHECKING:
    from npuscope.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    parser.add_argument(
        "--advice", action="store_true", help="add the roofline verdict, the critical path and timed advice"
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the report")


def main(arguments: argparse.Namespace) -> int:
    try:
        with status_line() as show:
            run = _workload.profile(arguments, lambda done: show(f"Executing: {done:4.0%}"))
    except npuscope.KernelFault as fault:
        print(fault.run.trace.printed, end="", file=sys.stderr)
        if arguments.json:
            _print(fault.run, as_json=True)
        raise
    # Beside a report, what the kernel printed is part of the output; JSON must stand alone.
    print(run.trace.printed, end="", file=sys.stderr if arguments.json else sys.stdout)
    limits = npuscope.Limits(**_workload.limit_changes(arguments.limit))
    _print(run, arguments.json, limits if arguments.advice else None)
    at_fault = run.verified is False or (run.findings["severity"] == "error").any()
    return KERNEL_AT_FAULT if at_fault else 0


def _print(run: Run, as_json: bool, advice_limits: npuscope.Limits | None = None) -> None:
    from npuscope.cli import _explanation, _report

    tables = _explanation.tables(run, advice_limits) if advice_limits else {}
    if as_json:
        print(_report.as_json(run, _explanation.as_data(run, tables) if tables else {}))
    else:
        print(_report.as_text(run), *(_explanation.as_text(run, tables) if tables else []), sep="\n\n")
