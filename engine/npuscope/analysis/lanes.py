"""Vector repeats and idle lanes, within any core, tile or source line."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.instructions import describe_forms
from npuscope.analysis.tiles import NO_TILE, TileMap
from npuscope.analysis.work import core_rows, form_work, issue_counts, utilisation
from npuscope.machine.isa import Op
from npuscope.machine.picking import picked_pieces
from npuscope.machine.trace import FORM_FIELDS, Trace
from npuscope.support.jit import compiled

WORK = ["vector_repeats", "active_lanes", "total_lanes"]
_WORK = len(WORK)
_LANE_PATTERN = ["repeats", "lanes", "last_lanes", "mask_low", "mask_high", "body"]


def vector_instructions(trace: Trace, tiles: TileMap, core: int | None, tile: int | None) -> pd.DataFrame:
    """The vector instructions of a tile, a core or the whole run, those with most repeats first.

    Instructions that differ only in their addresses share a row: `form` is one of theirs, `repeats` is
    that of one issue, and WORK covers all `issues`.
    """
    if core is None or tile is None:
        issues = issue_counts(trace, core)
    else:
        issues = np.bincount(trace.form[tiles.rows(trace, core, tile)], minlength=len(trace.forms))
    work = form_work(trace)
    forms = np.flatnonzero(issues * work["total_lanes"])
    described = describe_forms(trace, forms) | {name: trace.forms[name][forms] for name in _LANE_PATTERN}
    totals = {"issues": issues[forms]} | {name: (issues * work[name])[forms] for name in WORK}
    table = pd.DataFrame(described | totals | {"form": forms})
    alike = table.groupby(list(described), observed=True, dropna=False)
    table = alike.agg(dict.fromkeys(totals, "sum") | {"form": "first"}).reset_index()
    return with_utilisation(
        table.sort_values("vector_repeats", ascending=False, kind="stable", ignore_index=True)
    )


def numbers_in_links(trace: Trace) -> NDArray[np.int64]:
    """By form: its number if calls from one line were alike, whatever led to them. Links name it by that."""
    firsts: dict[tuple[str, int, str], int] = {}
    sites = [firsts.setdefault((site.file, site.line, site.name), len(firsts)) for site in trace.sites]
    forms = trace.forms.copy()
    forms["site"] = np.array(sites, np.int64)[forms["site"]]
    keys = np.column_stack([forms["op"] == Op.VECTOR_FUNCTION, *(forms[name] for name in FORM_FIELDS)])
    return np.unique(keys, axis=0, return_inverse=True)[1]


def vector_work_by_tile(trace: Trace, tiles: TileMap, file: str | None, line: int | None) -> pd.DataFrame:
    """`core`, `tile` and the columns of WORK, for one source line or for all."""
    work = form_work(trace)
    counted = np.array([line is None or (site.file, site.line) == (file, line) for site in trace.sites], bool)
    weights = np.stack([work[name] * counted[trace.forms["site"]] for name in WORK], axis=1)
    sums = np.zeros((len(tiles.core), _WORK), np.int64)
    _add_work(sums, tiles.group, trace.form, weights)
    table = pd.DataFrame({"core": tiles.core, "tile": tiles.tile} | dict(zip(WORK, sums.T, strict=True)))
    return table[(tiles.tile != NO_TILE) & ~trace.mix.is_cube(tiles.core)]


def with_utilisation(table: pd.DataFrame) -> pd.DataFrame:
    """Adds `mask_utilisation`, and `idle_repeats`: the repeats that the idle lanes add up to."""
    share = utilisation(table["active_lanes"], table["total_lanes"])
    return table.assign(mask_utilisation=share, idle_repeats=table["vector_repeats"] * (1 - share.fillna(1)))


def first_issue(trace: Trace, tiles: TileMap, form: int, core: int | None, tile: int | None) -> int:
    """The first row of that form in a tile, a core or the whole run, which must have one."""
    if core is None or tile is None:
        return int(next(picked_pieces(trace, np.arange(len(trace.forms)) == form, core_rows(trace, core)))[0])
    rows = tiles.rows(trace, core, tile)
    return int(rows[np.argmax(trace.form[rows] == form)])


@compiled
def _add_work(
    sums: NDArray[np.int64], group: NDArray[np.int32], form: NDArray[np.int32], weights: NDArray[np.int64]
) -> None:
    for row in range(len(form)):
        for column in range(_WORK):
            sums[group[row], column] += weights[form[row], column]
