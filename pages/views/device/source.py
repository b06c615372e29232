"""Where the capture comes from: an upload, the demo, or for the local user a path."""

import uuid
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import streamlit as st

from npuscope.measured.captures import Capture
from npuscope.measured.captures.demo import demo_capture
from npuscope.measured.captures.files import Bounds
from npuscope.measured.captures.reading import read_capture
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, speaking, tr
from pages.state import audience, settings
from pages.widgets import uploads
from pages.widgets.buttons import setting_button
from pages.widgets.current import wait_for_room
from pages.widgets.text import headline, plain, section

_HOSTED_BOUNDS = Bounds(bytes=128 << 20, rows=500_000, operators=20_000, files=300)
_OF_ONE_CAPTURE = ("capture.chip", "capture.row", "capture.against", "capture.l2", "capture.fit")
_HELD = "held capture"
_WAYS = {
    marked("A whole program"): (
        "msprof --output=prof \\\n  --aic-metrics=PipeUtilization \\\n  ./your_program",
        marked("Give the `op_summary_*.csv` that it writes, or all its slices."),
    ),
    marked("A PyTorch model"): (
        "_ExperimentalConfig(\n  profiler_level=ProfilerLevel.Level1,\n"
        "  aic_metrics=AiCMetrics.PipeUtilization)",
        marked("Profile with that setting of `torch_npu.profiler`, and give its `kernel_details.csv`."),
    ),
    marked("One kernel"): (
        "msprof op \\\n  --output=prof \\\n  ./your_program",
        marked("Give the CSV files of the `OPPROF_*` folder together, or a zip of it."),
    ),
}


class Held(NamedTuple):
    """A capture, which only its session holds. `identity` keys what is cached on its account."""

    origin: str
    identity: str
    capture: Capture


def current() -> Held | None:
    """The capture that the settings name, if this session has it. No link makes it read a path."""
    origins = ("demo", "upload", *["path"] * audience.is_local())
    origin = settings.read_choice("capture", origins, None)
    if origin == "demo":
        with st.spinner(tr("Predicting the demo's operators…")):
            return Held(origin, origin, _demo())
    held = st.session_state.get(_HELD)
    if held is None or held.origin != origin or (origin == "path" and settings.is_linked("capture.path")):
        return None
    return held


@st.cache_resource(show_spinner=False)
def _demo() -> Capture:
    with speaking("en"):
        return demo_capture()


def invite() -> None:
    """What the page shows until it has a capture."""
    headline(tr("Which operators on your device are furthest from the bandwidth roof?"))
    st.markdown(
        tr(
            "Give a capture from Huawei's profilers. This page ranks its operators, sets any of "
            "them beside a prediction, pipe by pipe, and fits a chip profile to your device."
        )
    )
    if settings.is_linked("capture"):
        path = settings.read("capture.path", str, "")
        asked = tr("This link asks to read {path}. Click Open to do so.", path=path) if path else ""
        missing = tr("This link's capture was an upload, which no link can carry. Upload it again.")
        st.info(plain(asked if audience.is_local() and asked else missing), icon=":material/link:")
    controls()
    section(tr("How to make a capture"))
    for column, (title, (command, files)) in zip(
        st.columns([10, 13, 8], border=True), _WAYS.items(), strict=True
    ):
        with column:
            st.markdown(f"**{tr(title)}**")
            st.code(command, language=None)
            st.markdown(tr(files))


def controls() -> None:
    uploads.uploader(
        tr("CSV files of one capture, or a zip of its folder"),
        "capture-files",
        _hold_upload,
        accept_multiple_files=True,
        help=tr("Only your session sees them, and they are deleted once they are read."),
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        setting_button(
            tr("Try a demo of predicted times"),
            "capture-demo",
            {"capture": "demo", "capture.path": None, **dict.fromkeys(_OF_ONE_CAPTURE)},
            help=tr("No device made it. Its rows are npuscope's own predictions."),
            icon=":material/play_arrow:",
            type="primary",
        )
        if audience.is_local():
            _path_form()
    if problem := st.session_state.pop("capture problem", None):
        st.error(plain(problem), icon=":material/error:")


def _path_form() -> None:
    path = settings.read("capture.path", str, "")
    if "capture-path" not in st.session_state or settings.is_fresh("capture.path"):
        st.session_state["capture-path"] = path
    with st.form("capture-form", border=False), st.container(horizontal=True):
        hint = tr("Or the path of a file, a folder or a zip on this computer")
        st.text_input(tr("Path"), key="capture-path", placeholder=hint, label_visibility="collapsed")
        st.form_submit_button(
            tr("Open"), key="capture-open", icon=":material/folder_open:", on_click=_open_path
        )


def _open_path() -> None:
    path = st.session_state["capture-path"].strip().strip("\"'")
    try:
        _hold("path", [path] if path else [], path)
    except InputError as problem:
        st.session_state["capture problem"] = str(problem)


def _hold_upload(upload: uploads.Upload) -> None:
    wait_for_room(upload.nbytes)
    _hold("upload", list(upload.files.values()))


def _hold(origin: str, paths: Sequence[str | Path], path: str | None = None) -> None:
    with st.spinner(tr("Reading the capture…")):
        capture = read_capture(paths, Bounds() if audience.is_local() else _HOSTED_BOUNDS)
    st.session_state[_HELD] = Held(origin, uuid.uuid4().hex, capture)
    # A link's picks wait for its capture.
    stale = () if settings.is_linked("capture") else _OF_ONE_CAPTURE
    settings.update(**{"capture": origin, "capture.path": path, **dict.fromkeys(stale)})
