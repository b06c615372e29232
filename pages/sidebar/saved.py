"""The sidebar while a saved run is shown. The file is opened by the run's job, so no session holds it."""

import os
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.explain.what_if import on_chip
from npuscope.output.saved.files import Heading, opened_file, read_heading
from npuscope.recipes.saved import read_run
from npuscope.run import Run
from npuscope.search.axes import CHIP
from npuscope.service.workload import Progress, Workload
from npuscope.timing.chip import chip as find_chip
from npuscope.timing.timeline import L2_STATES
from pages.state import audience, settings
from pages.widgets import changes
from pages.widgets.problems import Prompt, Refusal
from pages.widgets.terms import TERMS
from pages.widgets.text import plain
from pages.widgets.uploads import Upload, uploader

_PICKS = ("core", "line", "at_tile", "window", "l2", *changes.FIGURE_SETTINGS)
_KNOBS = "saved knobs"
_WORKING_ROOM = 2
"""Memory for each unpacked byte: the arrays, and the first tables made of them."""


@dataclass(frozen=True)
class _File:
    """`identity` stands for its bytes. An upload's is known to its session alone."""

    identity: Hashable
    name: str
    path: Path
    upload: Upload | None = None
    """Held so that the file stays on disk."""


def saved_workload() -> Workload:
    """Draw the controls, and return what they ask for."""
    file, limits = _file(), audience.limits()
    heading = _heading(file)
    st.caption(plain(f"{file.name}: {heading.name:.80} on the {heading.chip.title:.80}."))
    l2 = settings.choice("l2", "L2", L2_STATES, heading.l2, help=TERMS["L2"])
    knobs = _changed_knobs()
    chip = changes.with_figures(find_chip(knobs.get(CHIP, heading.chip)))

    def execute(progress: Progress) -> Run:
        with opened_file(file.path) as stream:
            run = read_run(stream, file.name, limits)
        if knobs and run.recipe:
            own = {name: value for name, value in knobs.items() if name != CHIP}
            return run.recipe.changed(own, chip=chip, l2=l2).run(limits=limits, progress=progress)
        return run if as_saved else on_chip(replace(run, l2=l2), chip, limits)

    def set_knobs(changed: Mapping[str, Any]) -> None:
        if heading.is_built_in:
            st.session_state[_KNOBS] = {**st.session_state.get(_KNOBS, {}), **changed}
        else:
            st.toast("A saved run is not executed again. Open its kernel to change a knob.")

    # The run as it was saved has its own times and advice, so it is never made by retiming another.
    as_saved = (chip, l2) == (heading.chip, heading.l2)
    return Workload(
        ("saved", file.identity, as_saved, repr(knobs), limits),
        chip,
        l2,
        execute,
        set_knobs,
        peak_bytes=_WORKING_ROOM * heading.unpacked_bytes,
        left_out=(file.name,),
        set_chip=lambda name: set_knobs({CHIP: name}),
    )


def _file() -> _File:
    ways = {"upload": "Upload"} | ({"path": "Path"} if audience.is_local() else {})
    if len(ways) == 1:
        settings.read("saved", ways.__getitem__, "")
        settings.ignore("saved.path", "this site reads no paths")
        return _uploaded()
    options = {"format_func": ways.get, "required": True, "width": "stretch", "resets": _PICKS}
    way = settings.choice("saved", "From", ways, "upload", st.segmented_control, **options)
    return _uploaded() if way == "upload" else _on_this_computer()


def _uploaded() -> _File:
    uploader("A .npuscope file", "saved-run", _keep, help="Made by Share, Run.save or npuscope run --save.")
    if (file := st.session_state.get("saved upload")) is None:
        linked = "This link's data was an upload, which no link can carry. " * settings.is_linked("op")
        raise Prompt(f"{linked}Upload a saved run in the sidebar.")
    return file


def _keep(upload: Upload) -> None:
    ((name, path),) = upload.files.items()
    # A file that is refused leaves the one in use.
    read_heading(path, name, audience.limits())
    if "saved upload" in st.session_state:
        settings.update(**dict.fromkeys(_PICKS))
    st.session_state["saved upload"] = _File(upload.identity, name, path, upload)


def _on_this_computer() -> _File:
    about = "Made by Share, Run.save or npuscope run --save."
    typed = settings.text("saved.path", "Path", placeholder="~/add.npuscope", help=about, resets=_PICKS)
    if not (typed := typed.strip().strip("\"'")):
        raise Prompt("Type the path of a saved run in the sidebar.")
    if settings.is_linked("saved.path"):
        raise Refusal(f"This link asks to read {typed}.", "Read it", {"saved.path": typed})
    with opened_file(typed) as stream:
        # Saving the file again makes it another run.
        status = os.fstat(stream.fileno())
    return _File(
        (typed, status.st_ino, status.st_mtime_ns, status.st_ctime_ns), Path(typed).name, Path(typed)
    )


def _heading(file: _File) -> Heading:
    identity, heading = st.session_state.get("saved heading", (None, None))
    if identity != file.identity:
        heading = read_heading(file.path, file.name, audience.limits())
        st.session_state["saved heading"], st.session_state[_KNOBS] = (file.identity, heading), {}
    return heading


def _changed_knobs() -> dict[str, Any]:
    """Those and the chip that advice or a sweep has applied. Only a built-in operator's run can follow."""
    if knobs := st.session_state.get(_KNOBS, {}):
        given = ", ".join(f"{name} = {'its default' if x is None else x}" for name, x in knobs.items())
        st.caption(plain(f"Run again with {given}."))
        st.button(
            "Back to the saved run", icon=":material/undo:", on_click=st.session_state.pop, args=[_KNOBS]
        )
    return knobs
