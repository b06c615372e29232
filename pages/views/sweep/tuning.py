"""The controls and the result of the tuner."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import counted, format_time
from npuscope.charts.sweep import measures
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search import Tuning
from npuscope.search.tuner import tunable_knobs, tune_recipe
from npuscope.service.searching import Search
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import marked, tr
from pages.state import audience, settings
from pages.views.sweep import search
from pages.widgets import tables
from pages.widgets.current import recall
from pages.widgets.terms import term
from pages.widgets.text import Figure, figure_row, headline, plain, section

_ABOUT = marked(
    "Press Tune to try many settings of these knobs, and see the fastest beside the present one. A "
    "setting counts only if it has no error and computes the same outputs."
)


def show_tuning(run: Run, recipe: Recipe[Run], top: Any, controls: Any) -> None:
    with controls:
        tunable = tunable_knobs(recipe)
        knobs = _knobs(tunable)
        text = settings.text(
            "tune.shapes",
            tr("Shapes"),
            placeholder=tr("the present one"),
            help=tr("One setting is found for all of these, such as 512x512; 4096x4096."),
            disabled=not recipe.size_knobs(),
        )
    shapes = [shape for shape in re.split("[;；]", text) if shape.strip()][:16] if recipe.size_knobs() else []
    question, limits = (*knobs, None, *shapes), audience.limits()

    again = recall(run)

    def work(found: Search) -> None:
        with found.executor() as executor:
            options: dict[str, Any] = {"executor": executor, "limits": limits, "on_run": found.advance}
            found.result = tune_recipe(search.recipe_of(again()), knobs, shapes=shapes or None, **options)

    found = search.find(question)
    with controls:
        search.button(found, tr("Tune"), partial(search.start, question, work, dict(recipe.settings)))
    with top:
        if found and found.result:
            headline(str(found.result))
        elif found and found.is_running:
            headline(tr("Looking for the fastest setting of {run}", run=run.name))
        else:
            headline(tr("Ready to look for the fastest setting of {run}", run=run.name))
    if found:
        search.watch(found, partial(_draw_tuning, found, again))
    else:
        st.info(tr(_ABOUT), icon=":material/tune:")


def _knobs(tunable: list[str]) -> list[str]:
    def parse(text: str) -> list[str]:
        return [tunable[tunable.index(name)] for name in dict.fromkeys(text.split(",")) if name]

    def keep() -> None:
        chosen = st.session_state["tune-knobs"]
        settings.update(**{"tune.knobs": None if chosen == tunable else ",".join(chosen)})

    st.session_state["tune-knobs"] = settings.read("tune.knobs", parse, tunable)
    help = tr("What the tuner may change.")
    placeholder = tr("Choose the knobs")
    return st.multiselect(
        tr("Knobs"), tunable, key="tune-knobs", on_change=keep, help=help, placeholder=placeholder
    )


def _draw_tuning(found: Search, run: Callable[[], Run]) -> None:
    tuning: Tuning | None = found.result
    if tuning is None:
        st.caption(
            tr("{runs} so far", runs=counted(found.runs, "run")) if found.is_running else tr("Stopped.")
        )
        return
    figure_row(
        Figure(tr("Present"), format_time(tuning.original_us), term("time")),
        Figure(
            tr("Fastest"), format_time(tuning.best_us), tr("Summed over the shapes, at the best setting.")
        ),
        Figure(tr("Speed-up"), f"{tuning.speedup:.2f}×", tr("The present time over the fastest.")),
        Figure(
            tr("Settings tried"), str(len(tuning.trials)), tr("Each ran on every shape, and was checked.")
        ),
        *(
            Figure(
                tr("Largest {name}", name=plain(name)),
                f"{most:,}",
                tr("The most that fits the UB, with the other knobs at their best."),
            )
            for name, most in tuning.largest.items()
        ),
    )

    def use_fastest() -> None:
        search.apply(found, run, tuning.best)

    sides = pd.DataFrame({tr("Present"): tuning.original, tr("Fastest"): tuning.best}, dtype=str)
    with st.container(horizontal=True, vertical_alignment="bottom"):
        tables.table(as_text(sides.rename_axis(tr("Knob")).reset_index()), width=420)
        st.button(tr("Use the fastest"), type="primary", on_click=use_fastest, disabled=tuning.speedup == 1)
    section(tr("Every setting tried"))
    columns: dict[str, Any] = {name: name for name in tuning.trials.columns}
    columns |= {
        "time_us": tables.number(measures()["time_us"], format=tables.MICROSECONDS),
        "error": tr("Reason"),
    }
    tables.table(as_text(search.readable(found, tuning.trials)), columns)
