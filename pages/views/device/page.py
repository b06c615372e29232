"""The Device page."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import counted, format_percent, format_time, sentences
from npuscope.machine.architecture import VECTOR_CORE
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.captures import Capture, charts
from npuscope.measured.captures.clock import chip_hint, likeliest_chip
from npuscope.measured.captures.matching import matches
from npuscope.measured.captures.ranking import (
    MEANINGS,
    RATIOS,
    TINY,
    heading,
    in_words,
    label,
    lacks_times,
    places_of,
    verdict,
)
from npuscope.support.files.spreadsheet import as_text
from npuscope.support.translation import marked, tr, trp
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar.chips import chip_titles
from pages.state import screen, settings
from pages.views.device import beside, fitting, source
from pages.widgets import tables
from pages.widgets.buttons import download_button
from pages.widgets.chart import chart
from pages.widgets.text import Figure, figure_row, headline, plain, section

_MOST_TABLE_ROWS = 2000
_SAVING = marked(
    "The time beyond a launch and the bytes at the speed that HBM sustains, or the Cube's work if that takes "
    "longer. It is an upper bound."
)
_ROOF = marked(
    "The least bytes that an operator must move, over its time, as a share of HBM's rated bandwidth."
)


def show() -> None:
    held = source.current()
    if held is None:
        source.invite()
        return
    capture, top = held.capture, st.container()
    if held.origin == "upload":
        screen.current().left_out = (capture.title,)
    chip = _toolbar(capture, held.origin == "demo")
    ranking = capture.ranking(chip)
    matched = matches(capture.operators, chip, capture.name)
    row, _ = beside.picked_row(ranking, matched)
    if row in matched:
        matched[row] = replace(matched[row], l2=beside.chosen_l2() or matched[row].l2)
    with top:
        headline(sentences(tr("Predicted, not measured.") * capture.predicted, verdict(ranking)))
        _figures(capture, ranking, len(matched))
    _charts(ranking, chip, row)
    run = beside.show(held, ranking, matched, chip)
    _table(capture, ranking, matched)
    fitting.show(held, matched, chip, row, run)


def _toolbar(capture: Capture, is_demo: bool) -> Chip:
    hinted = likeliest_chip(capture.clock).name
    with st.container(horizontal=True, vertical_alignment="center"):
        with (
            st.popover(tr("Another capture"), key="capture-another", icon=":material/folder_open:"),
            st.container(width=640),
        ):
            source.controls()
        name = settings.choice(
            "capture.chip",
            tr("The device's chip"),
            chip_titles(),
            hinted,
            label_visibility="collapsed",
            width=160,
        )
        chip = find_chip(name)
        title = tr("{title}.", title=tr("Demo of predicted times") if is_demo else capture.title)
        st.container().caption(plain(sentences(title, chip_hint(capture.clock, chip), *capture.notes)))
    return chip


def _figures(capture: Capture, ranking: pd.DataFrame, matched: int) -> None:
    total, known = ranking["total_us"].sum(), ranking[ranking["bytes"].notna()]
    roof = [
        Figure(tr("Possible saving"), format_time(known["saving_us"].sum()), tr(_SAVING)),
        Figure(
            tr("Bandwidth use"),
            format_percent((known["roof_share"] * known["total_us"]).sum() / (known["total_us"].sum() or 1)),
            tr(_ROOF),
        ),
        Figure(
            tr("Launch-bound"),
            format_percent(known.loc[known["standing"] == TINY, "total_us"].sum() / total),
            tr("The share of the time in short tasks whose bytes take less time than their launch."),
        ),
    ]
    figure_row(
        Figure(tr("Tasks"), f"{len(capture.tasks):,}", tr("Launches on the vector and Cube cores.")),
        Figure(
            tr("Operators"),
            f"{len(ranking):,}",
            tr("Sets of tasks with one type, shapes, dtypes and block count."),
        ),
        Figure(tr("Total time"), format_time(total), tr("The sum of the tasks' durations.")),
        *(roof if len(known) else []),
        Figure(
            tr("With a built-in match"),
            f"{matched:,}",
            tr("Operators that a built-in kernel can stand in for."),
        ),
        Figure(tr("Skipped rows"), f"{sum(capture.skipped.values()):,}", tr("The table below says why.")),
    )


def _charts(ranking: pd.DataFrame, chip: Chip, row: int) -> None:
    has_bytes = bool(ranking["bytes"].notna().any())
    columns = st.columns(1 + has_bytes, gap="large")
    with columns[0]:
        section(
            tr("Where time could be saved") if has_bytes else tr("Where the time goes"),
            tr("Click an operator to set it beside a prediction."),
        )
        alt = tr("The time of the first operators")
        chart(charts.savings(ranking, row), "capture-savings", on_click=beside.pick, alt=alt)
    if has_bytes:
        with columns[1]:
            section(
                tr("Bandwidth of each operator"),
                tr(
                    "A larger point took more time. The dotted line is a launch plus the bytes at the "
                    "speed that HBM sustains. Points above the roof were served by L2."
                ),
            )
            alt = tr("Bandwidth against bytes")
            chart(charts.roof(ranking, chip, row), "capture-roof", on_click=beside.pick, alt=alt)


def _counter_columns() -> dict[str, Any]:
    ratios = zip(RATIOS, sorted(VECTOR_CORE.pipes), strict=True)
    return {
        "cycles": tables.number(tr("Cycles")),
        **{name: tables.number(f"{pipe.title} %", format="%.1f") for name, pipe in ratios},
    }


def _table(capture: Capture, ranking: pd.DataFrame, matched: Mapping[int, Measurement]) -> None:
    shown = ranking.head(_MOST_TABLE_ROWS)
    places = beside.place_titles()
    with st.container(horizontal=True, vertical_alignment="center"):
        section(
            tr("Operators")
            if len(shown) == len(ranking)
            else tr("The first {count:,} operators", count=len(shown))
        )
        st.space("stretch")
        download_button(
            tr("Download the ranking"),
            lambda: as_text(ranking.reset_index()).to_csv(index=False, float_format="%.8g"),
            "ranking.csv",
            mime="text/csv",
            type="tertiary",
        )
    columns = {
        "row": tables.number(trp("table", "Row"), format="%d", pinned=True, width=48),
        "label": tables.text(tr("Operator"), width=130 if (shown["inputs"] != "").any() else 440),
        "inputs": tables.text(tr("Inputs"), width=230),
        "blocks": tables.number(tr("Blocks")),
        **{name: tables.number(heading(places[name]), format="%d") for name in places_of(ranking)},
        "launches": tables.number(tr("Launches")),
        "task_us": tables.number(
            tr("Median µs"), tr("The row's times are those of its median launch."), tables.MICROSECONDS
        ),
        "total_us": tables.number(tr("Total µs"), tr("The sum of the tasks' durations."), "%,.1f"),
        "percent": tables.number(tr("Bandwidth %"), tr(_ROOF), "%.1f"),
        "saving_us": tables.number(tr("Saving µs"), tr(_SAVING), "%,.1f"),
        "standing": tables.text(tr("Standing")),
        **(_counter_columns() if lacks_times(shown).any() else {}),
        "match": tables.text(tr("Match"), width=76),
        "note": tables.text(tr("Note"), width="large"),
    }
    table = (
        in_words(shown)
        .assign(
            label=shown.apply(label, axis=1),
            **{name: 100 * shown[name] for name in RATIOS},
            percent=100 * shown["roof_share"],
            blocks=shown["blocks"].where(shown["blocks"] > 0),
            match=[matched[row].kernel if row in matched else "" for row in shown.index],
        )
        .reset_index()[list(columns)]
    )
    filled = (table.notna() & (table != "")).any()
    tables.table(as_text(table), {name: column for name, column in columns.items() if filled[name]})
    meanings = [
        tr("**{standing}.** {meaning}", standing=heading(tr(each)), meaning=tr(MEANINGS[each]))
        for each in shown["standing"].unique()
    ]
    skipped = [
        plain(tr("Skipped {rows}: {reason}.", rows=counted(count, "row"), reason=reason))
        for reason, count in capture.skipped.items()
    ]
    for place, lines in zip(st.columns([3, 2], gap="large"), (meanings, skipped), strict=True):
        place.caption("  \n".join(lines))
