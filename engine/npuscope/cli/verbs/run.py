"""`npuscope run`."""

import argparse
import os
import sys

from npuscope.cli import KERNEL_AT_FAULT
from npuscope.cli.options import overwriting, target
from npuscope.cli.options.pairs import chosen_limits
from npuscope.cli.printing import baseline as baseline_report
from npuscope.cli.printing import explanation
from npuscope.cli.printing import run as run_report
from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import paragraphs
from npuscope.output.baseline.comparison import Comparison, compare
from npuscope.output.baseline.small import FORMAT, SmallBaseline, open_baseline
from npuscope.record import Record
from npuscope.run import Run
from npuscope.support.errors import InputError, KernelFault
from npuscope.support.files.atomic import check_writable
from npuscope.support.limits import Limits


def main(arguments: argparse.Namespace) -> int:
    limits = chosen_limits(arguments)
    _check_outputs(arguments)
    baseline, allowed = _read_baseline(arguments, limits)
    try:
        run = target.profile(arguments)
    except KernelFault as fault:
        print(fault.run.trace.printed, end="", file=sys.stderr)
        if arguments.json:
            _print(fault.run, as_json=True)
        _save(fault.run, arguments, failed=True)
        raise
    try:
        comparison = None if baseline is None else compare(baseline, run, allowed)
    except InputError:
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
    for path, what, is_own in [
        (arguments.save, "a saved run", overwriting.is_saved_run),
        (arguments.save_baseline, "a small baseline", overwriting.starts_with_text(FORMAT.encode())),
    ]:
        if path is not None:
            overwriting.refuse_to_overwrite(arguments, path, what, is_own)
            check_writable(path)
    both = arguments.save, arguments.save_baseline
    if None not in both and len({os.path.realpath(os.path.expanduser(path)) for path in both}) == 1:
        raise InputError("--save and --save-baseline name one file. Give each its own.")


def _read_baseline(
    arguments: argparse.Namespace, limits: Limits
) -> tuple[Record | SmallBaseline | None, float]:
    """Before the kernel runs, so that a mistake here costs no time."""
    if arguments.baseline is None:
        if arguments.max_slowdown is not None:
            raise InputError("--max-slowdown needs a --baseline. Make one with --save-baseline.")
        return None, 0.0
    allowed = (
        0.0 if arguments.max_slowdown is None else baseline_report.parse_slowdown(arguments.max_slowdown)
    )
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
    def may_write(path: str | None) -> bool:
        """A run that fails never replaces the baseline that it failed against."""
        if path and failed and arguments.baseline and overwriting.is_same_file(path, arguments.baseline):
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
    run: Run, as_json: bool, advice_limits: Limits | None = None, comparison: Comparison | None = None
) -> None:
    tables = explanation.tables(run, advice_limits) if advice_limits else {}
    if as_json:
        more = explanation.as_data(run, tables) if tables else {}
        more |= {"baseline": baseline_report.as_data(comparison)} if comparison else {}
        print(run_report.as_json(run, more))
    else:
        sections = explanation.sections(run, tables) if tables else []
        sections += baseline_report.sections(comparison) if comparison else []
        print(paragraphs(run_report.sections(run) + sections))
