"""The Vector page."""

from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.cores import core_words, cores_of
from npuscope.analysis.lanes import first_issue, numbers_in_links, vector_instructions
from npuscope.analysis.places import line_title, line_words
from npuscope.analysis.wording import counted, format_count, format_percent, format_time, numbered
from npuscope.charts.lanes import lane_picture
from npuscope.charts.selection import Selection
from npuscope.charts.vector import repeats_by_core, repeats_by_line, repeats_by_tile
from npuscope.machine.architecture import VECTOR_CORE
from npuscope.machine.isa import Op
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.state import selection, settings
from pages.widgets.chart import Click, chart
from pages.widgets.current import current_run
from pages.widgets.registers import PASS_SETTINGS, register_steps
from pages.widgets.run_figures import run_figures
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, section
from pages.widgets.toolbar import chips

_MOST_CHOICES = 200
_NOTABLE_IDLE = 0.005
"""Fewer idle lanes than this share are not the news."""


def show() -> None:
    run = current_run()
    picked = selection.current(run)
    everything = vector_instructions(run.trace, run.tile_map, None, None)
    if everything.empty:
        headline(tr("This run issues no vector instruction"))
        st.caption(
            tr("Its work is on the Cube cores, which the Timeline and Memory pages show.")
            if run.trace.mix.cubes
            else tr(
                "Its time goes to copies and to the Scalar pipe, which the Timeline and Memory pages show."
            )
        )
        return
    headline(_sentence(everything))
    _figures(run, everything)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall", key="toolbar"):
        chips(picked, run.trace)
        st.caption(tr("Click a line, a core or a tile to narrow the other views to it."), width="content")
    _breakdown(run, picked)
    if picked.core is None:
        _lanes(run, picked, everything)
    else:
        _lanes(run, picked, vector_instructions(run.trace, run.tile_map, picked.core, picked.tile))


def _sentence(instructions: pd.DataFrame) -> str:
    repeats = instructions["vector_repeats"].sum()
    active = instructions["active_lanes"].sum() / instructions["total_lanes"].sum()
    wasteful = 1 - active >= _NOTABLE_IDLE
    by_line = instructions.groupby(["file", "line"], observed=True)[
        "idle_repeats" if wasteful else "vector_repeats"
    ]
    shares = by_line.sum().pipe(lambda sums: sums.nlargest(3) / sums.sum())
    shares = shares[shares >= min(0.1, shares.max())]
    lines = numbered("line", shares.index.get_level_values("line"))
    share = format_percent(shares.sum())
    where = (
        tr("all of them on {lines}", lines=lines)
        if shares.sum() > 1 - 1e-9
        else tr("{share} of them on {lines}", share=share, lines=lines)
    )
    if wasteful:
        idle = format_percent(1 - active)
        return tr("Masks leave {idle} of lanes idle, {where}", idle=idle, where=where)
    if active == 1:
        return tr("Masks are full: {repeats} repeats, {where}", repeats=format_count(repeats), where=where)
    return tr("Masks are nearly full: {repeats} repeats, {where}", repeats=format_count(repeats), where=where)


def _figures(run: Run, instructions: pd.DataFrame) -> None:
    summary, issues = run.summary(), instructions["issues"]
    partial = issues[instructions["mask_utilisation"] < 1].sum()
    busy = summary["busy_us"]["vector"]
    figure_row(
        *run_figures(run, "Repeats", "Mask use"),
        Figure(tr("Vector instructions"), format_count(issues.sum()), term("Vector")),
        Figure(tr("With idle lanes"), format_count(partial), term("idle lane")),
        Figure(tr("Repeats each"), f"{summary['vector_repeats'] / issues.sum():,.1f}", term("repeats each")),
        Figure(tr("Busy per core"), format_time(busy), term("busy")),
        Figure(tr("Share of the time"), format_percent(busy / run.time_us), term("vector share")),
    )


