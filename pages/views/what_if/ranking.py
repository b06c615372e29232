"""The changes that would gain most, each as a button."""

import math
from collections.abc import Mapping
from typing import NamedTuple

import streamlit as st

from npuscope.analysis.wording import format_percent, format_time, sentences
from npuscope.explain.advice import advice_table
from npuscope.explain.ranking import Change, is_ranked, ranked_changes
from npuscope.explain.rules.case import LEAST_GAIN
from npuscope.explain.sentences import retold
from npuscope.explain.what_if import IMPROVEMENTS, sensitivity
from npuscope.run import Run
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from pages.state import baseline, changes, settings
from pages.state.addresses import go_to
from pages.state.baseline import Baseline
from pages.widgets import trials
from pages.widgets.current import run_of
from pages.widgets.differences import times_as
from pages.widgets.text import plain, section

_MOST_SHOWN = 6


class Start(NamedTuple):
    """The run whose changes are ranked, and the settings of its chip's figures."""

    run: Run
    figures: Mapping[str, str | None]


def start(run: Run, is_compared: bool) -> Start:
    """The present run as it was before its chip's figures were moved, so that a slider ranks nothing anew."""
    now = baseline.of_sidebar()
    candidates = [baseline.get()] + [st.session_state.get("ranked")] * any(_figures(now).values())
    for earlier in filter(None, candidates if is_compared else ()):
        moved = {name for name, text in settings.texts(earlier.texts).items() if text != earlier.texts[name]}
        if moved and moved <= set(changes.FIGURE_SETTINGS):
            try:
                if (unmoved := earlier.run or run_of(earlier.request, shows_fault=False)).finished:
                    return Start(unmoved, _figures(earlier))
            except Error:
                continue
    st.session_state["ranked"] = now
    return Start(run, _figures(now))


def _figures(launch: Baseline) -> dict[str, str | None]:
    return {name: launch.texts.get(name) for name in changes.FIGURE_SETTINGS}


def show(origin: Start, chip: Chip) -> list[Change] | None:
    """`chip` is the present one. None is returned while the ranking waits for a click."""
    run = origin.run
    about = tr(
        "Each of the chip's main figures is made twice as good, and each knob is tried as for advice. "
        "Each change is simulated alone, so gains do not add."
    )
    section(tr("What would gain most"), about)
    if not is_ranked(run) and not trials.may_start(run, tr("Try each change"), "rank"):
        return None
    box = st.container(gap="xsmall", key="ranking")
    ranked = trials.tried(run, ranked_changes)
    with box:
        for change in ranked[:_MOST_SHOWN]:
            _button(origin, change, chip)
        _fills(run, ranked[:_MOST_SHOWN])
        _code_change(run)
        st.caption(plain(_remarks(run, ranked)))
    return ranked


def answer(run: Run, ranked: list[Change] | None) -> str:
    now = format_time(run.time_us)
    if ranked is None:
        return tr("This run takes {time}. What if something were different?", time=now)
    if not ranked:
        return tr(
            "No single change of hardware or knob that was tried gains {least} of this run's {time}",
            least=format_percent(LEAST_GAIN),
            time=now,
        )
    best = ranked[0]
    fields = {
        "change": best.title,
        "ratio": times_as(run.time_us, best.time_us),
        "new": format_time(best.time_us),
        "old": now,
    }
    if best.knobs:
        return tr("Setting {change} would gain most: {ratio} faster, {new} in place of {old}", **fields)
    return tr("{change} would gain most: {ratio} faster, {new} in place of {old}", **fields)


def _key(change: Change) -> str:
    return f"change-{'knob' if change.knobs else 'chip'}-{change.name}"


def _button(origin: Start, change: Change, chip: Chip) -> None:
    is_applied = bool(change.figures) and all(getattr(chip, key) == x for key, x in change.figures.items())
    icon = ":material/check:" if is_applied else ":material/tune:" if change.knobs else ":material/memory:"
    ratio, time = times_as(origin.run.time_us, change.time_us), format_time(change.time_us)
    st.button(
        f"**{ratio}** {icon} {plain(change.title)} :gray[{time}]",
        key=_key(change),
        type="primary" if is_applied else "secondary",
        width="stretch",
        disabled=bool(change.knobs) and origin.run.recipe is None,
        on_click=_apply,
        args=(origin.figures, None if is_applied else change),
    )


def _apply(figures: Mapping[str, str | None], change: Change | None) -> None:
    """What else was supposed is taken back, so that the run takes the time on the button."""
    settings.update(**figures, suppose=None)
    if change:
        changes.apply(change.knobs, change.figures)


def _fills(run: Run, shown: list[Change]) -> None:
    rules = (
        f".st-key-ranking > :nth-child({place}) {{ --saved: {1 - each.time_us / run.time_us:.1%} }}"
        for place, each in enumerate(shown, 1)
    )
    st.html(f"<style>{''.join(rules)}</style>")


def _remarks(run: Run, ranked: list[Change]) -> str:
    """What else was tried, and what could not be."""
    said = [tr("Each alone, from {time}.", time=format_time(run.time_us))] * bool(ranked)
    if rest := ranked[_MOST_SHOWN:]:
        others = " · ".join(f"{each.title} ({times_as(run.time_us, each.time_us)})" for each in rest)
        said.append(tr("Smaller gains: {changes}.", changes=others))
    gaining = {each.name for each in ranked if each.figures}
    times = {tr(IMPROVEMENTS[name].title): x for name, x in sensitivity(run).items() if name not in gaining}
    if idle := [title for title, time_us in times.items() if not math.isnan(time_us)]:
        said.append(
            tr("Under {least}: {changes}.", least=format_percent(LEAST_GAIN), changes=" · ".join(idle))
        )
    if run.recipe is None:
        return sentences(
            *said, tr("A saved run is not executed again, so it cannot take other knobs, cores or UB.")
        )
    if not any(each.knobs for each in ranked):
        said.append(tr("No knob brings a gain worth having."))
    if failed := [title for title, time_us in times.items() if math.isnan(time_us)]:
        said.append(tr("The kernel does not run with: {changes}.", changes=" · ".join(failed)))
    return sentences(*said)


def _code_change(run: Run) -> None:
    """The best advice that no knob can follow."""
    timed = (x for x in advice_table(run).to_dict("records") if not x["knob"] and x["time_us"] < run.time_us)
    if best := next(timed, None):
        ratio = times_as(run.time_us, best["time_us"])
        label = tr("In the code, {ratio}: {fix}", ratio=ratio, fix=retold(best["fix"]))
        if st.button(plain(label), key="to-why", type="tertiary", icon=":material/arrow_forward:"):
            go_to("why")
