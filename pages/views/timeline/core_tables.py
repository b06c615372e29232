"""The tables of cores and of tiles. A click on a row picks it."""

from collections.abc import Callable
from typing import Any

import pandas as pd

from npuscope.charts.selection import Selection
from npuscope.machine.architecture import PIPES
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.state import selection
from pages.widgets import tables
from pages.widgets.terms import term

_END = marked("When its last instruction ends.")


def core_table(run: Run, picked: Selection) -> None:
    leading = {
        "core": tables.number(tr("Core"), term("core"), pinned=True),
        "end_us": tables.number(tr("End"), tr(_END), tables.MICROSECONDS),
        "tiles": tables.number(tr("Tiles"), term("tile")),
    }
    _table("core-table", run.cores, leading, picked.core, selection.pick_core)


def tile_table(run: Run, core: int, picked: Selection) -> None:
    """One core's tiles. Picking one also zooms to it."""
    tiles = run.tiles[run.tiles["core"] == core]

    def pick(row: int | None) -> None:
        if row is None:
            selection.pick_core(core)
            return
        tile = tiles.iloc[row]
        selection.pick_tile(core, int(tile["tile"]))
        margin = (tile["end_us"] - tile["start_us"]) / 20
        selection.zoom((tile["start_us"] - margin, tile["end_us"] + margin))

    leading = {
        "tile": tables.number(tr("Tile"), term("tile"), pinned=True),
        "start_us": tables.number(tr("Start"), tr("When its first instruction starts."), tables.MICROSECONDS),
        "end_us": tables.number(tr("End"), tr(_END), tables.MICROSECONDS),
    }
    _table("tile-table", tiles, leading, picked.tile, pick)


def _table(
    key: str,
    rows: pd.DataFrame,
    leading: dict[str, Any],
    picked: int | None,
    pick: Callable[[int | None], None],
) -> None:
    shown = rows.assign(mask_utilisation=rows["mask_utilisation"] * 100)
    tables.table(shown, leading | _figure_columns(rows), most_rows=10, **tables.picking(key, picked, pick))


def _figure_columns(rows: pd.DataFrame) -> dict[str, Any]:
    """Work, then busy time as bars on one scale, then waits."""
    longest = max(float(rows[f"{pipe.key}_busy_us"].to_numpy().max(initial=0)) for pipe in PIPES)
    columns = {
        "bytes_in": tables.number(tr("Bytes in"), term("bytes in")),
        "bytes_out": tables.number(tr("Bytes out"), term("bytes out")),
        "vector_repeats": tables.number(tr("Repeats"), term("repeat")),
        "mask_utilisation": tables.number(tr("Mask %"), term("mask utilisation"), "%.1f"),
    }
    for pipe in PIPES:
        columns[f"{pipe.key}_busy_us"] = tables.bar(
            tr("{pipe} busy", pipe=pipe.title),
            term("busy", pipe.title),
            tables.MICROSECONDS,
            longest or 1,
            pipe.colour,
            92,
        )
    for pipe in PIPES:
        columns[f"{pipe.key}_wait_us"] = tables.number(
            tr("{pipe} wait", pipe=pipe.title), term("waiting"), tables.MICROSECONDS
        )
    columns["atomic_wait_us"] = tables.number(tr("Atomic wait"), term("atomic wait"), tables.MICROSECONDS)
    return columns
