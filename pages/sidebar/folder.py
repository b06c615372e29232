"""The sidebar while an operator folder is what runs. Only the local app offers it: this is native code."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.launch.references import Expectation, Script
from npuscope.recipe import Knob
from npuscope.recipes.folder import OperatorFolder, open_folder
from npuscope.recipes.folder.knobs import DEFAULT_SHAPE, attribute_knob_name
from npuscope.run import Run
from npuscope.service.workload import Workload
from npuscope.support.files.stamps import stamp
from npuscope.support.resources import app_root
from npuscope.timing.chip import Chip
from pages.state import audience, settings
from pages.widgets import stamps
from pages.widgets.problems import Refusal
from pages.widgets.text import plain

_AUTOMATIC = "auto"


def folder_workload(
    chip_controls: Callable[[str], tuple[Chip, str]], draw: Callable[[Knob], Any]
) -> Workload:
    """Draw the controls, and return what they ask for. `draw` makes a knob's control."""
    with st.spinner("Compiling the host code…"):
        folder = open_folder(_path())
    st.caption(plain(f"{folder.name}, launched by its own tiling."))
    top = st.container()
    chip, l2 = chip_controls(folder.chip.name)
    folder = folder.changed(chip=chip, l2=l2)
    knobs = {knob.name: replace(knob, title=plain(knob.title)) for knob in folder.knobs()}
    values = {name: draw(knobs[name]) for name in ("cores", "ub_budget", "auto_sync")}
    with top:
        values |= _tensor_controls(knobs, "", "x".join(map(str, DEFAULT_SHAPE)))
        for attribute in folder.definition.attributes:
            knob = knobs[attribute_knob_name(attribute.name)]
            # In the URL, an attribute must not take the name of one of the app's own settings.
            shown = replace(knob, name=f"attr.{attribute.name}", help=plain(knob.help))
            values[knob.name] = _typed_number(shown) if knob.kind == "float" else draw(shown)
        with st.expander("Each tensor"):
            chosen = settings.choice("format", "Format", [_AUTOMATIC, *knobs["format"].choices], _AUTOMATIC)
            values["format"] = None if chosen == _AUTOMATIC else chosen
            for name, port in folder.definition.ports.items():
                is_left_out = port.is_optional and not port.is_output
                values |= _tensor_controls(knobs, f"{name}.", "left out" if is_left_out else _AUTOMATIC)
        expectation = _expectation()
    folder, limits = replace(folder.changed(values), expectation=expectation), audience.limits()
    names = {attribute_knob_name(each.name): f"attr.{each.name}" for each in folder.definition.attributes}
    names.setdefault("size", "shape")
    return Workload(
        (_saved_files(folder), folder.operator, repr((values, expectation)), chip.l2_bytes, limits),
        chip,
        l2,
        lambda progress: _compared(folder.run(limits=limits, progress=progress)),
        lambda changed: settings.update(**{names.get(name, name): x for name, x in changed.items()}),
    )


def _path() -> str:
    own = [name for name in st.query_params if "." in name]
    about = "A folder with op_host/ and op_kernel/. Its C++ is compiled, and runs with your rights."
    resets = [*own, "shape", "dtype", "chip", "cores", "ub_budget", "auto_sync", "format", "core", "line"]
    resets += ["reference", "rtol", "atol"]
    path = settings.text("folder", "Folder", placeholder="~/ops-math/math/…", help=about, resets=resets)
    if not (path := path.strip().strip("\"'")):
        example = app_root() / "examples" / "scale_rows"
        reason = "Type the path of a folder with op_host/ and op_kernel/ in the sidebar."
        raise Refusal(reason, "Open the example", {"folder": example})
    if settings.is_linked("folder"):
        reason = f"This link asks to compile and run the C++ in {path}."
        raise Refusal(reason, "Run it", {"folder": path})
    return path


def _expectation() -> Expectation:
    about = "A Python file whose function reference gives the right outputs. It runs with your rights."
    path = settings.text("reference", "Reference", placeholder="none", help=about).strip().strip("\"'")
    if not path:
        return Expectation()
    if settings.is_linked("reference"):
        raise Refusal(f"This link asks to run the Python in {path}.", "Run it", {"reference": path})
    tolerance = {}
    for box, key in zip(st.columns(2, gap="xsmall"), ("rtol", "atol"), strict=True):
        knob = Knob(key, key, "float", None, "", low=0)
        with box:
            tolerance[key] = knob.parse(settings.text(key, key, check=knob.parse, placeholder=_AUTOMATIC))
    return Expectation.of(path, {key: value for key, value in tolerance.items() if value is not None})


def _compared(run: Run) -> Run:
    """A reference that fails says so now, and not in the middle of a page."""
    run.expected  # noqa: B018
    return run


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
        knob = knobs[f"{prefix}dtype"]
        dtype = settings.choice(knob.name, "Dtype", [_AUTOMATIC, *knob.choices], _AUTOMATIC)
    values[knob.name] = None if dtype == _AUTOMATIC else dtype
    return values | text("values", "random") | text("count", _AUTOMATIC)


def _saved_files(folder: OperatorFolder) -> stamps.Stamps:
    """Saving any of them makes another workload."""
    files = frozenset(map(stamp, folder.files.read_by_a_run()))
    if not isinstance(script := folder.expectation.source(), Script):
        return files
    return files | {stamp(script.file)} | stamps.of_code(script.code, [Path.cwd(), Path(script.file).parent])
