"""A run's tables, cut, as CSV or Parquet."""

from collections.abc import Callable, Iterator
from importlib.metadata import version
from itertools import chain
from typing import BinaryIO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import csv, parquet

from npuscope.analysis.atomics import atomic_table
from npuscope.analysis.instructions import instruction_table, instructions_at
from npuscope.analysis.products import PRODUCTS
from npuscope.analysis.tables import core_table, line_table, lines_of, tile_table
from npuscope.analysis.work import utilisation
from npuscope.explain.advice import advice_table
from npuscope.explain.barriers import barrier_table
from npuscope.explain.path import path_table
from npuscope.judging.findings import finding_table
from npuscope.judging.mismatches import mismatch_table
from npuscope.output.export.cut import PIECE, Cut
from npuscope.record import Record
from npuscope.support.files.spreadsheet import as_text

_Makers = dict[str, Callable[[Record], pd.DataFrame]]

RECORDED: _Makers = {
    "instructions": instruction_table,
    "tiles": tile_table,
    "cores": core_table,
    "lines": line_table,
    "atomics": atomic_table,
    "findings": finding_table,
    "mismatches": mismatch_table,
    "critical_path": path_table,
}
"""The tables of a folder."""
TABLES: _Makers = RECORDED | {"barriers": barrier_table, "advice": advice_table}
"""The last two simulate the kernel again and again, so they are written only when named."""


def write_csv(cut: Cut, name: str, file: BinaryIO) -> None:
    for number, frame in enumerate(frames(cut, name)):
        options = csv.WriteOptions(include_header=number == 0, batch_size=8192)
        csv.write_csv(_arrow(as_text(frame)), file, options)


def write_parquet(cut: Cut, name: str, file: BinaryIO) -> None:
    tables = map(_arrow, frames(cut, name))
    first = next(tables)
    mark = {b"predicted_by": f"npuscope {version('npuscope')}".encode()}
    schema = first.schema.with_metadata(first.schema.metadata | mark)
    # Times and row numbers seldom repeat, and a dictionary of them only costs time.
    unique = [column for column in schema.names if column.endswith("_us") or column in ("row", "waited_for")]
    repeating = [column for column in schema.names if column not in unique]
    with parquet.ParquetWriter(file, schema, compression="zstd", use_dictionary=repeating) as writer:
        for table in chain([first], tables):
            writer.write_table(table)


def frames(cut: Cut, name: str) -> Iterator[pd.DataFrame]:
    """A table in pieces, of which there is at least one."""
    if name != "instructions":
        whole = _table(cut, name)
        yield from (whole[first : first + PIECE] for first in range(0, max(len(whole), 1), PIECE))
        return
    pieces = cut.pieces()
    for rows in chain([next(pieces, np.empty(0, np.int64))], pieces):
        yield instructions_at(cut.run, rows).reset_index()


def core_totals(cut: Cut) -> pd.DataFrame:
    """`run.cores`, with the work and the times of only the instructions in the cut."""
    table = core_table(cut.run).iloc[cut.live_cores].set_index("core")
    if cut.window is not None:
        sums = _summed(_lines_by_core(cut), ["core"]).reindex(table.index)
        for column in sums.columns.intersection(table.columns):
            kept = sums[column] if column.endswith("_utilisation") else sums[column].fillna(0)
            table[column] = kept.astype(table[column].dtype)
        tiles = _table(cut, "tiles")["core"].value_counts()
        table["tiles"] = tiles.reindex(table.index, fill_value=0)
        table["start_us"], table["end_us"] = (table[end].clip(*cut.window) for end in ("start_us", "end_us"))
    return table.reset_index()


def _table(cut: Cut, name: str) -> pd.DataFrame:
    if name == "cores":
        return core_totals(cut)
    if name == "lines" and not cut.is_whole:
        return _summed(_lines_by_core(cut).drop(columns="core"), ["file", "line", "source"]).reset_index()
    table = TABLES[name](cut.run)
    if cut.is_whole or "core" not in table:
        return table
    kept = (table["core"].isin(cut.cores) | table["core"].isna()).to_numpy(bool)
    if "end_us" in table:
        kept = kept & cut.meets(table["ready_us" if "ready_us" in table else "start_us"], table["end_us"])
    return table[kept]


def _lines_by_core(cut: Cut) -> pd.DataFrame:
    none = np.empty(0, np.int64)
    parts = [lines_of(cut.run, 0, none).assign(core=0)]
    for core in cut.live_cores:
        rows = None if cut.window is None else np.concatenate([none, *cut.pieces(np.array([core]))])
        parts.append(lines_of(cut.run, core, rows).assign(core=core))
    return pd.concat(parts)


def _summed(lines: pd.DataFrame, keys: list[str]) -> pd.DataFrame:
    sums = lines.groupby(keys).sum(numeric_only=True)
    if "fractal_utilisation" in sums:
        sums["fractal_utilisation"] = utilisation(*(sums[name] for name in PRODUCTS))
    return sums.assign(mask_utilisation=utilisation(sums["active_lanes"], sums["total_lanes"]))


def _arrow(frame: pd.DataFrame) -> pa.Table:
    # A column of any objects, such as the values of knobs, has no one type but text.
    mixed = [name for name, kind in frame.dtypes.items() if kind == np.dtype(object)]
    text = frame.astype(dict.fromkeys(mixed, "string"))
    return pa.Table.from_pandas(text, preserve_index=False, nthreads=1)
