"""Setting a second run beside the present one. Each way in leaves a baseline, which a link carries."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import NamedTuple

import streamlit as st

from npuscope.explain.knobs import neighbours
from npuscope.operators import OPERATORS
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from pages.state import baseline, changes, settings
from pages.widgets.current import run_of
from pages.widgets.text import plain

_OUTLAST_A_KERNEL = ("start", "draft", "l2", "startup")


class Option(NamedTuple):
    """`title` is Markdown. `choose` is a callback, so it holds no run."""

    title: str
    choose: Callable[[], None]


Options = dict[str, Option]


def baseline_run() -> Run | None:
    """None without a baseline, or with a warning if it does not run."""
    if (pinned := baseline.get()) is None:
        return None
    try:
        if (before := pinned.run or run_of(pinned.request, shows_fault=False)).finished:
            baseline.hold(before)
            return before
        reason = tr("Its kernel stops early.")
    except Error as problem:
        reason = str(problem)
    st.warning(
        plain(tr("The baseline does not run, so the present run stands in for it. {reason}", reason=reason))
    )
    return None


def menu(label: str, key: str, options: Mapping[str, Option], icon: str) -> None:
    def chosen() -> None:
        options[st.session_state[key]].choose()

    if options:
        titles = {name: each.title for name, each in options.items()}
        st.menu_button(
            label,
            list(titles),
            key=key,
            on_click=chosen,
            format_func=titles.__getitem__,
            icon=icon,
        )


def other_chips(run: Run) -> Options:
    if run.recipe is None:
        return {}
    operator = OPERATORS.get(run.name) if run.is_built_in else None
    chips = {name: find_chip(name) for name in builtin_chips() if name != run.chip.name}
    return {
        f"chip {name}": Option(tr(chip.title), partial(_from_here, partial(changes.move_to, name)))
        for name, chip in chips.items()
        if not operator or operator.runs_on(chip)
    }


def other_tilings(run: Run) -> Options:
    return {
        f"{name} = {value}": Option(
            plain(f"{name} = {value}"), partial(_from_here, partial(changes.apply, {name: value}))
        )
        for name, value in remember(run, "neighbours", lambda: list(neighbours(run)))
    }


def other_kernels(run: Run) -> Options:
    now = settings.read("op", str, next(iter(OPERATORS)))
    options = {}
    for name, operator in OPERATORS.items():
        stays = run.chip.name in builtin_chips() and operator.runs_on(run.chip)
        chip = run.chip.name if stays and run.chip.name != operator.default_chip else None
        options[name] = Option(tr(operator.title), partial(_turn_to, name, chip))
    options["workbench"] = Option(tr("Workbench kernel"), partial(_turn_to, "workbench", None))
    options["saved"] = Option(tr("A saved run…"), partial(_turn_to, "saved", None))
    return {name: each for name, each in options.items() if name != now}


def _from_here(change: Callable[[], None]) -> None:
    baseline.use(baseline.of_sidebar())
    change()


def _turn_to(kernel: str, chip: str | None) -> None:
    """Only a pin by hand outlasts a change of kernel."""
    baseline.use(pinned := baseline.of_sidebar(by_hand=True))
    settings.reset(
        name for name in (*pinned.texts, "core", "line", "suppose") if name not in _OUTLAST_A_KERNEL
    )
    settings.update(op=kernel, chip=chip)
