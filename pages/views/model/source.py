"""The model that the sidebar's Data control names, and its survey."""

import time

import streamlit as st

from npuscope.dtypes import DType
from npuscope.hans.survey import Survey
from npuscope.operators.hans_pdf import HansPdf
from npuscope.operators.survey import survey_model
from npuscope.service import footprint
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import marked, tr
from pages.sidebar import sources
from pages.sidebar.data import OPERATOR_SETTINGS
from pages.state import audience, choice, settings
from pages.widgets import current
from pages.widgets.buttons import setting_button
from pages.widgets.text import headline, section

_QUIET_S = 0.4
_OFFERS = {
    "upload": (marked("Upload a file"), ":material/upload_file:"),
    "path": (marked("Open a file or a folder of shards"), ":material/folder_open:"),
    "model": (marked("Name a Hugging Face model"), ":material/cloud_download:"),
}
_ANSWERS = {
    marked("Every tensor"): marked(
        "One heatmap of all exponent histograms, with each tensor's entropy and its exact size under "
        "HANS. Any row opens in the profiler."
    ),
    marked("Memory"): marked(
        "The device bytes saved, and the bytes that spill to the host, for the size of `fixed` that "
        "you choose. And what it costs to reuse one PDF."
    ),
    marked("Links"): marked(
        "The bandwidth below which compressing a transfer pays, from the published speeds of the "
        "encoder and the decoder."
    ),
}


def current_survey() -> Survey | None:
    """None while the sidebar does not run HANS on stored tensors. The session keeps its latest survey."""
    state, chosen = st.session_state, choice.get()
    if state["setting-op"] != HansPdf.name or state["setting-data"] not in sources.titles():
        return None
    source = sources.current()
    if source is None:
        if isinstance(chosen, Error):
            raise chosen
        return None
    key = source.identity, state["setting-cores"], chosen_dtype()
    if state.get("survey", (None,))[0] != key:
        state["survey"] = key, _surveyed(source, *key[1:])
    return state["survey"][1]


def chosen_dtype() -> DType | None:
    """What the sidebar converts to, if HANS takes that."""
    return settings.read("convert", {str(each): each for each in HansPdf.dtypes}.get, None)


def _surveyed(source: sources.Source, cores: int, dtype: DType | None) -> Survey:
    limits = audience.limits()
    readable = (tensor for tensor in source.tensors.values() if tensor.known_dtype is not None)
    width = 0 if dtype is None else dtype.size
    largest = max((tensor.size * max(tensor.dtype.size, width) for tensor in readable), default=0)
    current.wait_for_room(footprint.estimate(0, min(largest, limits.tensor_bytes)))
    status = st.empty()
    began = shown = time.monotonic()

    def advance(share: float) -> None:
        nonlocal shown
        now = time.monotonic()
        if now - began > limits.seconds and not audience.is_local():
            raise InputError(
                tr(
                    "Reading this file takes over {seconds:g} s, which is this site's limit. Upload "
                    "fewer tensors, or run npuscope model on your own computer.",
                    seconds=limits.seconds,
                )
            )
        if now - shown > _QUIET_S:
            shown = now
            status.progress(share, tr("Reading the model, one tensor at a time… {share:.0%}", share=share))

    try:
        return survey_model(source.tensors, cores=cores, dtype=dtype, limits=limits, progress=advance)
    finally:
        status.empty()


def invite() -> None:
    """What the page shows until it has a model."""
    headline(tr("Is HANS worth turning on for your model?"))
    st.markdown(
        tr("Give it weights or saved activations as `.safetensors`, and it sizes every tensor exactly.")
    )
    with st.container(horizontal=True):
        if audience.is_local():
            example = {"data": "model", "model": sources.EXAMPLE_MODEL}
            _offer(
                "example", tr("Try SmolLM2-135M (a 270 MB download)"), ":material/play_arrow:", example, True
            )
        for name in sources.titles():
            label, icon = _OFFERS[name]
            _offer(name, tr(label), icon, {"data": name}, not audience.is_local())
    for column, (title, text) in zip(st.columns(3, border=True), _ANSWERS.items(), strict=True):
        with column:
            section(tr(title))
            st.markdown(tr(text))


def _offer(key: str, label: str, icon: str, changes: dict[str, str], primary: bool) -> None:
    other = st.session_state["setting-op"] != HansPdf.name
    cleared = dict.fromkeys(["op", "tensor", *OPERATOR_SETTINGS, *["cores", "chip"] * other])
    setting_button(
        label, f"model-{key}", cleared | changes, icon=icon, type="primary" if primary else "secondary"
    )
