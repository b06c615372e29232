"""Advice as cards, and the table of barriers."""

import math
from html import escape
from pathlib import Path, PurePath
from typing import Any

import streamlit as st

from npuscope.analysis.wording import format_count, format_time
from npuscope.explain.advice import advice_table
from npuscope.explain.barriers import cost_text, gain_note
from npuscope.run import Run
from npuscope.service import footprint
from pages.state import audience, baseline, changes
from pages.widgets.text import plain

STYLE = Path(__file__).with_suffix(".css")


def advice_cards(run: Run) -> None:
    status, limits = st.empty(), audience.limits()
    if not audience.is_local():
        limits = footprint.hosted_trial_limits(run, limits)
    if not advice_table.is_known(run):
        status.caption("Simulating fixes…")
    # Each message also lets Streamlit stop this when the page is left.
    table = advice_table(run, limits, lambda text: status.caption(plain(f"Trying {text}…")))
    status.empty()
    if limits.instructions < min(2 * len(run.trace), audience.limits().instructions):
        most = format_count(limits.instructions)
        st.caption(f"Beside a run this large, this site tries only settings of up to {most} instructions.")
    if table.empty:
        tried = "no rule" if run.recipe is None else "no rule and no knob"
        st.success(f"Nothing to advise: {tried} brings a gain worth having.", icon=":material/check_circle:")
    for number, advice in enumerate(table.to_dict("records")):
        with st.container(border=True, horizontal=True, vertical_alignment="center", key=f"advice-{number}"):
            st.html(_gain(run.time_us, advice), width=150)
            place = f"{PurePath(advice['file']).name}:{advice['line']}"
            st.html(
                f"<div class=advice><h4>{escape(advice['fix'])}</h4><p>{escape(advice['evidence'])}</p>"
                f"<code>{escape(place)} &nbsp;{escape(advice['source'])}</code></div>"
            )
            if advice["knob"]:
                st.button(
                    plain(f"Apply {advice['knob']} = {advice['value']}"),
                    key=f"apply-{advice['knob']}",
                    type="secondary" if number else "primary",
                    help="The present run becomes the What-if page's baseline, unless you have pinned one.",
                    on_click=_apply,
                    args=({advice["knob"]: advice["value"]},),
                )


def _apply(knobs: dict[str, Any]) -> None:
    baseline.pin(by_hand=False)
    changes.apply(knobs)


def _gain(time_us: float, advice: dict[Any, Any]) -> str:
    if math.isnan(advice["time_us"]):
        return "<div class='advice-gain unknown'><b>Not timed</b><span>It needs a new tiling</span></div>"
    return (
        f"<div class=advice-gain><b>{time_us / advice['time_us']:.3g}× faster</b>"
        f"<span>{format_time(time_us)} → {format_time(advice['time_us'])}</span></div>"
    )


def barrier_table(run: Run) -> None:
    table = run.barriers
    if table.empty:
        st.caption("This kernel has no barrier and no SyncAll.")
        return
    one_file = table["file"].nunique() == 1
    rows = []
    for each in table.to_dict("records"):
        narrower = each["narrower"] and (
            f"; {each['narrower']} would do, and saves {cost_text(run.time_us - each['narrower_us'])}"
        )
        verdict = f"<details><summary>Needed{narrower}</summary><p>{escape(each['reason'])}</p></details>"
        note = gain_note(run, each["without_us"])
        cells = (
            each["line"] if one_file else escape(f"{PurePath(each['file']).name}:{each['line']}"),
            each["kind"],
            format_count(each["count"]),
            cost_text(each["cost_us"]),
            (verdict if each["needed"] else "<span class=spare>No race without it</span>")
            + (note and f"<p>{note}</p>"),
        )
        rows.append("".join(f"<td>{cell}</td>" for cell in cells))
    header = "".join(
        f"<th>{name}</th>" for name in ("Line", "Barrier", "Issued, all cores", "Costs", "Checker")
    )
    body = "".join(f"<tr>{row}</tr>" for row in [header, *rows])
    st.html(f"<div class=barrier-box><table class=barriers>{body}</table></div>")
