"""Profile an operator, a launch file or a saved run, and print a report or JSON."""

from __future__ import annotations

import argparse
import os
import sys
from typing import TYPE_CHECKING

import npuscope
from npuscope.cli import KERNEL_AT_FAULT, _output, _workload
from npuscope.cli._status import status_line

if TYPE_CHECKING:
    from npuscope.output.baseline.comparison import Comparison
    from npuscope.output.baseline.small import SmallBaseline
    from npuscope.record import Record
    from npuscope.run import Run


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    add = parser.add_argument
    add("--advice", action="store_true", help="add the roofline, the critical path and timed advice")
    add("--json", action="store_true", help="print JSON in place of the report")
    add("--save", metavar="PATH", help="save the run, such as to add.npuscope")
    add("--save-baseline", metavar="PATH", help="save a baseline small enough to commit, such as to add.json")
    add(
        "--baseline",
        metavar="PATH",
        help="either of those: exit with 1 if slower, or if an output has changed",
    )
    add("--max-slowdown", metavar="PERCENT", help="by how much it may be slower, such as 5%% (default: 0%%)")
    _output.add_force(parser)


def main(arguments: argparse.Namespace) -> int:
    from npuscope.output.baseline.comparison import compare

    limits = _workload.chosen_limits(arguments)
    _check_outputs(arguments)
    baseline, allowed = _read_baseline(arguments, limits)
    try:
        run = _workload.profile(arguments)
    except npuscope.KernelFault as fault:
        print(fault.run.trace.printed, end="", file=sys.stderr)
        if arguments.json:
            _print(fault.run, as_json=True)
        _save(fault.run, arguments, failed=True)
        raise
    try:
        comparison = None if baseline is None else compare(baseline, run, allowed)
    except npuscope.InputError:
        _save(run, arguments, failed=True)
        raise
    # Beside a report, what the kernel printed is part of the output; JSON must stand alone.
    print(run.trace.printed, end="", file=sys.stderr if arguments.json else sys.stdout)
    failed = not run.correctness.passed or (comparison is not None and not comparison.passed)
    try:
        _print(run, arguments.json, limits if arguments.advice else None, comparison)
    finally:
        # Even if the report's reader has left.
        _save(run, arguments, failed)
    if comparison:
        sys.stdout.flush()
        _call_out(comparison)
    return KERNEL_AT_FAULT if failed else 0


def _check_outputs(arguments: argparse.Namespace) -> None:
    from npuscope.output.baseline.small import FORMAT
    from npuscope.support.files.atomic import check_writable

    for path, what, is_own in [
        (arguments.save, "a saved run", _output.is_saved_run),
        (arguments.save_baseline, "a small baseline", _output.starts_with_text(FORMAT.encode())),
    ]:
        if path is not None:
            _workload.refuse_to_overwrite(arguments, path, what, is_own)
            check_writable(path)
    both = arguments.save, arguments.save_baseline
    if None not in both and len({os.path.realpath(os.path.expanduser(path)) for path in both}) == 1:
        raise npuscope.InputError("--save and --save-baseline name one file. Give each its own.")


def _read_baseline(
    arguments: argparse.Namespace, limits: npuscope.Limits
) -> tuple[Record | SmallBaseline | None, float]:
    """Before the kernel runs, so that a mistake here costs no time."""
    from npuscope.cli import _baseline
    from npuscope.output.baseline.small import open_baseline

    if arguments.baseline is None:
        if arguments.max_slowdown is not None:
            raise npuscope.InputError("--max-slowdown needs a --baseline. Make one with --save-baseline.")
        return None, 0.0
    allowed = 0.0 if arguments.max_slowdown is None else _baseline.parse_slowdown(arguments.max_slowdown)
    return open_baseline(arguments.baseline, limits), allowed


def _call_out(comparison: Comparison) -> None:
    """What fails, and what the gate could not check, for a log that shows only standard error."""
    if comparison.untimed:
        print(f"npuscope: {comparison.verdict}", file=sys.stderr)
    if comparison.is_too_slow:
        print(f"npuscope: {comparison.run.name} is {comparison.verdict}", file=sys.stderr)
    if comparison.changed or comparison.other_inputs:
        print(f"npuscope: {comparison.outputs_verdict}", file=sys.stderr)


def _save(run: Run, arguments: argparse.Namespace, failed: bool) -> None:
    from npuscope.output.baseline.small import SmallBaseline

    def may_write(path: str | None) -> bool:
        """A run that fails never replaces the baseline that it failed against."""
        if path and failed and arguments.baseline and _output.is_same_file(path, arguments.baseline):
            print(f"npuscope: this run fails, so the baseline {path} is kept.", file=sys.stderr)
            return False
        return path is not None

    with status_line() as show:
        if may_write(arguments.save):
            show("Saving")
            run.save(arguments.save)
    if may_write(path := arguments.save_baseline):
        if run.correctness.passed:
            SmallBaseline.of(run).save(path)
        else:
            print(f"npuscope: the kernel is at fault, so {path} is not written.", file=sys.stderr)


def _print(
    run: Run,
    as_json: bool,
    advice_limits: npuscope.Limits | None = None,
    comparison: Comparison | None = None,
) -> None:
    from npuscope.cli import _baseline, _explanation, _report

    tables = _explanation.tables(run, advice_limits) if advice_limits else {}
    if as_json:
        more = _explanation.as_data(run, tables) if tables else {}
        print(
            _report.as_json(run, more | ({"baseline": _baseline.as_data(comparison)} if comparison else {}))
        )
    else:
        sections = _explanation.as_text(run, tables) if tables else []
        print(
            _report.as_text(run),
            *sections,
            *(_baseline.as_text(comparison) if comparison else []),
            sep="\n\n",
        )
