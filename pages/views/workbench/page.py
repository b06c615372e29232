"""The Workbench page."""

import contextlib
from functools import partial
from pathlib import Path

import streamlit as st

from npuscope.analysis.wording import sentences
from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import sources
from npuscope.recipes.launchfile.fitting import Fit
from npuscope.run import Run
from npuscope.service import starters
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.sidebar.bench import shelf, state
from pages.sidebar.bench.controls import attempt
from pages.state import settings
from pages.state.addresses import go_to
from pages.views.workbench import arguments, files, outputs, problems, timeline
from pages.views.workbench.problems import short_name
from pages.widgets.current import current_run
from pages.widgets.editor import Follow, editor, set_marks
from pages.widgets.run_figures import run_figures
from pages.widgets.text import figure_row, headline, plain, section

_STYLE = Path(__file__).with_name("style.css")
_FIGURES = ("Predicted time", "Blocks", "Instructions", "Bandwidth", "Mask use", "UB reserved", "Output")
_HEIGHT = 580
_MOST_PRINTED = 50_000
_EARLIER = "earlier edits"


def show() -> None:
    _take_over()
    st.html(_STYLE)
    name, fit = _source_name(), attempt(lambda: state.fitted(state.current()))

    # The editor is drawn before the run is waited for, and nothing above it changes size.
    top = st.container(key="bench-top")
    with st.container(key="bench-panes"):
        left, right = st.columns([6, 5], gap="small")
    with left:
        shown = _editor(name, fit)
        below = st.container(gap="xsmall")
    with right:
        beside = st.container(key="bench-timeline", gap="xsmall")
        _arguments(name, fit)
    with below:
        run, error = _run()
        found = problems.found(run, error, name)
        problems.show(found, name)
        problems.offers(error, fit, name)
        if run and run.trace.printed:
            st.code(run.trace.printed[:_MOST_PRINTED], language=None, height=140)
        follow = Follow(
            short_name(name), None if shown == "code" else partial(problems.jump, "code", takes_focus=False)
        )
        set_marks([each.mark for each in found if each.text == shown], st.session_state.get("go-to"), follow)
    with top:
        headline(problems.answer(run, found, name))
        figure_row(*run_figures(run, *_FIGURES))
    with beside:
        timeline.show(run)
    if run and fit:
        outputs.show(run, fit)


def _take_over() -> None:
    """Here the sidebar is always the workbench's. An operator that was picked is the kernel to start from."""
    operator = settings.read("op", str, "")
    if operator == "workbench":
        return
    picked_here = settings.is_fresh("op") and not settings.is_linked("op")
    if picked_here and operator and operator not in OPERATORS:
        # A folder or a saved run has no text to edit. The pick is settled first, to be acted on once.
        settings.finish()
        go_to("timeline")
    if picked_here or (operator in OPERATORS and not state.has_draft()):
        state.begin(operator or next(iter(OPERATORS)))
    settings.update(op="workbench")
    st.rerun()


def _source_name() -> str:
    """The launch file's name for the kernel, or the last that it had while it was valid."""
    bench = state.current()
    with contextlib.suppress(Error):
        st.session_state["source-name"] = sources.source_name(bench.draft.recipe(bench.access).scope())
    return st.session_state.get("source-name", "kernel.py")


def _editor(name: str, fit: Fit | None) -> str:
    draft = state.current().draft
    titles = {"code": plain(short_name(name)), "launch": "launch.toml"}
    titles |= {} if draft.reference is None else {"reference": "reference.py"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="bench-bar"):
        shown = settings.switch("edit", tr("File"), titles, "code")
        st.space("stretch")
        _start_menu()
        files.open_menu()
        files.save_menu(draft, short_name(name), fit)
    language = (
        "toml" if shown == "launch" else "c_cpp" if shown == "code" and sources.is_cpp(name) else "python"
    )
    editor(shown, getattr(draft, shown), language, _HEIGHT, readonly=shown not in state.EDITABLE)
    return shown


def _start_menu() -> None:
    earlier = [each for each in shelf.benches() if each.draft != state.current().draft]
    shelved, titles = {}, {}
    for age, bench in enumerate(earlier, 1):
        name = _EARLIER if age == 1 else f"{_EARLIER} {age}"
        shelved[name] = bench
        titles[name] = (
            tr("Back to your earlier edits")
            if age == 1
            else plain(
                tr("Older edits ({age}): {title:.60}", age=age, title=bench.title or tr("a link's kernel"))
            )
        )
    titles |= starters.titles()

    def start() -> None:
        chosen = st.session_state["starter"]
        state.begin(shelved.get(chosen, chosen))

    st.menu_button(
        tr("Start from"),
        list(titles),
        key="starter",
        on_click=start,
        format_func=titles.__getitem__,
        icon=":material/note_add:",
    )


def _arguments(name: str, fit: Fit | None) -> None:
    with st.container(key="bench-arguments", gap="xsmall"):
        about = sentences(
            tr("From the kernel's signature. Each edits the launch file, and takes arithmetic."),
            tr("Outputs are shown and checked. With none ticked, they are all that the kernel writes."),
        )
        section(tr("Arguments"), about)
        # While the kernel has a mistake, the controls are those of its last signature.
        earlier = st.session_state["fit"] = fit or st.session_state.get("fit")
        if earlier and earlier.launch.runs_main:
            st.caption(
                plain(
                    tr(
                        "The main of {file} makes the tensors and the launch. Change them there, or give the "
                        "kernel tensors in the launch file.",
                        file=short_name(name),
                    )
                )
            )
            return
        fit = fit or attempt(lambda: state.fitted(state.current(), earlier))
        if fit is None:
            st.caption(
                plain(
                    tr(
                        "The controls appear when {file} and the launch file can be read.",
                        file=short_name(name),
                    )
                )
            )
        else:
            arguments.show(fit)


def _run() -> tuple[Run | None, Error | None]:
    """Only the progress is shown: a fault is listed with the other problems."""
    progress = st.empty()
    try:
        with progress.container():
            return current_run(), None
    except Error as error:
        return None, error
    finally:
        progress.empty()
