"""Where stored tensors come from: an upload, and for the local user a path or a model's name."""

from __future__ import annotations

import shutil
from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import streamlit as st

from npuscope.formats.tensors import StoredTensor, list_tensors
from pages.widgets import audience, settings
from pages.widgets.problems import Prompt, Refusal

EXAMPLE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_ABOUT_A_TENSOR = ("tensor", "prefix", "convert", "v2")


@dataclass(frozen=True)
class Source:
    """Tensors by name. `identity` stands for their bytes; an upload's is known to its session alone."""

    identity: Hashable
    tensors: dict[str, StoredTensor]


@dataclass(frozen=True)
class _Upload:
    name: str
    folder: TemporaryDirectory[str]
    """safetensors reads bfloat16 only from a path. The folder is deleted along with this object."""

    @property
    def path(self) -> Path:
        return Path(self.folder.name, "upload")


def titles() -> dict[str, str]:
    local = {"path": "File on this computer", "model": "Hugging Face model"}
    return {"upload": "Uploaded file"} | (local if audience.is_local() else {})


def controls(source: str) -> Source:
    """Draw the controls of one of `titles`, and return its tensors."""
    st.session_state["source"] = None
    st.session_state["source"] = {"upload": _upload, "path": _path, "model": _model}[source]()
    return st.session_state["source"]


def current() -> Source | None:
    """What `controls` last returned; None if it raised."""
    return st.session_state.get("source")


def _upload() -> Source:
    st.file_uploader("A .safetensors or .npy file", key="uploader", on_change=_spool)
    upload = st.session_state.get("upload")
    if upload is None:
        linked = (
            "This link's data was an upload, which no link can carry. " if settings.is_linked("data") else ""
        )
        raise Prompt(f"{linked}Upload a .safetensors or .npy file in the sidebar.")
    if st.session_state["uploader"] is None:
        st.text(f"Using {upload.name}")
    return Source(upload.folder.name, list_tensors(upload.path, upload.name))


def _spool() -> None:
    st.session_state["upload"] = None
    if (file := st.session_state["uploader"]) is not None:
        upload = st.session_state["upload"] = _Upload(file.name, TemporaryDirectory(prefix="npuscope-"))
        with upload.path.open("wb") as spooled:
            shutil.copyfileobj(file, spooled)
    if not settings.is_linked("tensor"):
        settings.update(**dict.fromkeys(_ABOUT_A_TENSOR))


def _path() -> Source:
    help = "A .safetensors or .npy file, or a model's folder."
    path = settings.text("path", "Path", placeholder="~/model.safetensors", help=help, resets=_ABOUT_A_TENSOR)
    path = path.strip().strip("\"'")
    if not path:
        raise Prompt("Type the path of a .safetensors or .npy file, or of a model's folder, in the sidebar.")
    _require_click("path", f"This link asks to read {path}.", "Read it", path)
    tensors = list_tensors(path)
    # Saving the file again makes it another input.
    return Source((path, Path(path).expanduser().stat().st_mtime_ns), tensors)


def _model() -> Source:
    help = "A model on Hugging Face with safetensors weights. It is downloaded once."
    name = settings.text(
        "model", "Model", placeholder="owner/model", help=help, resets=_ABOUT_A_TENSOR
    ).strip()
    if not name:
        reason = "Type a model's name in the sidebar, or download a small one (270 MB)."
        raise Refusal(reason, f"Use {EXAMPLE_MODEL}", {"model": EXAMPLE_MODEL})
    _require_click("model", f"This link asks to download {name}.", "Download it", name)
    return Source(name, _model_tensors(name))


def _require_click(setting: str, reason: str, offer: str, value: str) -> None:
    if settings.is_linked(setting):
        raise Refusal(reason, offer, {setting: value})


@st.cache_resource(max_entries=8, show_spinner="Downloading the model…", show_time=True)
def _model_tensors(name: str) -> dict[str, StoredTensor]:
    from npuscope.formats.models import list_model

    return list_model(name)
