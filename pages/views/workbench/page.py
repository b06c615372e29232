"""The Workbench page."""

import contextlib
import time
from collections.abc import Sequence
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

import streamlit as st

from npuscope.analysis.wording import counted
from npuscope.judging.findings import standing
from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import sources
from npuscope.recipes.launchfile.fitting import Fit
from npuscope.recipes.launchfile.reference import reference_text
from npuscope.recipes.launchfile.schema import LaunchFileError
from npuscope.run import Run
from npuscope.service import starters
from npuscope.service.refusals import Refusal
from npuscope.support.errors import Error, SourceError
from pages.sidebar.bench import shelf, state
from pages.sidebar.bench.controls import attempt
from pages.state import audience, settings
from pages.state.addresses import go_to
from pages.views.workbench import arguments, files, outputs
from pages.widgets.current import current_run
from pages.widgets.editor import Mark, editor, set_marks
from pages.widgets.problems import show_problem
from pages.widgets.run_figures import run_figures
from pages.widgets.text import figure_row, headline, plain, section

_STYLE = Path(__file__).with_name("style.css")
_FIGURES = ("Predicted time", "Blocks", "Instructions", "Bandwidth", "Mask use", "UB reserved", "Output")
_HEIGHT = 520
_MOST_PROBLEMS = 8
_MOST_PRINTED = 50_000
_EARLIER = "earlier edits"
_OWN_LAUNCH = "Change them there, or give the kernel tensors in the launch file."
_ICONS = {
    "error": ":red[:material/error:]",
    "warning": ":orange[:material/warning:]",
    "note": ":blue[:material/info:]",
}


class Problem(NamedTuple):
    """`text` is the one that it is in: code, launch, or None where it is in neither."""

    text: str | None
    mark: Mark


def show() -> None:
    _take_over()
    st.html(_STYLE)
    name, fit = _source_name(), attempt(lambda: state.fitted(state.current()))

    # The editor is drawn before the run is waited for, and nothing above it changes size.
    top = st.container(key="bench-top")
    left, right = st.columns([2, 1], gap="small")
    with left:
        shown = _editor(name, fit)
        below = st.container(gap="xsmall")
    with right:
        _arguments(name, fit)
    with below:
        run, error = _run()
        problems = _problems(run, error, name)
        _list(problems, name)
        _offers(error, fit, name)
        if run and run.trace.printed:
            st.code(run.trace.printed[:_MOST_PRINTED], language=None, height=140)
        set_marks([each.mark for each in problems if each.text == shown], st.session_state.get("go-to"))
    with top:
        headline(_answer(run, problems, name))
        figure_row(*run_figures(run, *_FIGURES))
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
    titles = {"code": plain(_short(name)), "launch": "launch.toml"}
    titles |= {} if draft.reference is None else {"reference": "reference.py"}
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="bench-bar"):
        shown = settings.switch("edit", "File", titles, "code")
        st.space("stretch")
        _start_menu()
        files.open_menu()
        files.save_menu(draft, _short(name), fit)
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
            "Back to your earlier edits" if age == 1 else plain(f"Older edits ({age}): {bench.title:.60}")
        )
    titles |= starters.titles()

    def start() -> None:
        chosen = st.session_state["starter"]
        state.begin(shelved.get(chosen, chosen))

    st.menu_button(
        "Start from",
        list(titles),
        key="starter",
        on_click=start,
        format_func=titles.__getitem__,
        icon=":material/note_add:",
    )


def _arguments(name: str, fit: Fit | None) -> None:
    with st.container(key="bench-title", vertical_alignment="center"):
        section("Arguments", "From the kernel's signature. Each edits the launch file, and takes arithmetic.")
    with st.container(height=_HEIGHT + 2, key="bench-arguments", gap="xsmall"):
        # While the kernel has a mistake, the controls are those of its last signature.
        earlier = st.session_state["fit"] = fit or st.session_state.get("fit")
        if earlier and earlier.launch.runs_main:
            st.caption(plain(f"The main of {_short(name)} makes the tensors and the launch. {_OWN_LAUNCH}"))
            return
        fit = fit or attempt(lambda: state.fitted(state.current(), earlier))
        if fit is None:
            st.caption(plain(f"The controls appear when {_short(name)} and the launch file can be read."))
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


