"""The sidebar while an operator folder is what runs. Only the local app offers it: it compiles C++."""

import os
from dataclasses import replace
from typing import Any

import streamlit as st

from npuscope.frontends.cpp.cann.checkouts import VARIABLE
from npuscope.launch.references import Expectation
from npuscope.recipe import Knob
from npuscope.recipes.folder import open_folder
from npuscope.recipes.folder.knobs import DEFAULT_SHAPE, attribute_knob_name
from npuscope.service import stamps
from npuscope.service.refusals import Refusal
from npuscope.service.request import Request
from npuscope.support.resources import app_root
from npuscope.support.translation import marked, tr
from pages.sidebar.chips import chip_controls
from pages.sidebar.knobs import knob_control
from pages.sidebar.paths import typed_path
from pages.state import audience, settings
from pages.state.choice import Choice
from pages.widgets.text import plain

_AUTOMATIC = marked("auto")
_COMPILE = marked("This link asks to compile and run the C++ in {path}."), marked("Run it")
_RUN = marked("This link asks to run the Python in {path}."), marked("Run it")


def controls() -> Choice:
    path, cann = _path(), _cann()
    with st.spinner(tr("Compiling the host code…")):
        folder = open_folder(path, cann=cann)
    st.caption(plain(tr("{folder}, launched by its own tiling.", folder=folder.name)))
    origin, top = st.empty(), st.container()
    chip, l2, startup = chip_controls(folder.chip.name)
    folder = folder.changed(chip=chip, l2=l2, startup=startup)
    knobs = {knob.name: replace(knob, title=plain(knob.title)) for knob in folder.knobs()}
    values = {name: knob_control(knobs[name]) for name in ("cores", "ub_budget", "auto_sync")}
    has_cases = folder.has_cases
    with top:
        values |= _tensor_controls(
            knobs, "", tr(_AUTOMATIC) if has_cases else "x".join(map(str, DEFAULT_SHAPE))
        )
        for attribute in folder.definition.attributes:
            knob = knobs[attribute_knob_name(attribute.name)]
            # In the URL, an attribute must not take the name of one of the app's own settings.
            shown = replace(knob, name=f"attr.{attribute.name}", help=plain(knob.help))
            if has_cases:
                values[knob.name] = _typed(shown, tr(_AUTOMATIC))
            else:
                values[knob.name] = _typed_number(shown) if knob.kind == "float" else knob_control(shown)
        with st.expander(tr("Each tensor"), key="each-tensor"):
            values |= {"case": _typed(knobs["case"], tr(_AUTOMATIC))} if has_cases else {}
            values["format"] = _choice_or_automatic(knobs["format"], tr("Format"))
            for name, port in folder.definition.ports.items():
                is_left_out = port.is_optional and not port.is_output and not has_cases
                values |= _tensor_controls(
                    knobs, f"{name}.", tr("left out") if is_left_out else tr(_AUTOMATIC)
                )
        expectation = _expectation()
    folder, limits = replace(folder.changed(values), expectation=expectation), audience.limits()
    if has_cases and (settled := folder.settled(limits)).case:
        origin.caption(plain(tr("From {case}: {node}", case=settled.source, node=settled.node)))
    names = {attribute_knob_name(each.name): f"attr.{each.name}" for each in folder.definition.attributes}
    names.setdefault("size", "shape")
    key = (
        stamps.of_folder(folder),
        folder.operator,
        repr((values, expectation, folder.files.cann)),
        chip.l2_bytes,
    )
    return Choice(
        # A reference that fails says so now, and not in the middle of a page.
        Request(folder, limits, key, check=lambda run: run.expected),
        set_knobs=lambda changed: settings.update(
            **{names.get(name, name): x for name, x in changed.items()}
        ),
    )


def _path() -> str:
    own = [name for name in st.query_params if "." in name]
    about = tr("A folder with op_host/ and op_kernel/. Its C++ is compiled, and runs with your rights.")
    resets = [*own, "shape", "dtype", "chip", "cores", "ub_budget", "auto_sync", "format", "core", "line"]
    resets += ["case", "reference", "rtol", "atol"]
    options: dict[str, Any] = {"placeholder": "~/ops-math/math/…", "help": about, "resets": resets}
    if not (path := typed_path("folder", tr("Folder"), *_COMPILE, **options)):
        example = app_root() / "examples" / "scale_rows"
        reason = tr("Type the path of a folder with op_host/ and op_kernel/ in the sidebar.")
        raise Refusal(reason, tr("Open the example"), {"folder": example})
    return path


def _cann() -> list[str] | None:
    about = tr(
        "A folder that holds checkouts of Huawei's asc-devkit and opbase, for the high-level library and "
        "atvoss. Their C++ is compiled, and runs with your rights."
    )
    usual = os.environ.get(VARIABLE) or tr("none")
    path = typed_path("cann", tr("Huawei's libraries"), *_COMPILE, placeholder=usual, help=about)
    return path.split(os.pathsep) if path else None


def _expectation() -> Expectation:
    about = tr("A Python file whose function reference gives the right outputs. It runs with your rights.")
    path = typed_path("reference", tr("Reference"), *_RUN, placeholder=tr("none"), help=about)
    if not path:
        return Expectation()
    tolerance = {}
    for box, key in zip(st.columns(2, gap="xsmall"), ("rtol", "atol"), strict=True):
        knob = Knob(key, key, "float", None, "", low=0)
        with box:
            tolerance[key] = knob.parse(settings.text(key, key, check=knob.parse, placeholder=tr(_AUTOMATIC)))
    return Expectation.of(path, {key: value for key, value in tolerance.items() if value is not None})


def _choice_or_automatic(knob: Knob, label: str) -> str | None:
    titles = {_AUTOMATIC: tr(_AUTOMATIC)} | {each: each for each in knob.choices}
    chosen = settings.choice(knob.name, label, titles, _AUTOMATIC)
    return None if chosen == _AUTOMATIC else chosen


def _typed(knob: Knob, placeholder: str) -> str | None:
    """Blank leaves it to the folder's own case."""
    options: dict[str, Any] = {"check": knob.parse, "help": knob.help, "placeholder": placeholder}
    return settings.text(knob.name, knob.title, **options).strip() or None


def _typed_number(knob: Knob) -> str | None:
    """A number box would show an epsilon as 0.00."""
    usual = "" if knob.default is None else str(knob.default)
    return settings.text(knob.name, knob.title, usual, check=knob.parse, help=knob.help).strip() or None


def _tensor_controls(knobs: dict[str, Knob], prefix: str, usual_shape: str) -> dict[str, Any]:
    def text(what: str, placeholder: str) -> dict[str, str | None]:
        if (knob := knobs.get(prefix + what)) is None:
            return {}
        options = {"check": knob.parse, "placeholder": placeholder, "help": plain(knob.help) or None}
        return {knob.name: settings.text(knob.name, knob.title, **options).strip() or None}  # type: ignore[arg-type]

    left, right = st.columns([3, 2], gap="xsmall")
    with left:
        values = text("shape", usual_shape)
    with right:
        values[f"{prefix}dtype"] = _choice_or_automatic(knobs[f"{prefix}dtype"], tr("Dtype"))
    if prefix and (layout := knobs.get(f"{prefix}format")):
        values[layout.name] = _choice_or_automatic(layout, layout.title)
    return values | text("values", tr("random")) | text("count", tr(_AUTOMATIC))
