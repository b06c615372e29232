"""The Layer page."""

import streamlit as st

from npuscope.analysis.wording import format_percent, format_range, format_time, listed
from npuscope.charts import sequence as charts
from npuscope.recipes.sequence import SequenceFile, SequenceRun, fusion
from npuscope.recipes.sequence.comparison import Comparison, OnChip
from npuscope.record import remember
from npuscope.run import Run
from npuscope.service.sequences import Carrier, Chosen
from npuscope.support.errors import Error
from npuscope.support.translation import language, marked, tr
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar import layer as sidebar
from pages.state import screen, settings
from pages.state.addresses import go_to
from pages.views.layer import launches
from pages.widgets.buttons import download_button
from pages.widgets.chart import Click, chart
from pages.widgets.current import run_of
from pages.widgets.problems import show_fault
from pages.widgets.text import Figure, figure_row, headline, plain, section

_LEAVING, _REFUSED = "leaving the layer", "layer refusals"
_MOST_FUSIONS = 6
_TIMELINE = marked("Each launch, and below it how busy each pipe is over the chip's cores. Drag to zoom.")
_CHIPS = marked("The same launches, tiled and timed for each chip. Click a chip to show it above.")
_FILE = marked("This layer as a sequence file. Edit it to launch a kernel of your own in it.")


def show() -> None:
    if st.session_state.pop(_LEAVING, False):
        go_to("timeline")
    with st.sidebar, st.container(key="layer-controls"):
        chosen = sidebar.sequence_controls()
        _about(chosen.sequence)
    screen.current().left_out = sidebar.left_out(chosen)
    carrier = run_of(chosen.whole(), shows_fault=False)
    if not isinstance(carrier, Carrier):
        _stopped(carrier)
        return
    with st.spinner(tr("Scheduling the trace…")):
        run = carrier.timed(chosen.sequence)
        summary, fusions = run.summary(), fusion.best_fusions(run.fusions, _MOST_FUSIONS)
    headline(run.verdict_on(chosen.sequence.name))
    if faulty := [
        x.name for x in run.executed if any(each.severity == "error" for each in x.run.trace.findings)
    ]:
        st.warning(
            plain(tr("There are errors in {names}. Click a launch, and see Checks.", names=listed(faulty))),
            icon=":material/warning:",
        )
    _figures(run, summary, charts.saving(fusions.to_dict("records")[0]) if len(fusions) else "–")
    with st.container(horizontal=True, vertical_alignment="center"):
        section(tr("Launches in order"), tr(_TIMELINE))
        st.caption(tr("Click a launch to open it in the other pages."), width="content")
    colours = charts.kernel_colours(run.launches)
    figure = remember(
        carrier, "chart", lambda: charts.timeline(run.launches, run.timed, colours), (run.l2, run.startup)
    )
    starts, names = run.launches["start_us"], run.names

    def open_at(click: Click) -> None:
        at = (
            click.customdata[0]
            if click.meta == charts.LAUNCH_BARS
            else starts.searchsorted(click.x, "right") - 1
        )
        _open(names[min(max(int(at), 0), len(names) - 1)])

    chart(figure, "layer", on_click=open_at)
    left, right = st.columns(2, gap="large")
    with right:
        section(tr("What fusing two neighbours would save"), tr(fusion.METHOD))
        if len(fusions):
            chart(charts.fusions(fusions), "layer-fusions")
            st.caption(tr("Estimated from the two traces: no fused kernel is written."))
        else:
            st.caption(tr("One launch has no neighbour."))
    # Last, since each of the other chips may have to execute it all again.
    with left:
        section(tr("On each chip"), tr(_CHIPS))
        comparison = _compared(chosen, run)
        chart(charts.chips(_titled(comparison), colours, run.chip.name), "layer-chips", on_click=_move_to)
        for name, reason in comparison.refused.items():
            st.caption(plain(tr("Not on {chip}: {reason}", chip=name, reason=reason)))
    launches.table(run, comparison, _open)


def _open(launch: str) -> None:
    sidebar.open_launch(launch)
    st.session_state[_LEAVING] = True


def _move_to(click: Click) -> None:
    if click.customdata and click.customdata[0] in builtin_chips():
        settings.update(chip=click.customdata[0])
        settings.reset(settings.family("zoom"))


def _stopped(run: Run) -> None:
    headline(tr("The sequence stopped in {kernel}", kernel=run.name))
    show_fault(run, st.empty())
    if st.button(tr("See what went wrong"), key="to-checks", icon=":material/fact_check:", type="primary"):
        settings.update(op="layer")
        go_to("checks")


def _figures(run: SequenceRun, summary: dict[str, float], saving: str) -> None:
    figure_row(
        Figure(tr("Predicted time"), format_time(run.time_us), tr("The launches' times, one after another.")),
        Figure(tr("Likely range"), format_range(*run.time_range_us), tr("The launches' ranges, added up.")),
        Figure(tr("Launches"), f"{len(run):,}", tr("Each starts from the L2 that the one before it leaves.")),
        Figure(
            tr("Launching"),
            format_percent(summary["launch_us"] / run.time_us),
            tr("The share of the time that starts tasks and their cores, and reports their end."),
        ),
        Figure(
            tr("All on a cold L2"),
            format_time(summary["all_cold_us"]),
            tr("The sum if no L2 carried over, and each launch found it empty."),
        ),
        Figure(
            tr("All on a dirty L2"),
            format_time(summary["all_dirty_us"]),
            tr("The sum if each launch found L2 full of another kernel's output."),
        ),
        Figure(tr("Best fusion saves"), saving, tr(fusion.METHOD)),
    )


def _compared(chosen: Chosen, run: SequenceRun) -> Comparison:
    """The session keeps the refusals, which may have taken long and which the cache forgets."""
    question = chosen.whole().key, language()
    if st.session_state.get(_REFUSED, [None])[0] != question:
        st.session_state[_REFUSED] = question, {}
    found, refused = dict[str, OnChip](), st.session_state[_REFUSED][1]
    for name in dict.fromkeys((*builtin_chips(), run.chip.name)):
        if name == run.chip.name:
            found[name] = OnChip.of(run)
        elif name not in refused:
            try:
                other = run_of(chosen.whole(find_chip(name)), shows_fault=False)
            except Error as problem:
                refused[name] = str(problem)
                continue
            if isinstance(other, Carrier):
                with st.spinner(tr("Scheduling the trace…")):
                    found[name] = other.figures(chosen.sequence)
            elif fault := other.stopped_by:
                refused[name] = fault.message
    return Comparison(found, {name: reason for name, reason in refused.items() if name not in found})


def _titled(comparison: Comparison) -> list[charts.ChipBar]:
    return [charts.ChipBar(name, tr(x.chip.title), x.launches) for name, x in comparison.chips.items()]


def _about(sequence: SequenceFile) -> None:
    if sequence.description:
        st.caption(plain(tr(sequence.description)))
    if sequence.is_written_for_the_user:
        download_button(
            tr("Sequence file"), sequence.text, "layer.toml", tr(_FILE), key="layer-file", width="stretch"
        )
