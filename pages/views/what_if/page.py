"""The What if page."""

import streamlit as st

from npuscope.analysis.wording import format_percent, format_time
from npuscope.charts.comparison import moved_chart, signed_time, tornado, two_timelines
from npuscope.charts.critical import path_sums
from npuscope.dtypes import DType
from npuscope.explain.what_if import sensitivity
from npuscope.formats.shapes import shape_text
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.errors import Error
from npuscope.timing.chip import FIGURES
from pages.state import audience, baseline, changes, choice, selection, settings
from pages.views.what_if import suppose
from pages.views.what_if.figure_changes import figure_changes
from pages.widgets.buttons import setting_button
from pages.widgets.chart import chart
from pages.widgets.current import current_run, run_of
from pages.widgets.problems import show_stopped
from pages.widgets.text import headline, plain, section
from pages.widgets.toolbar import toolbar

_HINT = "Move a slider, pick a line, or change the knobs, shape, dtype or chip in the sidebar."


def show() -> None:
    top = st.container()
    controls = st.container(border=True, gap="xsmall")
    chosen, stock = choice.get(), changes.stock_chip()
    # Drawn before the run, so that a figure on which the kernel fails can be moved back.
    if stock and not isinstance(chosen, Error):
        with controls:
            suppose.chip_sliders(stock, chosen.request.recipe.chip)
    with top:
        run = current_run()
        if not run.finished:
            show_stopped("A kernel that stopped has no time to compare")
            return
    with controls:
        after, supposition = suppose.supposed_line(run)
    with top:
        before = _baseline(run)
    differences = _differences(before, run) + [supposition] * bool(supposition)
    longer = max(after, before, key=lambda each: each.time_us)
    picked = selection.current(longer)
    # Made before the rest is sent, which the browser then lays out in one go.
    timelines = two_timelines(before, after, picked.window)
    with top:
        headline(_outcome(before, after, bool(differences)))
        _baseline_row(run, before, differences)
    figure_changes(before, after)
    toolbar(longer, picked, "Drag to zoom, double-click to reset.")
    chart(timelines, "both", zooms_time=True, alt="Both runs' timelines")
    left, right = st.columns(2, gap="large")
    with left:
        _time_moved(before, after)
    with right:
        section("What matters to the baseline", "Its change in time with each parameter halved and doubled.")
        with st.spinner("Trying each parameter…"):
            table = remember(before, "sensitivity", lambda: sensitivity(before, audience.limits()))
        chart(tornado(table, before.time_us), "tornado", alt="Tornado chart of the chip's parameters")


def _baseline(run: Run) -> Run:
    """Until one is pinned, it is the first run of this kernel seen here, on its chip as built."""
    if (pinned := baseline.get()) is None:
        figures = [name for name, text in settings.texts(changes.FIGURE_SETTINGS).items() if text]
        if figures and not st.session_state.pop("stock tried", False):
            st.session_state["stock tried"] = True
            baseline.pin_without(figures)
    else:
        st.session_state["stock tried"] = False
        try:
            if (before := pinned.run or run_of(pinned.request, shows_fault=False)).finished:
                baseline.hold(before)
                return before
            reason = "Its kernel stops early."
        except Error as problem:
            reason = str(problem)
        st.warning(plain(f"The baseline does not run, so the present run stands in for it. {reason}"))
    baseline.pin(by_hand=False)
    return run


def _facts(run: Run) -> dict[str, str]:
    inputs = [array for name, array in run.inputs.items() if name not in run.outputs] or run.outputs.values()
    kinds = dict.fromkeys(f"{shape_text(x.shape)} {DType.parse(x.dtype)}" for x in inputs)
    facts = {"kernel": run.name, "tensors": ", ".join(kinds), "chip": run.chip.title, "L2": run.l2}
    return facts | {name: str(value) for name, value in run.knobs.items()}


def _differences(before: Run, after: Run) -> list[str]:
    old, new = _facts(before), _facts(after)
    if before.chip.name == after.chip.name:
        for key, figure in FIGURES.items():
            name = suppose.SLIDERS[key].title if key in suppose.SLIDERS else key
            for facts, run in ((old, before), (new, after)):
                facts[name] = f"{getattr(run.chip, key):,g} {figure.unit}".strip()
    if all(run.knobs.get("cores") == run.chip.cores for run in (before, after)):
        del new["cores"]
    found = [f"{name} {old[name]} → {new[name]}" for name in new if old.get(name, new[name]) != new[name]]
    # What the facts leave out, such as the data or the kernel's text, shows in the time.
    return found or ["other data or source"] * (before.time_us != after.time_us)


def _outcome(before: Run, after: Run, changed: bool) -> str:
    old, new = format_time(before.time_us), format_time(after.time_us)
    ratio = max(before.time_us, after.time_us) / max(min(before.time_us, after.time_us), 1e-9)
    if not changed:
        return f"The baseline takes {old}. What if something were different?"
    if ratio < 1.005:
        return f"No change to speak of: {new} against the baseline's {old}"
    way = "faster" if after.time_us < before.time_us else "slower"
    return f"{ratio:.{1 if ratio >= 10 else 2}f}× {way}: {new} against the baseline's {old}"


def _baseline_row(run: Run, before: Run, differences: list[str]) -> None:
    facts = _facts(before)
    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        badges = " ".join(f":violet-badge[{plain(each)}]" for each in differences)
        about = plain(f"Baseline: {facts['kernel']}, {facts['tensors']}, on the {facts['chip']}.")
        st.markdown(f":small[{about}] {badges or f':small[{_HINT}]'}", width="stretch")
        st.button(
            "Pin as baseline",
            key="pin",
            icon=":material/keep:",
            help="Compare with the current run from now on. A line supposed faster is left out.",
            disabled=before is run and baseline.is_by_hand(),
            on_click=baseline.pin,
        )
        reset = dict.fromkeys([*changes.FIGURE_SETTINGS, *suppose.LINE_SETTINGS])
        setting_button("Reset", "reset", reset, help="Reset the controls below.", icon=":material/undo:")


def _time_moved(before: Run, after: Run) -> None:
    with st.container(horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"):
        section(
            "Where the time went", "The change in the critical path. The bars add up to the whole change."
        )
        by = settings.switch("by", "Summed by", ("line", "pipe", "cause"), "line", format_func=str.capitalize)
    if before.critical_path.equals(after.critical_path):
        chart(path_sums(before, by), "unmoved", alt="The baseline's critical path")
        st.caption("The critical path has not changed. These are its parts.")
        return
    chart(moved_chart(before, after, by), "moved", alt="The change in the critical path")
    change = after.time_us - before.time_us
    st.caption(f"In all {signed_time(change)}, or {format_percent(abs(change) / before.time_us)}.")
