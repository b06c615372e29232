"""`npuscope export`."""

import argparse
import os
import re
import sys
import zipfile
from pathlib import Path

from npuscope.cli import KERNEL_AT_FAULT
from npuscope.cli.options import overwriting, target
from npuscope.cli.printing.status import status_line
from npuscope.output.export import export
from npuscope.output.export.files import choose
from npuscope.output.export.msprof import MARK_COLUMN
from npuscope.output.export.tables import RECORDED, TABLES
from npuscope.support.errors import InputError

_TIME = r"(\d+\.?\d*|\.\d+)?\s*(ns|[uµμ]s|ms|s)?"
_WINDOW = re.compile(rf"{_TIME}\s*[-–:,_]\s*{_TIME}")
_MICROSECONDS = {"ns": 1e-3, "ms": 1e3, "s": 1e6}
_MOST_PROBLEMS = 5
_PARQUET_FOOTER = 1 << 20
_TRACE = re.compile(rb'\{"displayTimeUnit":[^{]*"predicted":true')
_TABLE_STARTS = (
    *(b"row,core,tile,pipe,op,", b"core,tile,start_us,end_us,", b"core,start_us,end_us,tiles,"),
    *(b"file,line,source,busy_us,", b"row,core,file,line,tensor,", b"kind,severity,file,line,other_line,"),
    *(
        b"output,core,tile,tail,",
        b"file,line,pipe,cause,",
        b"file,line,kind,count,",
        b"rule,file,line,evidence,",
    ),
)


def main(arguments: argparse.Namespace) -> int:
    # A slip in these shows before the kernel runs.
    format, table = choose(arguments.output, arguments.format, arguments.table)
    _check_output(arguments, format, table)
    window = None if arguments.window is None else _window(arguments.window)
    run = target.profile_as_far_as_it_runs(arguments)
    with status_line() as show:
        show("Writing")
        export(run, arguments.output, format, table=table, cores=arguments.cores, window=window)
    print(f"Wrote {arguments.output}. Its times are predictions.", file=sys.stderr)
    if run.correctness.passed:
        return 0
    problems = run.correctness.problems[:_MOST_PROBLEMS]
    print(f"npuscope: {run.correctness}.", *problems, sep="\n  ", file=sys.stderr)
    return KERNEL_AT_FAULT


def _check_output(arguments: argparse.Namespace, format: str, table: str | None) -> None:
    """In a folder, only the files to be written count. Exporting spares a device's msprof files itself."""
    overwriting.refuse_to_overwrite(arguments, arguments.output, "an export", _is_export)
    tables = [f"{name}.{format}" for name in ([table] if table else RECORDED)]
    for name in {"trace": ["trace.json"], "msprof": []}.get(format, tables):
        path = os.path.join(arguments.output, name)
        overwriting.spare_others(path, arguments.force, "an export", _is_export)


def _window(text: str) -> tuple[float, float]:
    found = _WINDOW.fullmatch(" ".join(text.lower().split()))
    if not found:
        raise InputError(f"--window takes START:END in µs, such as 10:20, 500ns:2us or 1ms:, not {text!r}.")
    start, start_unit, end, end_unit = found.groups()
    # In `1:2ms`, the unit goes for both.
    scales = [_MICROSECONDS.get(unit, 1.0) for unit in (start_unit or end_unit, end_unit or start_unit)]
    return float(start or 0) * scales[0], float(end or "inf") * scales[1]


def _is_export(path: Path) -> bool:
    if overwriting.head_of(path).startswith(b"PK"):
        try:
            with zipfile.ZipFile(path) as archive:
                return all(
                    _is_exported(name, archive.open(name).read(overwriting.HEAD_BYTES))
                    for name in archive.namelist()
                )
        except (zipfile.BadZipFile, RuntimeError, NotImplementedError, EOFError):
            return False
    with path.open("rb") as file:
        if file.read(4) == b"PAR1":
            file.seek(max(path.stat().st_size - _PARQUET_FOOTER, 0))
            return b"predicted_by" in file.read()
    return _is_exported("", overwriting.head_of(path))


def _is_exported(member: str, head: bytes) -> bool:
    if head.startswith(b"PAR1"):
        return member.removesuffix(".parquet") in TABLES
    is_table = head.replace(b'"', b"").startswith(_TABLE_STARTS)
    return is_table or bool(_TRACE.match(head)) or MARK_COLUMN.encode() in head.partition(b"\n")[0]
