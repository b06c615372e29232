"""The Device page."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.wording import counted, format_percent, format_time
from npuscope.machine.architecture import VECTOR_CORE
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.captures import Capture, charts
from npuscope.measured.captures.clock import chip_hint, likeliest_chip
from npuscope.measured.captures.matching import matches
from npuscope.measured.captures.ranking import MEANINGS, RATIOS, TINY, label, lacks_times, places_of, verdict
from npuscope.support.files.spreadsheet import as_text
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip
from pages.sidebar.chips import chip_titles
from pages.state import settings
from pages.views.device import beside, fitting, source
from pages.widgets import tables
from pages.widgets.buttons import download_button
from pages.widgets.chart import chart
from pages.widgets.text import Figure, figure_row, headline, plain, section

_MOST_TABLE_ROWS = 2000
_SAVING = "The time beyond a launch and the bytes at the speed that HBM sustains. It is an upper bound."
_ROOF = "The least bytes that an operator must move, over its time, as a share of HBM's rated bandwidth."


def show() -> None:
    held = source.current()
    if held is None:
        source.invite()
        return
    capture, top = held.capture, st.container()
    chip = _toolbar(capture)
    ranking = capture.ranking(chip)
    matched = matches(capture.operators, chip, capture.name)
    row, _ = beside.picked_row(ranking, matched)
    if row in matched:
        matched[row] = replace(matched[row], l2=beside.chosen_l2() or matched[row].l2)
    with top:
        headline(f"Predicted, not measured. {verdict(ranking)}" if capture.predicted else verdict(ranking))
        _figures(capture, ranking, len(matched))
    _charts(ranking, chip, row)
    run = beside.show(held, ranking, matched, chip)
    _table(capture, ranking, matched)
    fitting.show(held, matched, chip, row, run)


def _toolbar(capture: Capture) -> Chip:
    hinted = likeliest_chip(capture.clock).name
    with st.container(horizontal=True, vertical_alignment="center"):
        with st.popover("Another capture", icon=":material/folder_open:"), st.container(width=640):
            source.controls()
        name = settings.choice(
            "capture.chip",
            "The device's chip",
            chip_titles(),
            hinted,
            label_visibility="collapsed",
            width=160,
        )
        chip = find_chip(name)
        sentences = [f"{capture.name}.", chip_hint(capture.clock, chip), *capture.notes]
        st.container().caption(plain(" ".join(sentences)))
    return chip


def _figures(capture: Capture, ranking: pd.DataFrame, matched: int) -> None:
    total, known = ranking["total_us"].sum(), ranking[ranking["bytes"].notna()]
    roof = [
        Figure("Possible saving", format_time(known["saving_us"].sum()), _SAVING),
        Figure(
            "Bandwidth use",
            format_percent((known["roof_share"] * known["total_us"]).sum() / (known["total_us"].sum() or 1)),
            _ROOF,
        ),
        Figure(
            "Launch-bound",
            format_percent(known.loc[known["standing"] == TINY, "total_us"].sum() / total),
            "The share of the time in short tasks whose bytes take less time than their launch.",
        ),
    ]
    figure_row(
        Figure("Tasks", f"{len(capture.tasks):,}", "Launches on the vector cores."),
        Figure(
            "Operators", f"{len(ranking):,}", "Sets of tasks with one type, shapes, dtypes and block count."
        ),
        Figure("Total time", format_time(total), "The sum of the tasks' durations."),
        *(roof if len(known) else []),
        Figure("With a built-in match", f"{matched:,}", "Operators that a built-in kernel can stand in for."),
        Figure("Skipped rows", f"{sum(capture.skipped.values()):,}", "The table below says why."),
    )


def _charts(ranking: pd.DataFrame, chip: Chip, row: int) -> None:
    has_bytes = bool(ranking["bytes"].notna().any())
    columns = st.columns(1 + has_bytes, gap="large")
    with columns[0]:
        section(
            "Where time could be saved" if has_bytes else "Where the time goes",
            "Click an operator to set it beside a prediction.",
        )
        alt = "The time of the first operators"
        chart(charts.savings(ranking, row), "capture-savings", on_click=beside.pick, alt=alt)
    if has_bytes:
        with columns[1]:
            section(
                "Bandwidth of each operator",
                "A larger point took more time. The dotted line is a launch plus the bytes at the speed that "
                "HBM sustains. Points above the roof were served by L2.",
            )
            alt = "Bandwidth against bytes"
            chart(charts.roof(ranking, chip, row), "capture-roof", on_click=beside.pick, alt=alt)


def _counter_columns() -> dict[str, Any]:
    ratios = zip(RATIOS, sorted(VECTOR_CORE.pipes), strict=True)
    return {
        "cycles": tables.number("Cycles"),
        **{name: tables.number(f"{pipe.title} %", format="%.1f") for name, pipe in ratios},
    }


def _table(capture: Capture, ranking: pd.DataFrame, matched: Mapping[int, Measurement]) -> None:
    shown = ranking.head(_MOST_TABLE_ROWS)
    with st.container(horizontal=True, vertical_alignment="center"):
        section("Operators" if len(shown) == len(ranking) else f"The first {len(shown):,} operators")
        st.space("stretch")
        download_button(
            "Download the ranking",
            lambda: as_text(ranking.reset_index()).to_csv(index=False, float_format="%.8g"),
            "ranking.csv",
            mime="text/csv",
            type="tertiary",
        )
    columns = {
        "row": tables.number("Row", format="%d", pinned=True, width=48),
        "label": tables.text("Operator", width=130 if (shown["inputs"] != "").any() else 440),
        "inputs": tables.text("Inputs", width=230),
        "blocks": tables.number("Blocks"),
        **{name: tables.number(name.capitalize(), format="%d") for name in places_of(ranking)},
        "launches": tables.number("Launches"),
        "task_us": tables.number(
            "Median µs", "The row's times are those of its median launch.", tables.MICROSECONDS
        ),
        "total_us": tables.number("Total µs", "The sum of the tasks' durations.", "%,.1f"),
        "percent": tables.number("Bandwidth %", _ROOF, "%.1f"),
        "saving_us": tables.number("Saving µs", _SAVING, "%,.1f"),
        "standing": tables.text("Standing"),
        **(_counter_columns() if lacks_times(shown).any() else {}),
        "match": tables.text("Match", width=76),
        "note": tables.text("Note", width="large"),
    }
    table = shown.assign(
        label=shown.apply(label, axis=1),
        **{name: 100 * shown[name] for name in RATIOS},
        percent=100 * shown["roof_share"],
        blocks=shown["blocks"].where(shown["blocks"] > 0),
        match=[matched[row].kernel if row in matched else "" for row in shown.index],
    ).reset_index()[list(columns)]
    filled = (table.notna() & (table != "")).any()
    tables.table(as_text(table), {name: column for name, column in columns.items() if filled[name]})
    meanings = [f"**{each.capitalize()}.** {MEANINGS[each]}" for each in shown["standing"].unique()]
    skipped = [
        plain(f"Skipped {counted(count, 'row')}: {reason}.") for reason, count in capture.skipped.items()
    ]
    for place, lines in zip(st.columns([3, 2], gap="large"), (meanings, skipped), strict=True):
        place.caption("  \n".join(lines))
