"""Advice as cards, and the table of barriers."""

import math
from html import escape
from pathlib import Path, PurePath
from typing import Any

import streamlit as st

from npuscope.analysis.places import place
from npuscope.analysis.wording import format_count, format_time
from npuscope.explain.advice import advice_table
from npuscope.explain.barriers import barrier_table, cost_text, gain_note
from npuscope.explain.sentences import retold, retold_part
from npuscope.run import Run
from npuscope.support.translation import tr
from pages.state import baseline, changes
from pages.widgets import trials
from pages.widgets.differences import times_as
from pages.widgets.text import plain

STYLE = Path(__file__).with_suffix(".css")


def advice_cards(run: Run) -> None:
    if not advice_table.is_known(run) and not trials.may_start(run, tr("Simulate fixes"), "advise"):
        return
    waiting = st.empty()
    if not advice_table.is_known(run):
        waiting.caption(tr("Simulating fixes…"))
    table = trials.tried(run, advice_table)
    waiting.empty()
    if table.empty:
        st.success(
            tr("Nothing to advise: no rule brings a gain worth having.")
            if run.recipe is None
            else tr("Nothing to advise: no rule and no knob brings a gain worth having."),
            icon=":material/check_circle:",
        )
    for number, advice in enumerate(table.to_dict("records")):
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"advice-{number}"):
            st.html(_gain(run.time_us, advice), width=150)
            where = f"{PurePath(advice['file']).name}:{advice['line']}"
            fix, evidence = (escape(retold(advice[part])) for part in ("fix", "evidence"))
            st.html(
                f"<div class=advice><h4>{fix}</h4><p>{evidence}</p>"
                f"<code>{escape(where)} &nbsp;{escape(advice['source'])}</code></div>"
            )
            if advice["knob"]:
                st.button(
                    plain(tr("Apply {knob} = {value}", knob=advice["knob"], value=advice["value"])),
                    key=f"apply-{advice['knob']}",
                    type="secondary" if number else "primary",
                    help=tr(
                        "The present run becomes the What-if page's baseline, unless you have pinned one."
                    ),
                    on_click=_apply,
                    args=({advice["knob"]: advice["value"]},),
                )


def _apply(knobs: dict[str, Any]) -> None:
    baseline.pin(by_hand=False)
    changes.apply(knobs)


def _gain(time_us: float, advice: dict[Any, Any]) -> str:
    if math.isnan(advice["time_us"]):
        words = f"<b>{tr('Not timed')}</b><span>{tr('It needs a new tiling')}</span>"
        return f"<div class='advice-gain unknown'>{words}</div>"
    about = escape(tr("The gain is smaller than the range of the prediction, so measure it on a device."))
    doubt = f'<span title="{about}">{tr("Within the doubt")}</span>' * advice["within_doubt"]
    return (
        f"<div class=advice-gain><b>{tr('{ratio} faster', ratio=times_as(time_us, advice['time_us']))}</b>"
        f"<span>{format_time(time_us)} → {format_time(advice['time_us'])}</span>{doubt}</div>"
    )


def barriers(run: Run) -> None:
    if not barrier_table.is_known(run) and not trials.may_start(run, tr("Try each barrier"), "try-barriers"):
        return
    table = run.barriers
    if table.empty:
        st.caption(tr("This kernel has no barrier and no SyncAll."))
        return
    rows = []
    for each in table.to_dict("records"):
        note = gain_note(run, each["without_us"])
        cells = (
            escape(place(run.trace.sources, each["file"], each["line"])),
            each["kind"],
            format_count(each["count"]),
            cost_text(each["cost_us"]),
            _need(run, each) + (note and f"<p>{note}</p>"),
        )
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    names = tr("Line"), tr("Barrier"), tr("Issued, all cores"), tr("Costs"), tr("Checker")
    header = "".join(f"<th>{name}</th>" for name in names)
    body = "".join(f"<tr>{row}</tr>" for row in [header, *rows])
    st.html(f"<div class=barrier-box><table class=barriers>{body}</table></div>")


def _need(run: Run, barrier: dict[Any, Any]) -> str:
    if not barrier["needed"]:
        return f"<span class=spare>{tr('No race without it')}</span>"
    summary = tr("Needed")
    if barrier["narrower"]:
        summary = tr(
            "Needed; {narrower} would do, and saves {time}",
            narrower=retold_part(barrier["narrower"]),
            time=cost_text(run.time_us - barrier["narrower_us"]),
        )
    return f"<details><summary>{summary}</summary><p>{escape(barrier['reason'])}</p></details>"
