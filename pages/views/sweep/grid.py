"""The controls and the chart of a sweep."""

from collections.abc import Callable
from contextlib import closing
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import counted, format_time, listed, sentences
from npuscope.charts.sweep import fastest, measures, sweep_heatmap, sweep_lines
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.axes import CHIP, axis_names, suggested_values
from npuscope.search.grid import Axes, point_count, point_table, read_axes, sweep_points
from npuscope.search.tuner import tunable_knobs
from npuscope.service import footprint
from npuscope.service.searching import Search
from npuscope.support.errors import InputError
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.limits import Limits
from npuscope.support.translation import marked, tr, trp
from npuscope.timing.profile_file import builtin_chips
from pages.state import audience, settings
from pages.state.addresses import go_to
from pages.views.sweep import search
from pages.widgets import tables
from pages.widgets.chart import Click, chart
from pages.widgets.current import recall
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, section

_NOTHING = marked("nothing")
_UNSTARTED = marked("Press Run. Each point is a whole run of the kernel, and appears here as it ends.")
_VALUES_HELP = marked(
    "Such as 1,2,4, or 256:4096:256 by steps, or 1K:1M:x4 by a factor. Empty for a few nearby values."
)
_QUICK_ROWS, _QUICK_BYTES, _QUICK_POINTS, _QUICK_WAIT_S = 3_000_000, 256 << 20, 20, 1.0
"""A sweep within these starts by itself, in this process."""


def show_sweep(run: Run, recipe: Recipe[Run], top: Any, controls: Any) -> None:
    with controls:
        axes = _axes(recipe)
    question = tuple(axes.items())
    found = search.find(question)
    if found and st.session_state.pop("opens run", False):
        go_to("timeline")
    quick = _is_quick(run, axes)
    work = partial(_run_sweep, recall(run), axes, audience.limits(), footprint.of_run(run) if quick else None)
    start = partial(search.start, question, work, dict(recipe.settings))
    if quick and (found is None or search.is_foreign(found)):
        found = start()
        found.join(_QUICK_WAIT_S)
    with controls:
        search.button(found, tr("Run {points}", points=counted(point_count(axes), "point")), start)
    if found is None:
        with top:
            headline(tr("Ready to run {run} at {settings} of {axes}", **_scope(run, axes)))
        empty = sweep_lines(point_table(axes, []), axes)
        empty.add_annotation(text=tr(_UNSTARTED), xref="paper", yref="paper", showarrow=False, font_size=15)
        chart(empty.update_yaxes(showgrid=False), "sweep", alt=tr("An empty chart of the sweep"))
        return
    with top:
        _sweep_answer(run, found, axes)
    search.watch(found, partial(_draw_sweep, found, recall(run), axes))


def _scope(run: Run, axes: Axes) -> dict[str, str]:
    return {"run": run.name, "settings": counted(point_count(axes), "setting"), "axes": listed(axes)}


def _axes(recipe: Recipe[Run]) -> Axes:
    names = axis_names(recipe)
    st.session_state["axes"] = {}
    for setting in ("sweep.x", "sweep.y"):
        if settings.read(setting, str, _NOTHING) not in (_NOTHING, *names):
            settings.ignore(f"{setting}s", tr("this run has no such axis"))
    tunable = sorted(tunable_knobs(recipe), key=lambda name: name in ("cores", "variant"))
    first = settings.choice(
        "sweep.x", tr("Vary"), names, [*tunable, *names][0], resets=["sweep.xs"], width=140
    )
    texts = {first: _values(recipe, "sweep.xs", first)}
    others = {_NOTHING: tr(_NOTHING)} | {name: name for name in names if name != first}
    choices = [knob.name for knob in recipe.knobs() if knob.kind == "choice" and knob.name != first]
    second = settings.choice(
        "sweep.y", tr("Against"), others, [*choices, _NOTHING][0], resets=["sweep.ys"], width=140
    )
    if second != _NOTHING:
        texts[second] = _values(recipe, "sweep.ys", second)
    axes, most = read_axes(recipe, texts), 2500 if audience.is_local() else 100
    if point_count(axes) > most:
        raise InputError(
            tr(
                "The app sweeps at most {most:,} points, not {asked:,}. Give fewer values.",
                most=most,
                asked=point_count(axes),
            )
        )
    if not set(axes.get(CHIP, ())) <= set(builtin_chips()):
        raise InputError(tr("The app sweeps the built-in chips: {chips}.", chips=", ".join(builtin_chips())))
    return axes


def _values(recipe: Recipe[Run], setting: str, axis: str) -> str:
    try:
        suggested = ", ".join(map(str, suggested_values(recipe, axis)))
    except InputError:
        suggested = ""
    text = (
        settings.text(setting, tr("Values"), placeholder=suggested, help=tr(_VALUES_HELP)).strip()
        or suggested
    )
    st.session_state["axes"] |= {setting: text, setting.removesuffix("s"): axis}
    return text


