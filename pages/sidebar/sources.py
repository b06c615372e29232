"""Where stored tensors come from: an upload, and for the local user a path or a model's name."""

from collections.abc import Hashable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.formats.tensors import StoredTensor, list_tensors
from npuscope.service.refusals import Prompt, Refusal
from npuscope.service.uploads import Upload
from npuscope.support.errors import InputError
from npuscope.support.files.stamps import Stamp
from npuscope.support.translation import marked, tr
from pages.sidebar.paths import DOWNLOAD, READ, typed_path
from pages.state import audience, settings
from pages.widgets.uploads import uploader

EXAMPLE_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_ABOUT_A_TENSOR = ("tensor", "prefix", "convert", "v2")
_REFUSED = "refused model"
_LINKED_UPLOAD = marked(
    "its data was an upload, which no link carries, so seeded data stands in until you upload the file in "
    "the sidebar"
)


@dataclass(frozen=True)
class Source:
    """Tensors by name. `identity` stands for their bytes; an upload's is known to its session alone."""

    identity: Hashable
    tensors: dict[str, StoredTensor]
    left_out: tuple[str, ...] = ()


def titles() -> dict[str, str]:
    local = {"path": tr("File on this computer"), "model": tr("Hugging Face model")}
    return {"upload": tr("Uploaded file")} | (local if audience.is_local() else {})


def controls(source: str) -> Source | None:
    """Draw the controls of one of `titles`, and return its tensors. None stands for a link's upload."""
    st.session_state["source"] = None
    st.session_state["source"] = {"upload": _upload, "path": _path, "model": _model}[source]()
    return st.session_state["source"]


def current() -> Source | None:
    """What `controls` last returned; None if it raised."""
    return st.session_state.get("source")


def _upload() -> Source | None:
    uploader(tr("A .safetensors or .npy file"), "uploader", _keep)
    upload: Upload | None = st.session_state.get("upload")
    if upload is None and settings.is_linked("data"):
        settings.note("data=upload", tr(_LINKED_UPLOAD))
        return None
    if upload is None:
        raise Prompt(tr("Upload a .safetensors or .npy file in the sidebar."))
    ((name, path),) = upload.files.items()
    st.text(tr("Using {name}", name=name))
    # The session keeps the list, since a long header takes seconds to read.
    if st.session_state.get("listed", [None])[0] != upload.identity:
        st.session_state["listed"] = upload.identity, list_tensors(path, name)
    identity, tensors = st.session_state["listed"]
    return Source(identity, tensors, left_out=(name,))


def _keep(upload: Upload) -> None:
    st.session_state["upload"] = upload
    if not settings.is_linked("tensor"):
        settings.reset(_ABOUT_A_TENSOR)


def _path() -> Source:
    help = tr("A .safetensors or .npy file, or a model's folder.")
    path = typed_path(
        "path", tr("Path"), *READ, placeholder="~/model.safetensors", help=help, resets=_ABOUT_A_TENSOR
    )
    if not path:
        raise Prompt(
            tr("Type the path of a .safetensors or .npy file, or of a model's folder, in the sidebar.")
        )
    tensors = list_tensors(path)
    return Source((path, _stamps(tensors)), tensors, (Path(path).name,))


def _model() -> Source:
    help = tr("A model on Hugging Face with safetensors weights. It is downloaded once.")
    options: dict[str, Any] = {"placeholder": "owner/model", "help": help, "resets": _ABOUT_A_TENSOR}
    name = typed_path("model", tr("Model"), *DOWNLOAD, **options)
    if not name:
        reason = tr("Type a model's name in the sidebar, or download a small one (270 MB).")
        raise Refusal(
            reason, tr("Use {example_model}", example_model=EXAMPLE_MODEL), {"model": EXAMPLE_MODEL}
        )
    # Each redrawing would otherwise wait for a silent hub again.
    if st.session_state.get(_REFUSED, [None])[0] != name:
        try:
            with st.spinner(tr("Downloading the model…"), show_time=True):
                tensors = _model_tensors(name)
            return Source((name, _stamps(tensors)), tensors)
        except InputError as error:
            st.session_state[_REFUSED] = name, str(error)
    raise Refusal(
        st.session_state[_REFUSED][1], tr("Try again"), lambda: st.session_state.pop(_REFUSED, None)
    )


def _stamps(tensors: dict[str, StoredTensor]) -> frozenset[Stamp]:
    """Saving any of the files again makes them another input."""
    return frozenset(tensor.stamp for tensor in tensors.values() if tensor.stamp)


@st.cache_resource(
    max_entries=8,
    show_spinner=False,
    validate=lambda tensors: all(each.is_current for each in _stamps(tensors)),
)
def _model_tensors(name: str) -> dict[str, StoredTensor]:
    from npuscope.formats.models import list_model  # The hub's client is slow to import.

    return list_model(name)
