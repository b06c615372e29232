"""Opening and saving: launch files, kernels and tensors, from an upload or the local user's disk."""

import contextlib
import io
import tokenize
from dataclasses import replace
from functools import partial
from os.path import expanduser
from pathlib import Path

import streamlit as st

from npuscope.recipes.launchfile import schema, sources, tensors
from npuscope.recipes.launchfile.draft import Draft
from npuscope.recipes.launchfile.fitting import Fit
from npuscope.recipes.targets import kind_of
from npuscope.service.bench import attachable, from_disk, from_uploads, is_launch
from npuscope.service.uploads import Upload
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.sidebar.bench import state
from pages.state import audience, settings
from pages.widgets.buttons import download_button
from pages.widgets.text import plain
from pages.widgets.uploads import uploader


def open_menu() -> None:
    with st.popover(tr("Open"), icon=":material/folder_open:"), st.container(width=380):
        about = tr("A kernel alone, or a launch file together with the files that it names.")
        uploader(
            tr("A launch file or a kernel"), "opener", _open_upload, accept_multiple_files=True, help=about
        )
        if audience.is_local():
            label, example = tr("Or its path on this computer"), "~/kernels/launch.toml"
            st.text_input(label, key="opened-path", placeholder=example, on_change=_open_path)
        if problem := st.session_state.get("open-problem"):
            st.error(plain(problem), icon=":material/error:")


def save_menu(draft: Draft, name: str, fit: Fit | None) -> None:
    """`name` is the kernel's file name."""
    save = partial(download_button, width="stretch")
    with st.popover(tr("Save"), icon=":material/download:"), st.container(width=300, gap="xsmall"):
        whole = draft.edited(fit.changes) if fit else draft
        try:
            stem = fit.name if fit else "launch"
            save(tr("All in one launch file"), whole.packed(), f"{stem}.toml", type="primary")
            st.caption(plain(tr("Open it here, or run it with: npuscope run {name}.toml", name=stem)))
        except Error:
            st.caption(tr("The files can be saved as one when the launch file is valid."))
        save(plain(name), _encoded(whole.code, name), name, key="save-code")
        save("launch.toml", whole.launch, "launch.toml", key="save-launch")
        if whole.reference is not None:
            file = "reference.py"
            save(file, _encoded(whole.reference, file), file, key="save-reference")


def _encoded(code: str, name: str) -> bytes:
    """Python is saved as its `coding` line says, since it will be read so."""
    encoding = "utf-8"
    if not sources.is_cpp(name):
        with contextlib.suppress(SyntaxError):
            encoding, _ = tokenize.detect_encoding(io.BytesIO(code.encode()).readline)
    try:
        return code.encode(encoding, "backslashreplace")
    except (LookupError, ValueError):
        return code.encode()


def tensor_uploader(fit: Fit, name: str, written: str) -> None:
    """Where the tensor `name` takes its file, which the launch file has as `written`."""

    def attach(upload: Upload) -> None:
        bench, (file,) = state.current(), upload.files
        attached = {**bench.access.attached, **attachable(upload.files, audience.is_local())}
        used = (each for each in (*bench.uploads, upload) if {*each.files.values()} & {*attached.values()})
        state.keep(replace(bench, access=replace(bench.access, attached=attached), uploads=tuple(used)))
        # Any other file says its own shape and dtype.
        own = () if tensors.is_raw(file) else ("shape", "dtype")
        state.edit({("tensors", name, "file"): file} | {("tensors", name, x): None for x in own}, fit)
        # Written down, they let a link, which has no file, stand seeded data in for it.
        with contextlib.suppress(Error):
            scope = state.current().draft.recipe(state.current().access).scope()
            facts = {"shape": list(scope.shape(name)), "dtype": str(scope.dtype(name))}
            state.edit({("tensors", name, x): facts[x] for x in own})

    found = fit.launch.access.find(written) is not None
    label = tr("Using {file}", file=written) if found else tr("A .npy, .safetensors or .bin file")
    uploader(plain(label), f"tensor-file-{name}", attach)


def _open_upload(upload: Upload) -> None:
    """Files that the launch file uploaded before names are added to it. Any other starts afresh."""
    earlier: tuple[Upload, ...] = st.session_state.get("opened", ())
    launches = [path for each in earlier for name, path in each.files.items() if is_launch(name)]
    text = launches[-1].read_bytes()[: 4 * schema.CHARACTERS] if launches else b""
    adds = all(name.encode() in text and not is_launch(name) for name in upload.files)
    uploads = st.session_state["opened"] = (*earlier, upload) if adds else (upload,)
    st.session_state["open-problem"] = None
    try:
        bench = from_uploads(
            {name: path for each in uploads for name, path in each.files.items()}, audience.is_local()
        )
        state.begin(state.kept_private(replace(bench, uploads=uploads)))
    except Error as problem:
        st.session_state["open-problem"] = str(problem)


def _open_path() -> None:
    st.session_state["open-problem"] = None
    if text := st.session_state["opened-path"].strip().strip("\"'"):
        try:
            _open(Path(expanduser(text)).absolute())
            st.session_state["opened-path"] = ""
        except Error as problem:
            st.session_state["open-problem"] = str(problem)


def _open(path: Path) -> None:
    """What has no text to edit opens in the other pages."""
    kind = kind_of(str(path))
    if kind == "folder":
        settings.update(op="folder", folder=path)
    elif kind == "saved":
        settings.update(op="saved", saved="path", **{"saved.path": path})
    else:
        state.begin(from_disk(path))
