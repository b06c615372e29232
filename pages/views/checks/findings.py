"""The list of findings, and the picked one with its lines and its spot in time."""

import html
import textwrap
from typing import Any

import streamlit as st

from npuscope.analysis.cores import core_words
from npuscope.analysis.places import lines_words
from npuscope.analysis.wording import counted, shortened
from npuscope.charts.checks import spot, window_around
from npuscope.checks.account import places
from npuscope.judging.findings import standing
from npuscope.run import Run
from npuscope.support.translation import language, marked, tr
from pages.state import selection, settings
from pages.state.addresses import go_to
from pages.widgets.buttons import setting_button
from pages.widgets.chart import chart
from pages.widgets.listing import highlighted
from pages.widgets.text import plain, section

_COLOURS = {"error": "red", "warning": "orange", "note": "blue", "waived": "gray"}
_ICONS = {"error": "cancel", "warning": "warning", "note": "info", "waived": "do_not_disturb_on"}
_STANDINGS = {
    "error": marked("error"),
    "warning": marked("warning"),
    "note": marked("note"),
    "waived": marked("waived"),
}
_KINDS = {
    "race": marked("Race"),
    "out-of-bounds": marked("Out of bounds"),
    "uninitialised": marked("Uninitialised"),
    "truncated": marked("Truncated"),
    "misaligned": marked("Misaligned"),
    "ub-overflow": marked("Memory overflow"),
    "deadlock": marked("Deadlock"),
    "leftover": marked("Leftover"),
    "misuse": marked("Misuse"),
}
_GIST_LETTERS = 76
_MOST_LISTED = 50
_LIST_PIXELS = 560
_ITEMS_IN_VIEW = 7
_LINES_AROUND = 2

Record = dict[Any, Any]


def findings(run: Run) -> None:
    found = run.findings.head(_MOST_LISTED).to_dict("records")
    picked = settings.read("finding", lambda text: range(len(found))[int(text)], 0)
    listing, detail = st.columns((1, 2.9), gap="medium")
    with listing:
        section(tr("Findings"), tr("One for each cause, errors first."))
        with st.container(
            gap="xsmall", height=_LIST_PIXELS if len(found) > _ITEMS_IN_VIEW else "content", border=False
        ):
            for number, each in enumerate(found):
                key = f"finding-{number}{'-picked' * (number == picked)}"
                setting_button(_card(run, each), key, {"finding": number or None}, width="stretch")
        if more := len(run.findings) - len(found):
            st.caption(tr("`npuscope check` lists the other {more:,}.", more=more))
    with detail:
        _detail(run, found[picked])


def _card(run: Run, finding: Record) -> str:
    severity, title = standing(finding), _title(run, finding, "**")
    icon = f":{_COLOURS[severity]}[:material/{_ICONS[severity]}:]"
    return f"{icon} {title}  \n:small[:gray[{plain(_gist(finding['message']))}]]"


def _gist(message: str) -> str:
    """Chinese is twice as wide, and may be cut anywhere."""
    if language() == "zh":
        return shortened(message, 2 * _GIST_LETTERS // 3)
    return textwrap.shorten(message, _GIST_LETTERS, placeholder="…")


def _title(run: Run, finding: Record, emphasis: str = "") -> str:
    on = lines_words(run.trace.sources, places(finding))
    on = plain(on) if emphasis else on
    return tr("{kind} on {lines}", kind=f"{emphasis}{tr(_KINDS[finding['kind']])}{emphasis}", lines=on)


def _detail(run: Run, finding: Record) -> None:
    rows = [row for row in dict.fromkeys((finding["row"], finding["other_row"])) if row >= 0]
    severity = standing(finding)
    with st.container(horizontal=True, vertical_alignment="center", gap="small"):
        section(_title(run, finding))
        st.badge(tr(_STANDINGS[severity]), color=_COLOURS[severity])  # type: ignore[arg-type]
        times = counted(finding["count"], "time")
        if rows:
            times = tr(
                "{times}, first on {core}",
                times=times,
                core=core_words(run.trace, run.trace.core_of(rows[0])),
            )
        st.caption(times, width="stretch")
        if rows and st.button(tr("Show on the timeline"), key="to-timeline", icon=":material/view_timeline:"):
            selection.pick_core(int(run.trace.core_of(rows[0])))
            selection.pick_line(finding["file"], finding["line"])
            selection.zoom(window_around(run, rows))
            go_to("timeline")
        if rows and st.button(tr("Open in the stepper"), key="to-stepper", icon=":material/step:"):
            selection.pick_core(None)
            settings.update(at_row=rows[0], line=None)
            go_to("step")
    st.markdown(plain(finding["message"]))
    if severity == "waived":
        st.markdown(tr("**Waived:** {reason}", reason=plain(finding["waived"])))
    st.html(_excerpt(run, places(finding)))
    # A call that stopped the kernel, or that issues nothing, has no instruction of its own to show.
    own = [
        row for row in rows if (run.trace.site_of(row).file, run.trace.site_of(row).line) in places(finding)
    ]
    if own:
        chart(spot(run, own), "spot", alt=tr("The finding's instructions among their neighbours in time"))
        if finding["kind"] == "race":
            st.caption(tr("This is one predicted schedule. Nothing in the kernel orders these two."))


def _excerpt(run: Run, lines: list[tuple[str, int]]) -> str:
    shown = []
    for file in dict.fromkeys(file for file, _ in lines):
        code = highlighted(file, run.trace.sources.get(file, ""))
        named = [line for each, line in lines if each == file]
        near = [n for n in range(1, len(code) + 1) if any(abs(n - line) <= _LINES_AROUND for line in named)]
        shown.append(f"<div class=file>{html.escape(file)}</div>")
        for before, number in zip([0, *near], near, strict=False):
            if before and number > before + 1:
                shown.append("<div><span class=number>⋮</span></div>")
            line = f"<span class=number>{number}</span>{code[number - 1]}"
            shown.append(f"<div class='{'marked' * (number in named)}'>{line}</div>")
    return f"<div class=checks-code>{''.join(shown)}</div>"
