"""The tables of cores and of tiles. A click on a row picks it."""

from collections.abc import Callable
from typing import Any

import pandas as pd
import streamlit as st

from npuscope.analysis.work import PIPES as PIPE_COLUMNS
from npuscope.charts.theme import PIPE_COLOURS, PIPE_NAMES, PIPES
from npuscope.run import Run
from pages.widgets import selection
from pages.widgets.terms import TERMS

_MICROSECONDS = "%,.2f"
_ROW_PIXELS = 26


def core_table(run: Run, height: int) -> None:
    _table(
        run.cores,
        "cores",
        ["core", "end_us", "tiles"],
        height,
        lambda row: selection.pick_core(int(row["core"])),
    )


def tile_table(run: Run, core: int, height: int) -> None:
    """One core's tiles. Picking one also zooms to it."""

    def pick(row: Any) -> None:
        selection.pick_tile(core, int(row["tile"]))
        margin = (row["end_us"] - row["start_us"]) / 20
        selection.zoom((row["start_us"] - margin, row["end_us"] + margin))

    _table(run.tiles[run.tiles["core"] == core], "tiles", ["tile", "start_us", "end_us"], height, pick)


def _table(
    table: pd.DataFrame, key: str, leading: list[str], height: int, pick: Callable[[Any], None]
) -> None:
    def picked() -> None:
        for row, _ in st.session_state[key].selection.cells:
            pick(table.iloc[row])

    figures = _figure_columns(table)
    columns = {name: _LEADING[name] for name in leading} | figures
    st.dataframe(
        table[list(columns)].assign(mask_utilisation=table["mask_utilisation"] * 100),
        key=key,
        height="content" if (len(table) + 1) * _ROW_PIXELS < height else height,
        row_height=_ROW_PIXELS,
        hide_index=True,
        column_order=list(columns),
        column_config=columns,
        placeholder="–",
        on_select=picked,
        selection_mode="single-cell",
    )


def _number(label: str, help: str, format: str = "%,d", **options: Any) -> Any:
    return st.column_config.NumberColumn(label, help=help, format=format, **options)


_LEADING = {
    "core": _number("Core", TERMS["core"], pinned=True),
    "tile": _number("Tile", TERMS["tile"], pinned=True),
    "tiles": _number("Tiles", TERMS["tile"]),
    "start_us": _number("Start", "When its first instruction starts.", _MICROSECONDS),
    "end_us": _number("End", "When its last instruction ends.", _MICROSECONDS),
}


def _figure_columns(table: pd.DataFrame) -> dict[str, Any]:
    """Work, then busy time as bars on one scale, then waits."""
    names = {pipe: PIPE_COLUMNS[pipe] for pipe in PIPES}
    longest = max((table[f"{name}_busy_us"].to_numpy().max(initial=0) for name in names.values()), default=0)
    columns = {
        "bytes_in": _number("In B", TERMS["bytes in"]),
        "bytes_out": _number("Out B", TERMS["bytes out"]),
        "vector_repeats": _number("Repeats", TERMS["repeat"]),
        "mask_utilisation": _number("Mask %", TERMS["mask utilisation"], "%.1f"),
    }
    for pipe, name in names.items():
        columns[f"{name}_busy_us"] = st.column_config.ProgressColumn(
            f"{PIPE_NAMES[pipe]} busy",
            help=f"{TERMS['busy']} {TERMS[PIPE_NAMES[pipe]]}",
            format=_MICROSECONDS,
            max_value=float(longest) or 1.0,
            color=PIPE_COLOURS[pipe],
            width=98,
        )
    for pipe, name in names.items():
        columns[f"{name}_wait_us"] = _number(f"{PIPE_NAMES[pipe]} wait", TERMS["waiting"], _MICROSECONDS)
    columns["atomic_wait_us"] = _number("Atomic wait", TERMS["atomic wait"], _MICROSECONDS)
    return columns
