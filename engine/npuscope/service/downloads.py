"""A run as files to download, which are made only on a click and within a bound."""

import io
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, BinaryIO

from npuscope.analysis.wording import format_bytes
from npuscope.output.export.cut import Cut, Window
from npuscope.output.export.files import contents, write_zip
from npuscope.output.export.sizes import expected_bytes
from npuscope.output.report import report_html
from npuscope.output.saved import SUFFIX, write_run
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr

Write = Callable[[Run, BinaryIO], object]
_REPORT_BYTES = 5 << 20
_SAVED_ROW_BYTES = 4
_AT_ONCE = threading.BoundedSemaphore(2)
EXPORTS = {
    "trace": (marked("Trace"), marked("For MindStudio Insight and Perfetto, with flows and UB counters.")),
    "msprof": (
        marked("msprof files"),
        marked("OpBasicInfo, PipeUtilization and Memory, marked as predicted."),
    ),
    "csv": ("CSV", marked("For spreadsheets.")),
    "parquet": ("Parquet", marked("For pandas, DuckDB and the like.")),
}
TABLE_TITLES = {
    "instructions": marked("Instructions"),
    "tiles": marked("Tiles"),
    "cores": marked("Cores"),
    "lines": marked("Lines"),
    "atomics": marked("Atomics"),
    "findings": marked("Findings"),
    "mismatches": marked("Mismatches"),
    "critical_path": marked("Critical path"),
}


@dataclass(frozen=True)
class Download:
    """`write` is given the run, which must not stay in memory for as long as a button does."""

    name: str
    title: str
    about: str
    ending: str
    expected_bytes: int
    write: Write


def whole(run: Run, limits: Limits) -> list[Download]:
    tensors = sum(each.nbytes for each in (*run.inputs.values(), *run.outputs.values()))
    size = 20_000 + tensors + _SAVED_ROW_BYTES * len(run.trace)
    about = tr("The whole run with its tensors and source, for this app and `open_run`.")
    return [
        Download("run", tr("Saved run"), about, SUFFIX, size, write_run),
        Download(
            "report",
            tr("Report"),
            tr("One HTML page that opens offline."),
            ".html",
            _REPORT_BYTES,
            partial(_report, limits),
        ),
    ]


def _report(limits: Limits, run: Run, file: BinaryIO) -> None:
    file.write(report_html(run, limits).encode())


def table_title(table: str | None) -> str:
    return tr(TABLE_TITLES[table]) if table else tr("All")


def export(cut: Cut, format: str, table: str | None) -> Download:
    title, about = map(tr, EXPORTS[format])
    ending = {"trace": "-trace.json", "msprof": "-msprof.zip"}.get(format)
    if ending is None:
        ending = f"-{table}.{format}" if table else f"-{format}.zip"
        title = tr("{tables} as {format}", tables=table_title(table) if table else tr("Tables"), format=title)
    write = partial(_write_export, format, table, cut.cores, cut.window)
    return Download(format, title, about, ending, expected_bytes(cut, format, table), write)


def _write_export(
    format: str, table: str | None, cores: Any, window: Window, run: Run, file: BinaryIO
) -> None:
    files = contents(Cut(run, cores, window), format, table)
    if len(files) > 1:
        write_zip(files, file)
    else:
        files.popitem()[1](file)


def made(write: Write, again: Callable[[], Run], most_bytes: int) -> bytes:
    """A download's bytes. The app calls this on a click, in a thread of its own."""
    with _AT_ONCE:
        file = _Bounded(most_bytes)
        write(again(), file)
        return file.getvalue()


class _Bounded(io.BytesIO):
    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self._most_bytes = most_bytes

    def write(self, data: Any, /) -> int:
        if self.tell() + memoryview(data).nbytes > self._most_bytes:
            raise InputError(
                tr("This download takes over {most_bytes}.", most_bytes=format_bytes(self._most_bytes))
            )
        return super().write(data)
