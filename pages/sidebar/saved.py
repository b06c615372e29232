"""The sidebar while a saved run is shown."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.analysis.wording import sentences
from npuscope.output.saved.files import Heading, opened_file, read_heading
from npuscope.search.axes import CHIP
from npuscope.service.refusals import Prompt
from npuscope.service.saved import SavedFile, saved_request
from npuscope.service.uploads import Upload
from npuscope.support.translation import marked, tr
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar.chips import l2_titles, startup_control, with_figures
from pages.sidebar.knobs import applied_knobs, apply_knobs
from pages.sidebar.paths import READ, typed_path
from pages.state import audience, changes, settings
from pages.state.choice import Choice
from pages.widgets.terms import term
from pages.widgets.text import plain
from pages.widgets.uploads import uploader

_PICKS = ("core", "line", "at_tile", "window", "l2", "startup", *changes.FIGURE_SETTINGS)
_KNOBS = "saved.knobs"
_FILE_HELP = marked("Made by Share, Run.save or npuscope run --save.")


def controls() -> Choice:
    file, limits = _file(), audience.limits()
    heading = _heading(file)
    st.caption(
        plain(
            tr(
                "{file}: {name:.80} on the {chip:.80}.",
                file=file.name,
                name=heading.name,
                chip=tr(heading.chip.title),
            )
        )
    )
    l2 = settings.choice("l2", "L2", l2_titles() | {heading.l2: tr(heading.l2)}, heading.l2, help=term("L2"))
    startup = startup_control(heading.startup)
    knobs = applied_knobs(_KNOBS, tr("Back to the saved run")) if heading.is_built_in else {}
    chip = with_figures(find_chip(knobs.get(CHIP, heading.chip)))

    def set_knobs(changed: Mapping[str, Any]) -> None:
        if heading.is_built_in:
            apply_knobs(_KNOBS, changed)
        else:
            st.toast(tr("A saved run is not executed again. Open its kernel to change a knob."))

    request = saved_request(file, heading, knobs, chip, l2, startup, limits)
    return Choice(request, (file.name,), set_knobs, lambda name: set_knobs({CHIP: name}))


def _file() -> SavedFile:
    if not audience.is_local():
        settings.read_choice("saved", ["upload"], None)
        settings.ignore("saved.path", tr("this site reads no paths"))
        return _uploaded()
    ways = {"upload": tr("Upload"), "path": tr("Path")}
    way = settings.switch(
        "saved", tr("From"), ways, "upload", label_visibility="visible", width="stretch", resets=_PICKS
    )
    return _uploaded() if way == "upload" else _on_this_computer()


def _uploaded() -> SavedFile:
    uploader(tr("A .npuscope file"), "saved-run", _keep, help=tr(_FILE_HELP))
    if (file := st.session_state.get("saved upload")) is None:
        linked = tr("This link's data was an upload, which no link can carry.") * settings.is_linked("op")
        raise Prompt(sentences(linked, tr("Upload a saved run in the sidebar.")))
    return file


def _keep(upload: Upload) -> None:
    ((name, path),) = upload.files.items()
    # A file that is refused leaves the one in use.
    read_heading(path, name, audience.limits())
    if "saved upload" in st.session_state:
        settings.reset(_PICKS)
    st.session_state["saved upload"] = SavedFile(upload.identity, name, path, upload)


def _on_this_computer() -> SavedFile:
    typed = typed_path(
        "saved.path", tr("Path"), *READ, placeholder="~/add.npuscope", help=tr(_FILE_HELP), resets=_PICKS
    )
    if not typed:
        raise Prompt(tr("Type the path of a saved run in the sidebar."))
    with opened_file(typed) as stream:
        # Saving the file again makes it another run.
        status = os.fstat(stream.fileno())
    return SavedFile(
        (typed, status.st_ino, status.st_mtime_ns, status.st_ctime_ns), Path(typed).name, Path(typed)
    )


def _heading(file: SavedFile) -> Heading:
    identity, heading = st.session_state.get("saved heading", (None, None))
    if identity != file.identity:
        heading = read_heading(file.path, file.name, audience.limits())
        st.session_state["saved heading"] = file.identity, heading
        if identity is not None:
            settings.reset_stale([_KNOBS])
    return heading