def _is_quick(run: Run, axes: Axes) -> bool:
    count, nbytes = point_count(axes), sum(tensor.nbytes for tensor in run.trace.tensors)
    typed = any(settings.read(name, bool, False) for name in ("sweep.xs", "sweep.ys"))
    return (
        count <= _QUICK_POINTS
        and count * len(run.trace) <= _QUICK_ROWS
        and count * nbytes <= _QUICK_BYTES
        and not typed
    )


def _run_sweep(run: Callable[[], Run], axes: Axes, limits: Limits, size: int | None, found: Search) -> None:
    found.result = []
    with (
        found.executor(size) as executor,
        closing(sweep_points(search.recipe_of(run()), axes, executor, limits)) as points,
    ):
        for point in points:
            found.result.append(point)
            found.advance(len(found.result))


def _sweep_answer(run: Run, found: Search, axes: Axes) -> None:
    table = point_table(axes, list(found.result or []))
    best = fastest(table)
    if found.is_running:
        headline(tr("Running {run} at {settings} of {axes}…", **_scope(run, axes)))
    elif found.stopped and table.empty:
        headline(tr("Stopped before the first point"))
    elif best is None and len(times := table.loc[table["error"] == "", "time_us"]):
        least, most = format_time(times.min()), format_time(times.max())
        span = least if least == most else tr("{least} to {most}", least=least, most=most)
        headline(
            tr(
                "{points}, {span}; none computes what the present run does",
                points=counted(len(times), "point"),
                span=span,
            )
        )
    elif best is None:
        headline(tr("None of {points} ran without an error", points=counted(len(table), "point")))
    else:
        setting = listed(f"{name} = {best[name]}" for name in axes)
        others = int(((table["error"] == "") & ~table["same_output"]).sum())
        answer = tr("Fastest with {setting}: {time}", setting=setting, time=format_time(best["time_us"]))
        if others:
            left_out = counted(others, "point")
            answer = tr("{answer}, leaving out {points} with another result", answer=answer, points=left_out)
        headline(answer)
        slowest = table.loc[table["same_output"], "time_us"].max()
        speedup = f"{run.time_us / best['time_us']:.2f}×" if run.finished else "–"
        figure_row(
            Figure(tr("Present"), format_time(run.time_us) if run.finished else tr("Stopped"), term("time")),
            Figure(
                tr("Fastest"),
                format_time(best["time_us"]),
                tr("The least predicted time of a point that computes what the present run does."),
            ),
            Figure(tr("Speed-up"), speedup, tr("The present time over the fastest.")),
            Figure(tr("Slowest"), format_time(slowest), tr("The greatest predicted time of such a point.")),
            Figure(
                tr("Points"),
                tr("{part} of {whole}", part=len(table), whole=point_count(axes)),
                tr("The settings that have run."),
            ),
            Figure(
                tr("Errors"),
                str((table["error"] != "").sum()),
                tr("Points refused, at fault, or with a wrong or changed output. They never win."),
            ),
        )


def _draw_sweep(found: Search, run: Callable[[], Run], axes: Axes) -> None:
    table = search.readable(found, point_table(axes, list(found.result or [])))
    # A link may ask for a column that no point has given yet.
    asked = settings.read_choice("sweep.show", measures(), "time_us")
    table = table if asked in table else table.assign(**{asked: float("nan")})
    offered = measures(table)
    if found.is_running:
        st.progress(
            len(table) / point_count(axes),
            tr("{done} of {whole} points", done=len(table), whole=point_count(axes)),
        )
    with st.container(horizontal=True, vertical_alignment="center"):
        as_built = tr("Each chip is as it is built, with no figure changed.") * (CHIP in axes)
        st.caption(sentences(tr("Click a point to open its run."), as_built), width="stretch")
        measure = settings.choice(
            "sweep.show", tr("Show"), offered, "time_us", width=290, label_visibility="collapsed"
        )
        charts, view = {"Lines": sweep_lines, "Heatmap": sweep_heatmap}, "Lines"
        if len(axes) == 2:
            default = "Lines" if len([*axes.values()][1]) <= 4 else "Heatmap"
            views = {"Lines": trp("chart", "Lines"), "Heatmap": tr("Heatmap")}
            view = settings.switch("sweep.view", tr("View"), views, default)
    figure = charts[view](table, axes, measure)
    chart(
        figure,
        "sweep",
        on_click=partial(_open, found, run, table, axes),
        alt=tr("{measure} over the sweep", measure=measures()[measure]),
    )
    failed = table.loc[table["error"] != "", [*axes, "error"]]
    if len(failed):
        section(tr("Points with an error"))
        tables.table(as_text(failed.astype(str).rename(columns={"error": tr("Reason")})))


def _open(found: Search, run: Callable[[], Run], table: pd.DataFrame, axes: Axes, click: Click) -> None:
    if click.customdata in table.index:
        # Suggested values lie around the present run's, and must not move with it.
        settings.update(**st.session_state["axes"])
        point = {name: table[name].tolist()[click.customdata] for name in axes}
        st.session_state["opens run"] = search.apply(found, run, point)