def _problems(run: Run | None, error: Error | None, name: str) -> list[Problem]:
    def located(file: str, line: int, severity: str, message: str) -> Problem:
        if _short(file) == _short(name):
            return Problem("code", Mark(line, severity, message))
        return Problem(None, Mark(0, severity, f"{file}, line {line}: {message}"))

    if run is not None:
        return [
            located(x["file"], x["line"], x["severity"], _message(x)) for x in run.findings.to_dict("records")
        ]
    if isinstance(error, SourceError):
        return [located(error.file, error.line, "error", error.message)]
    if isinstance(error, LaunchFileError):
        return [Problem("launch" if error.line else None, Mark(error.line or 0, "error", error.message))]
    return [] if isinstance(error, Refusal) else [Problem(None, Mark(0, "error", str(error)))]


def _message(finding: dict[Any, Any]) -> str:
    waived = standing(finding) == "waived"
    return f"Waived ({finding['waived']}): {finding['message']}" if waived else finding["message"]


def _list(problems: Sequence[Problem], name: str) -> None:
    def jump(problem: Problem) -> None:
        st.session_state["go-to"] = problem.mark.line, time.time_ns() // 1_000_000
        settings.update(edit=None if problem.text == "code" else problem.text)

    for number, problem in enumerate(problems[:_MOST_PROBLEMS]):
        with st.container(horizontal=True, gap="xsmall", wrap=False, key=f"problem-{number}"):
            st.markdown(_ICONS[problem.mark.severity], width="content")
            if problem.text:
                place = plain(
                    f"{_short(name) if problem.text == 'code' else 'launch.toml'}:{problem.mark.line}"
                )
                st.button(place, key=f"go-to-{number}", type="tertiary", on_click=jump, args=(problem,))
            st.markdown(plain(problem.mark.message))
    if len(problems) > _MOST_PROBLEMS:
        st.caption(f"And {len(problems) - _MOST_PROBLEMS} more, marked in the editor.")


def _offers(error: Error | None, fit: Fit | None, name: str) -> None:
    """What the user may want to allow, or to have done."""
    bench = state.current()
    if isinstance(error, Refusal):
        show_problem(error)
    if sources.is_cpp(name) and audience.is_local() and not bench.access.compiles:
        st.button("Compile and run it", type="primary", on_click=state.allow_compiling)
    _link_note(name)
    if fit and fit.note:
        with st.container(horizontal=True, gap="xsmall", wrap=False, key="problem-fit"):
            st.markdown(_ICONS["note"], width="content")
            st.markdown(plain(fit.note))
            st.button("Update the launch file", type="tertiary", on_click=state.edit, args=({}, fit))
    if (
        fit
        and "reference" in fit.launch.document.data
        and reference_text(fit.launch.scope()) not in fit.launch.access.trusted
    ):
        how = (
            "Open the launch file from this computer to run it."
            if audience.is_local()
            else "Use npuscope app for that."
        )
        st.caption(f"The reference is Python from outside, so it is not run. {how}")


def _link_note(name: str) -> None:
    if state.is_in_link():
        return
    with st.container(horizontal=True, gap="xsmall", wrap=False, key="problem-link"):
        st.markdown(_ICONS["note"], width="content")
        if state.current().secret:
            st.markdown(
                plain(f"You uploaded {_short(name)}, so the link leaves it out and a reload drops it.")
            )
            st.button("Put it in the link", key="publish", type="tertiary", on_click=state.publish)
        else:
            st.markdown(
                "This kernel is too long for a link, which works only while this server remembers it. "
                "To keep it or pass it on, use **Save**."
            )


def _answer(run: Run | None, problems: Sequence[Problem], name: str) -> str:
    errors = [each for each in problems if each.mark.severity == "error"]
    place = ""
    if errors and errors[0].text:
        file = _short(name) if errors[0].text == "code" else "the launch file"
        place = f" line {errors[0].mark.line} of {file}"
    if run is None:
        return f"Not run: see{place or ' the message under the editor'}"
    if not run.finished:
        return f"The kernel stopped{' at' if place else ''}{place}"
    if errors:
        return f"{counted(len(errors), 'error')} that would show on a device{':' if place else ''}{place}"
    if run.wrong_outputs:
        return "The output differs from the reference"
    return str(run.verdict) if run.correctness.passed else run.correctness.summary


def _short(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).name or "kernel.py"
