"""The Checks page."""

from pathlib import Path

import streamlit as st

from npuscope.analysis.places import line_title
from npuscope.analysis.wording import counted
from npuscope.checks import account
from npuscope.judging.correctness import count_of
from npuscope.judging.findings import standing
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.state import choice
from pages.views.checks import outputs
from pages.views.checks.findings import findings
from pages.widgets.current import current_run
from pages.widgets.text import Figure, figure_row, headline, plain, section

_STYLE = Path(__file__).with_name("style.css")
_VALUE = '[data-testid="stMetricValue"]'
_COLOURS = {"error": "#E5484D", "warning": "#D08700", "note": "inherit", "waived": "inherit", None: "#0FA97F"}
_MOST_NOTES = 50
_SCOPE = marked("Checked to the byte: {instructions} on {cores}, with auto-sync off.")
_SCOPE_WITH_AUTO_SYNC = marked("Checked to the byte: {instructions} on {cores}, with auto-sync on.")
_SCOPE_OF_THE_CUBE = marked("Checked to the byte: {instructions} on {cores}. The Cube core has no auto-sync.")
_CHECKING = marked("Checking. The very first check compiles the checker, which takes a few seconds.")


def show() -> None:
    run = current_run(shows_fault=False)
    st.html(_STYLE)
    choice.forget_picks("checked", ("finding", "element"))
    with st.spinner(tr(_CHECKING)):
        verdict, wrong = run.correctness.summary, run.finished and bool(run.wrong_outputs)
    headline(verdict)
    _figures(run)
    if len(run.findings):
        findings(run)
    if len(run.portability):
        _portability(run)
    if wrong:
        outputs.mismatches(run)
    if run.finished:
        outputs.chain(run, wrong)


def _portability(run: Run) -> None:
    section(
        tr("On a chip"), tr("npuscope runs these lines, but Huawei's compiler for Python kernels does not.")
    )
    with st.container(gap="xxsmall"):
        for note in run.portability.head(_MOST_NOTES).to_dict("records"):
            line = plain(line_title(run.trace.sources, note["file"], note["line"]))
            st.markdown(f":blue[:material/info:] **{line}** · {plain(note['message'])}")


def _figures(run: Run) -> None:
    # A kernel that stops early has not shown that it passes anything.
    finished, found = run.finished, run.findings.to_dict("records")
    figures, rules, passed = [], [], "✓" if finished else "–"
    for kind, (title, meaning) in account.KINDS.items():
        standings = [standing(each) for each in found if each["kind"] == kind]
        worst = next((name for name in _COLOURS if name in standings), None)
        count = standings.count(worst) if worst else 0
        shown = (
            tr("{count:,} waived", count=count)
            if worst == "waived"
            else count_of(worst, count)
            if worst
            else passed
        )
        figures.append(Figure(tr(title), shown, tr(meaning)))
        value = f'.st-key-checks [data-testid="stElementContainer"]:nth-child({len(figures)}) {_VALUE}'
        rules.append(f"{value} {{ color: {_COLOURS[worst if worst or finished else 'note']}; }}")
    st.html(f"<style>{' '.join(rules)}</style>")
    with st.container(key="checks", gap="xsmall"):
        figure_row(*figures)
        trace = run.trace
        scope = _SCOPE_WITH_AUTO_SYNC if trace.auto_sync else _SCOPE
        st.caption(
            tr(
                scope if trace.mix.vectors else _SCOPE_OF_THE_CUBE,
                instructions=counted(len(trace), "instruction"),
                cores=counted(trace.cores, "core"),
            )
        )
