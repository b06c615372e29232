"""Write a run as a trace for MindStudio Insight and Perfetto, as msprof's files, or as tables."""

import argparse
import os
import re
import sys

from npuscope.cli import KERNEL_AT_FAULT, _output, _workload
from npuscope.cli._status import status_line
from npuscope.support.errors import InputError

_TIME = r"(\d+\.?\d*|\.\d+)?\s*(ns|[uµμ]s|ms|s)?"
_WINDOW = re.compile(rf"{_TIME}\s*[-–:,_]\s*{_TIME}")
_MICROSECONDS = {"ns": 1e-3, "ms": 1e3, "s": 1e6}
_MOST_PROBLEMS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", required=True, metavar="PATH", help="a file, a folder or a .zip file")
    add("--format", help="trace, msprof, csv or parquet (default: by the ending .json, .csv or .parquet)")
    add("--table", metavar="NAME", help="only this table, such as instructions, tiles, cores or lines")
    add("--cores", metavar="LIST", help="only these cores, such as 0 or 0-7,12; --set cores=N launches N")
    add("--window", metavar="START:END", help="only this time, in µs or with a unit, such as 10:20 or 1ms:")
    _output.add_force(parser)


def main(arguments: argparse.Namespace) -> int:
    from npuscope.output.export import export
    from npuscope.output.export.files import choose

    # A slip in these shows before the kernel runs.
    format, table = choose(arguments.output, arguments.format, arguments.table)
    _check_output(arguments, format, table)
    window = None if arguments.window is None else _window(arguments.window)
    run = _workload.profile_as_far_as_it_runs(arguments)
    with status_line() as show:
        show("Writing")
        export(run, arguments.output, format, table=table, cores=arguments.cores, window=window)
    print(f"Wrote {arguments.output}. Its times are predictions.", file=sys.stderr)
    if run.correctness.passed:
        return 0
    print(
        f"npuscope: {run.correctness}.",
        *run.correctness.problems[:_MOST_PROBLEMS],
        sep="\n  ",
        file=sys.stderr,
    )
    return KERNEL_AT_FAULT


def _check_output(arguments: argparse.Namespace, format: str, table: str | None) -> None:
    """In a folder, only the files to be written count. Exporting spares a device's msprof files itself."""
    from npuscope.output.export.tables import RECORDED

    _workload.refuse_to_overwrite(arguments, arguments.output, "an export", _output.is_export)
    tables = [f"{name}.{format}" for name in ([table] if table else RECORDED)]
    for name in {"trace": ["trace.json"], "msprof": []}.get(format, tables):
        path = os.path.join(arguments.output, name)
        _output.spare_others(path, arguments.force, "an export", _output.is_export)


def _window(text: str) -> tuple[float, float]:
    found = _WINDOW.fullmatch(" ".join(text.lower().split()))
    if not found:
        raise InputError(f"--window takes START:END in µs, such as 10:20, 500ns:2us or 1ms:, not {text!r}.")
    start, start_unit, end, end_unit = found.groups()
    # In `1:2ms`, the unit goes for both.
    scales = [_MICROSECONDS.get(unit, 1.0) for unit in (start_unit or end_unit, end_unit or start_unit)]
    return float(start or 0) * scales[0], float(end or "inf") * scales[1]
