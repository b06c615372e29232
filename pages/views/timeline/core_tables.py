"""The tables of cores and of tiles. A click on a row picks it."""

from collections.abc import Callable, Sequence
from typing import Any

import pandas as pd

from npuscope.analysis.cores import core_title, pipes_of
from npuscope.charts.selection import Selection
from npuscope.machine.architecture import Pipe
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
    cores = run.cores
    if run.trace.mix.cubes:
        cores = cores.assign(core=[core_title(run.trace, core) for core in cores["core"]])
        leading["core"] = tables.text(tr("Core"), term("core"), pinned=True)
    _table(
        "core-table", cores, leading | _figure_columns(cores, pipes_of(run)), picked.core, selection.pick_core
    )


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
    _table("tile-table", tiles, leading | _figure_columns(tiles, pipes_of(run, core)), picked.tile, pick)


def _table(
    key: str,
    rows: pd.DataFrame,
    columns: dict[str, Any],
    picked: int | None,
    pick: Callable[[int | None], None],
) -> None:
    shown = rows.assign(**{name: rows[name] * 100 for name in columns if name.endswith("_utilisation")})
    tables.table(shown, columns, most_rows=10, **tables.picking(key, picked, pick))


def _figure_columns(rows: pd.DataFrame, pipes: Sequence[Pipe]) -> dict[str, Any]:
    """Work, then busy time as bars on one scale, then waits."""
    longest = max(float(rows[f"{pipe.key}_busy_us"].to_numpy().max(initial=0)) for pipe in pipes)
    columns = {
        "bytes_in": tables.number(tr("Bytes in"), term("bytes in")),
        "bytes_out": tables.number(tr("Bytes out"), term("bytes out")),
    }
    if Pipe.CUBE in pipes:
        columns["multiply_adds"] = tables.number(tr("Multiply-adds"), term("multiply-add"))
        columns["fractal_utilisation"] = tables.number(tr("Fractals %"), term("fractal"), "%.1f")
    if Pipe.VECTOR in pipes:
        columns["vector_repeats"] = tables.number(tr("Repeats"), term("repeat"))
        columns["mask_utilisation"] = tables.number(tr("Mask %"), term("mask utilisation"), "%.1f")
    for pipe in pipes:
        columns[f"{pipe.key}_busy_us"] = tables.bar(
            tr("{pipe} busy", pipe=pipe.title),
            term("busy", pipe.title),
            tables.MICROSECONDS,
            longest or 1,
            pipe.colour,
            92,
        )
    for pipe in pipes:
        columns[f"{pipe.key}_wait_us"] = tables.number(
            tr("{pipe} wait", pipe=pipe.title), term("waiting"), tables.MICROSECONDS
        )
    columns["atomic_wait_us"] = tables.number(tr("Atomic wait"), term("atomic wait"), tables.MICROSECONDS)
    return columns
