"""Work and time by core, by tile and by source line.

All three tables have the columns `instructions`, `bytes_in`, `bytes_out`, `vector_repeats`, `active_lanes`,
`total_lanes`, `mask_utilisation`, `PIPE_busy_us` and `PIPE_wait_us` for each pipe, and `atomic_wait_us`.
Where a launch has Cube cores, they have those of `product_columns` too.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.buffers import reserved_figures
from npuscope.analysis.cores import cores_behind
from npuscope.analysis.products import product_columns
from npuscope.analysis.start_up import start_up_by_line, without_start_up
from npuscope.analysis.tiles import NO_TILE, tile_map
from npuscope.analysis.totals import Totals, add_up, add_up_by_line
from npuscope.analysis.work import COUNTS, form_lines, rows_of, utilisation
from npuscope.machine.isa import Op
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered


@remembered
def core_table(run: Record) -> pd.DataFrame:
    """Led by `core`, `start_us`, `end_us`, `tiles` and the bytes reserved."""
    trace, timeline, tiles = run.trace, run.timeline, tile_map(run)
    totals = add_up(run, tiles.group, tiles.core, trace.cores)
    leading = {
        "core": np.arange(trace.cores),
        **(_kind_columns(trace) if trace.mix.cubes else {}),
        "start_us": timeline.core_start,
        "end_us": timeline.core_end,
        "tiles": np.bincount(tiles.core[tiles.tile != NO_TILE], minlength=trace.cores),
        **reserved_figures(trace),
    }
    return _table(trace, leading, totals, np.ones(trace.cores, bool), trace.core_of)


def _kind_columns(trace: Trace) -> dict[str, Any]:
    cores = np.arange(trace.cores)
    return {
        "kind": np.array([trace.mix.kind_of(core).name for core in cores.tolist()]),
        "block": cores // trace.mix.size,
    }


@remembered
def tile_table(run: Record) -> pd.DataFrame:
    """Led by `core`, `tile`, `start_us`, `end_us`, `first_row` and `last_row`."""
    tiles = tile_map(run)
    groups = len(tiles.core)
    totals = add_up(run, tiles.group, np.arange(groups, dtype=np.int32), groups)
    leading = {"core": tiles.core.astype(np.int64), "tile": tiles.tile.astype(np.int64)}
    leading |= {name: totals[name] for name in ("start_us", "end_us", "first_row", "last_row")}
    return _table(run.trace, leading, totals, tiles.tile != NO_TILE, tiles.group.__getitem__)


@remembered
def line_table(run: Record) -> pd.DataFrame:
    return lines_of(run)


def lines_of(run: Record, core: int | None = None, rows: NDArray[np.int64] | None = None) -> pd.DataFrame:
    """Led by `file`, `line`, `source`, `busy_us` and `wait_us` of all pipes, and `start_up_us`.

    It covers all cores, or one, or some `rows` of that one, such as a tile's.
    """
    trace, chip = run.trace, run.chip
    places, totals = add_up_by_line(run, core, rows)
    texts = {file: text.split("\n") for file, text in trace.sources.items()}
    leading = {
        "file": pd.array([file for file, _ in places], "str"),
        "line": np.array([line for _, line in places], np.int64),
        "source": pd.array(["".join(texts.get(file, [])[n - 1 : n]).strip() for file, n in places], "str"),
        "busy_us": totals["busy"].sum(axis=1),
        "wait_us": totals["wait"].sum(axis=1),
        "start_up_us": start_up_by_line(trace, chip, core, rows),
    }
    line_of_form, kept = form_lines(trace)[1], totals["counts"][:, 0] > 0
    return _table(trace, leading, totals, kept, lambda mmads: line_of_form[trace.form[mmads]], core, rows)


@remembered
def lines_per_core(run: Record) -> pd.DataFrame:
    """`line_table` without start-up, with each time as the mean of the kinds of core that run the line."""
    lines, (places, line_of_form) = without_start_up(line_table(run)), form_lines(run.trace)
    behind = dict(zip(places, cores_behind(run, line_of_form, len(places)).tolist(), strict=True))
    cores = [behind[place] for place in zip(lines["file"], lines["line"], strict=True)]
    return lines.assign(**{name: lines[name] / cores for name in lines if str(name).endswith("_us")})  # type: ignore[arg-type]


def _table(
    trace: Trace,
    leading: dict[str, Any],
    totals: Totals,
    kept: NDArray[np.bool_],
    group_of: Callable[[NDArray[np.int64]], NDArray[Any]],
    core: int | None = None,
    rows: NDArray[np.int64] | None = None,
) -> pd.DataFrame:
    columns = leading | dict(zip(COUNTS, totals["counts"].T, strict=True))
    columns["mask_utilisation"] = utilisation(columns["active_lanes"], columns["total_lanes"])
    if trace.mix.cubes:
        mmads = rows_of(trace, trace.forms["op"] == Op.MMAD, core)
        mmads = mmads if rows is None else np.intersect1d(mmads, rows)
        columns |= product_columns(trace, mmads, group_of(mmads), len(totals))
    for state in ("busy", "wait"):
        columns |= {f"{pipe.key}_{state}_us": totals[state][:, pipe] for pipe in trace.pipes}
    columns["atomic_wait_us"] = totals["atomic_wait_us"]
    return pd.DataFrame({name: column[kept] for name, column in columns.items()}, copy=False)
