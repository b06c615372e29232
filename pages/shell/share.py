"""The dialog that shares and exports the current run. A file is made only when its button is clicked."""

import io
import re
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO

import streamlit as st

from npuscope.analysis.wording import counted, format_bytes, listed
from npuscope.output.export.cut import Cut, Window
from npuscope.output.export.files import contents, write_zip
from npuscope.output.export.sizes import expected_bytes
from npuscope.output.export.tables import RECORDED
from npuscope.output.saved import SUFFIX, write_run
from npuscope.run import Run
from npuscope.support.errors import Error, InputError
from npuscope.support.limits import Limits
from pages.state import audience, settings
from pages.widgets import current, selection
from pages.widgets.text import plain

Write = Callable[[Run, BinaryIO], object]

LOCAL_BYTES, HOSTED_BYTES = 1 << 30, 100 << 20
"""The largest download, which the server holds in memory, for its own user and for strangers."""
_REPORT_BYTES = 5 << 20
_SAVED_ROW_BYTES = 4
_SURE_SHARE = 0.9
"""An estimate may be low, so only one this far under the limit is offered."""
_AT_ONCE = threading.BoundedSemaphore(2)
_EXPORTS = {
    "trace": ("Trace", "For MindStudio Insight and Perfetto, with flows and UB counters."),
    "msprof": ("msprof files", "OpBasicInfo, PipeUtilization and Memory, marked as predicted."),
    "csv": ("CSV", "For spreadsheets."),
    "parquet": ("Parquet", "For pandas, DuckDB and the like."),
}


@dataclass(frozen=True)
class Download:
    """`write` is given the run, which must not stay in memory for as long as a button does."""

    title: str
    about: str
    ending: str
    expected_bytes: int
    write: Write


def share_button() -> None:
    st.html(Path(__file__).with_suffix(".css"))
    with st.container(width="content"):
        _button()


@st.fragment
def _button() -> None:
    """A fragment, so that opening the dialog does not redraw the page."""
    has_run = not isinstance(st.session_state["workload"], Error)
    if st.button("Share", key="share", icon=":material/ios_share:", disabled=not has_run):
        _dialog()


@st.dialog("Share and export", width="medium")
def _dialog() -> None:
    _link()
    try:
        run = current.current_run(shows_fault=False)
        _offer(run, _whole(run))
        st.subheader("Export all or a part", anchor=False)
        cut, table = _cut_controls(run)
    except Error as problem:
        st.warning(plain(problem), icon=":material/error:")
        return
    _offer(run, [_export(cut, format, table) for format in _EXPORTS])
    held = counted(int(cut.issues.sum()), "instruction")
    st.caption(
        f"{held} in the export. Sizes are estimates. The limit here is {format_bytes(_most_bytes())}; "
        "`npuscope export` writes straight to disk."
    )


def _link() -> None:
    with st.container(key="share-link", gap="xsmall"):
        st.code(f"{st.context.url or ''}?{settings.query()}".rstrip("?"), language=None)
        if left_out := st.session_state["workload"].left_out:
            lack = f"A link cannot carry {listed(left_out)}. Send the saved run, which holds the data."
            st.info(plain(lack), icon=":material/link_off:")
        else:
            where = " It opens wherever `npuscope app` runs at this address." if audience.is_local() else ""
            st.caption(f"This link gives the page with its settings and zoom.{where}")


def _whole(run: Run) -> list[Download]:
    tensors = sum(each.nbytes for each in (*run.inputs.values(), *run.outputs.values()))
    size, limits = 20_000 + tensors + _SAVED_ROW_BYTES * len(run.trace), audience.limits()
    about = "The whole run with its tensors and source, for this app and `open_run`."
    return [
        Download("Saved run", about, SUFFIX, size, write_run),
        Download(
            "Report", "One HTML page that opens offline.", ".html", _REPORT_BYTES, partial(_report, limits)
        ),
    ]


def _report(limits: Limits, run: Run, file: BinaryIO) -> None:
    from npuscope.output.report import report_html

    file.write(report_html(run, limits).encode())


def _cut_controls(run: Run) -> tuple[Cut, str | None]:
    """They start from what is picked on the page."""
    picked, times = selection.current(run), []
    for_cores, *for_times, for_table = st.columns(4)
    chosen = "" if picked.core is None else str(picked.core)
    example = f"All, or such as 0-{run.trace.cores // 2}"
    cores = for_cores.text_input("Cores", chosen, placeholder=example, max_chars=200)
    edges = zip(for_times, ("From", "To"), picked.window or (None, None), (0, run.time_us), strict=True)
    for place, label, preset, edge in edges:
        options: dict[str, Any] = {"format": "%g", "step": 1.0, "placeholder": f"{edge:.6g}"}
        typed = place.number_input(
            f"{label} (µs)", value=None if preset is None else float(preset), **options
        )
        times.append(edge if typed is None else typed)
    table = for_table.selectbox("Tables", [None, *RECORDED], format_func=_table_title, placeholder="All")
    return Cut.of(run, cores.strip() or None, (times[0], times[1])), table


def _table_title(table: str | None) -> str:
    return (table or "all").replace("_", " ").capitalize()


def _export(cut: Cut, format: str, table: str | None) -> Download:
    title, about = _EXPORTS[format]
    ending = {"trace": "-trace.json", "msprof": "-msprof.zip"}.get(format)
    if ending is None:
        ending = f"-{table}.{format}" if table else f"-{format}.zip"
        title = f"{_table_title(table) if table else 'Tables'} as {title}"
    write = partial(_write_export, format, table, cut.cores, cut.window)
    return Download(title, about, ending, expected_bytes(cut, format, table), write)


def _write_export(
    format: str, table: str | None, cores: Any, window: Window, run: Run, file: BinaryIO
) -> None:
    files = contents(Cut(run, cores, window), format, table)
    if len(files) > 1:
        write_zip(files, file)
    else:
        files.popitem()[1](file)


def _offer(run: Run, downloads: list[Download]) -> None:
    stem, most = re.sub(r"\W+", "_", run.name)[:80], _most_bytes()
    with st.container(gap=None):
        for each in downloads:
            fits = each.expected_bytes <= _SURE_SHARE * most
            remedy = "Use the command line." if each.ending == SUFFIX else "Take fewer cores or less time."
            about = each.about if fits else f"Too large to download here. {remedy}"
            key = re.sub(r"\W", "", each.title.split()[-1]).lower()
            with st.container(horizontal=True, vertical_alignment="center", key=f"offer-{key}"):
                st.markdown(f"**{each.title}**  \n:small[{about}]", width="stretch")
                st.download_button(
                    f"≈ {format_bytes(each.expected_bytes)}",
                    partial(made, each.write, current.recall(run), most),
                    stem + each.ending,
                    key=f"download-{key}",
                    on_click="ignore",
                    icon=":material/download:",
                    disabled=not fits,
                    width=130,
                )


def made(write: Write, again: Callable[[], Run], most_bytes: int) -> bytes:
    """A download's bytes. Streamlit calls this on a click, in a thread of its own."""
    with _AT_ONCE:
        file = _Bounded(most_bytes)
        write(again(), file)
        return file.getvalue()


def _most_bytes() -> int:
    return LOCAL_BYTES if audience.is_local() else HOSTED_BYTES


class _Bounded(io.BytesIO):
    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self._most_bytes = most_bytes

    def write(self, data: Any, /) -> int:
        if self.tell() + memoryview(data).nbytes > self._most_bytes:
            raise InputError(f"This download takes over {format_bytes(self._most_bytes)}.")
        return super().write(data)
