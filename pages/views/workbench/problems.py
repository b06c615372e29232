"""What is wrong with the kernel on the workbench: listed under the editor, and in the page's answer."""

import time
from collections.abc import Sequence
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import streamlit as st

from npuscope.judging.findings import standing
from npuscope.recipes.launchfile import sources
from npuscope.recipes.launchfile.fitting import Fit
from npuscope.recipes.launchfile.reference import reference_text
from npuscope.recipes.launchfile.schema import LaunchFileError
from npuscope.run import Run
from npuscope.service.refusals import Refusal
from npuscope.support.errors import Error, SourceError
from npuscope.support.translation import tr, trn
from pages.sidebar.bench import state
from pages.state import audience, settings
from pages.widgets.editor import Mark
from pages.widgets.problems import show_problem
from pages.widgets.text import plain

_MOST_PROBLEMS = 8
_ICONS = {
    "error": ":red[:material/error:]",
    "warning": ":orange[:material/warning:]",
    "note": ":blue[:material/info:]",
}


class Problem(NamedTuple):
    """`text` is the one that it is in: code, launch, or None where it is in neither."""

    text: str | None
    mark: Mark


def found(run: Run | None, error: Error | None, name: str) -> list[Problem]:
    def located(file: str, line: int, severity: str, message: str) -> Problem:
        if short_name(file) == short_name(name):
            return Problem("code", Mark(line, severity, message))
        return Problem(
            None,
            Mark(0, severity, tr("{file}, line {line}: {message}", file=file, line=line, message=message)),
        )

    if run is not None:
        findings, notes = (table.to_dict("records") for table in (run.findings, run.portability))
        return [
            *(located(x["file"], x["line"], x["severity"], _message(x)) for x in findings),
            *(located(x["file"], x["line"], "note", x["message"]) for x in notes),
        ]
    if isinstance(error, SourceError):
        return [located(error.file, error.line, "error", error.message)]
    if isinstance(error, LaunchFileError):
        return [Problem("launch" if error.line else None, Mark(error.line or 0, "error", error.message))]
    return [] if isinstance(error, Refusal) else [Problem(None, Mark(0, "error", str(error)))]


def _message(finding: dict[Any, Any]) -> str:
    waived = standing(finding) == "waived"
    return (
        tr("Waived ({reason}): {message}", reason=finding["waived"], message=finding["message"])
        if waived
        else finding["message"]
    )


def jump(text: str, line: int, takes_focus: bool = True) -> None:
    """Open a text in the editor, at a line."""
    st.session_state["go-to"] = line, time.time_ns() // 1_000_000, takes_focus
    settings.update(edit=None if text == "code" else text)


def show(problems: Sequence[Problem], name: str) -> None:
    for number, problem in enumerate(problems[:_MOST_PROBLEMS]):
        with st.container(horizontal=True, gap="xsmall", wrap=False, key=f"problem-{number}"):
            st.markdown(_ICONS[problem.mark.severity], width="content")
            if problem.text:
                place = plain(
                    f"{short_name(name) if problem.text == 'code' else 'launch.toml'}:{problem.mark.line}"
                )
                st.button(
                    place,
                    key=f"go-to-{number}",
                    type="tertiary",
                    on_click=jump,
                    args=(problem.text, problem.mark.line),
                )
            st.markdown(plain(problem.mark.message))
    if len(problems) > _MOST_PROBLEMS:
        st.caption(tr("And {count} more, marked in the editor.", count=len(problems) - _MOST_PROBLEMS))


def offers(error: Error | None, fit: Fit | None, name: str) -> None:
    """What the user may want to allow, or to have done."""
    bench = state.current()
    if isinstance(error, Refusal):
        show_problem(error)
    if sources.is_cpp(name) and audience.is_local() and not bench.access.compiles:
        st.button(tr("Compile and run it"), type="primary", on_click=state.allow_compiling)
    _link_note(name)
    if fit and fit.note:
        with st.container(horizontal=True, gap="xsmall", wrap=False, key="problem-fit"):
            st.markdown(_ICONS["note"], width="content")
            st.markdown(plain(fit.note))
            st.button(tr("Update the launch file"), type="tertiary", on_click=state.edit, args=({}, fit))
    if (
        fit
        and "reference" in fit.launch.document.data
        and reference_text(fit.launch.scope()) not in fit.launch.access.trusted
    ):
        st.caption(
            tr(
                "The reference is Python from outside, so it is not run. Open the launch file from this "
                "computer to run it."
            )
            if audience.is_local()
            else tr("The reference is Python from outside, so it is not run. Use npuscope app for that.")
        )


def _link_note(name: str) -> None:
    if state.is_in_link():
        return
    with st.container(horizontal=True, gap="xsmall", wrap=False, key="problem-link"):
        st.markdown(_ICONS["note"], width="content")
        if state.current().secret:
            st.markdown(
                plain(
                    tr(
                        "You uploaded {file}, so the link leaves it out and a reload drops it.",
                        file=short_name(name),
                    )
                )
            )
            st.button(tr("Put it in the link"), key="publish", type="tertiary", on_click=state.publish)
        else:
            st.markdown(
                tr(
                    "This kernel is too long for a link, which works only while this server remembers it. "
                    "To keep it or pass it on, use **Save**."
                )
            )


def answer(run: Run | None, problems: Sequence[Problem], name: str) -> str:
    errors = [each for each in problems if each.mark.severity == "error"]
    place = ""
    if errors and errors[0].text:
        line = errors[0].mark.line
        place = (
            tr("line {line} of {file}", line=line, file=short_name(name))
            if errors[0].text == "code"
            else tr("line {line} of the launch file", line=line)
        )
    if run is None:
        return (
            tr("Not run: see {place}", place=place)
            if place
            else tr("Not run: see the message under the editor")
        )
    if not run.finished:
        return tr("The kernel stopped at {place}", place=place) if place else tr("The kernel stopped")
    if errors:
        count = trn(
            "{count:,} error that would show on a device",
            "{count:,} errors that would show on a device",
            len(errors),
        )
        return tr("{errors}: {place}", errors=count, place=place) if place else count
    if run.wrong_outputs:
        return tr("The output differs from the reference")
    return str(run.verdict) if run.correctness.passed else run.correctness.summary


def short_name(file: str) -> str:
    return PurePosixPath(file.replace("\\", "/")).name or "kernel.py"