def _breakdown(run: Run, picked: Selection) -> None:
    cores = cores_of(run.trace, VECTOR_CORE).tolist()

    def pick_tile(click: Click) -> None:
        selection.pick_tile(cores[int(click.y)], int(click.x))

    on_line = ""
    if picked.file and picked.line:
        on_line = tr(", {line}", line=line_words(run.trace.sources, picked.file, picked.line))
    by_line = repeats_by_line(run, picked)
    left, right = st.columns(2, gap="medium")
    with left:
        section(tr("Repeats by line{scope}", scope=_scope(run, picked)), term("mask utilisation"))
        alt = tr("Repeats of each source line, split into active and idle lanes")
        chart(by_line, "lines", on_click=lambda click: selection.pick_line(*click.customdata), alt=alt)
        section(tr("By core{on_line}", on_line=on_line), term("core"))
        by_core, alt = (
            repeats_by_core(run, picked),
            tr("Repeats of each core, split into active and idle lanes"),
        )
        chart(by_core, "cores", on_click=lambda click: selection.pick_core(click.customdata), alt=alt)
    with right:
        with st.container(horizontal=True, horizontal_alignment="distribute", vertical_alignment="center"):
            section(tr("By tile{on_line}", on_line=on_line), term("tile"))
            colourings = {marked("repeats"): tr("Repeats"), marked("mask utilisation"): tr("Mask use")}
            colour_by: Any = settings.switch("tiles_by", tr("Colour tiles by"), colourings, "repeats")
        height = by_line.layout.height + by_core.layout.height + 20
        alt = tr("Heatmap of {measure} by core and tile", measure=tr(colour_by))
        chart(repeats_by_tile(run, picked, colour_by, height), "tiles", on_click=pick_tile, alt=alt)


def _lanes(run: Run, picked: Selection, choices: pd.DataFrame) -> None:
    on_line = choices[(choices["file"] == picked.file) & (choices["line"] == picked.line)]
    choices = (on_line if len(on_line) else choices).head(_MOST_CHOICES)
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        section(tr("Lanes of one instruction{scope}", scope=_scope(run, picked)), term("idle lane"))
        if choices.empty:
            st.caption(tr("No vector instruction runs here."))
            return
        numbers = numbers_in_links(run.trace)[choices["form"].to_numpy()].tolist()
        labels = dict(zip(numbers, (_label(run, each) for each in choices.to_dict("records")), strict=True))
        notable = choices["idle_repeats"].max() >= _NOTABLE_IDLE * choices["vector_repeats"].sum()
        default = numbers[choices["idle_repeats"].argmax() if notable else 0]
        number = settings.choice(
            "instruction",
            tr("Instruction"),
            labels,
            default,
            resets=PASS_SETTINGS,
            label_visibility="collapsed",
        )
    form = int(choices["form"].iloc[numbers.index(number)])
    row = first_issue(run.trace, run.tile_map, form, picked.core, picked.tile)
    if run.trace.forms["op"][form] == Op.VECTOR_FUNCTION:
        register_steps(run, row)
    else:
        chart(lane_picture(run, row), "lanes", alt=tr("Active and idle lanes of each repeat"))


def _scope(run: Run, picked: Selection) -> str:
    if picked.core is None:
        return ""
    if picked.tile is None:
        return tr(", {core}", core=core_words(run.trace, picked.core))
    return tr(", tile {tile} of {core}", tile=picked.tile, core=core_words(run.trace, picked.core))


def _label(run: Run, instruction: Any) -> str:
    dtype = "" if pd.isna(instruction["dtype"]) else f" {instruction['dtype']}"
    parts = [
        line_title(run.trace.sources, instruction["file"], instruction["line"]),
        f"{instruction['op']}{dtype}",
        counted(instruction["repeats"], "repeat"),
        tr("{share} of lanes", share=format_percent(instruction["mask_utilisation"])),
        tr("issued {times}", times=counted(instruction["issues"], "time")),
    ]
    return " · ".join(parts)
