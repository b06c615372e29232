"""Where a run's outputs differ from the reference, grouped by the core, tile and tail that stored them."""

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from npuscope.analysis.cores import cores_words
from npuscope.analysis.tiles import tile_map
from npuscope.analysis.wording import numbered
from npuscope.checks import pipes
from npuscope.checks.gm_walk import GmWalk
from npuscope.checks.subject import Subject
from npuscope.judging.outputs import wrong_elements
from npuscope.judging.stores import tensor_number
from npuscope.judging.verify import alike, value_text
from npuscope.machine.trace import Trace
from npuscope.record import Record, remembered
from npuscope.support.translation import tr, trn

_COLUMNS = {
    "output": "str",
    "core": "Int64",
    "tile": "Int64",
    "tail": "bool",
    "stored": "bool",
    "wrong": "int64",
    "first": "int64",
    "last": "int64",
    "got": "str",
    "expected": "str",
    "largest_error": "float64",
    "row": "int64",
}


@remembered
def mismatch_table(run: Record) -> pd.DataFrame:
    """One row for each group of wrong elements. docs/checks.md defines the columns."""
    tables = [pd.DataFrame(columns=list(_COLUMNS))]
    gm = None
    for name, expected in run.expected.items():
        if not alike(run.outputs[name], expected):
            continue
        wrong = np.flatnonzero(wrong_elements(run, name, expected))
        if len(wrong):
            gm = gm or _walk(run.trace)
            tables.append(_groups(run, gm, name, wrong))
    return pd.concat([table.astype(_COLUMNS) for table in tables], ignore_index=True)


def _walk(trace: Trace) -> GmWalk:
    subject = Subject(trace)
    return GmWalk(subject, pipes.walk(subject))


def _stores(
    gm: GmWalk, number: int, offsets: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """The row that stored each byte, or else the nearest stored byte before it; and which of the two."""
    if not gm.subject.trace.tensors[number].written:
        return np.full(len(offsets), -1), np.zeros(len(offsets), bool)
    rows, starts = gm.last_stores, gm.cells.starts
    cell = np.searchsorted(starts, gm.bases[number] + offsets, "right") - 1
    before = np.maximum.accumulate(np.where(rows >= 0, np.arange(len(rows)), 0))[cell]
    return np.where(starts[before] >= gm.bases[number], rows[before], -1), rows[cell] >= 0


def _tail_forms(subject: Subject) -> NDArray[np.bool_]:
    """The forms that move less than the longest store of their line."""
    forms, lines = subject.trace.forms, subject.line_of_form
    longest = np.zeros(len(subject.lines), np.int64)
    np.maximum.at(longest, lines, forms["gm_bytes"] * forms["writes_gm"])
    return forms["gm_bytes"] < longest[lines]


def _groups(run: Record, gm: GmWalk, name: str, wrong: NDArray[np.int64]) -> pd.DataFrame:
    actual, expected = np.ravel(run.outputs[name]), np.ravel(run.expected[name])
    rows, stored = _stores(gm, tensor_number(run.trace, name), wrong * actual.itemsize)
    with np.errstate(all="ignore"):
        error = np.abs(actual[wrong].astype(np.float64) - expected[wrong].astype(np.float64))

    # Neighbours nearly always share a store, so they are summed up before they are grouped.
    heads = np.flatnonzero(np.r_[True, (rows[1:] != rows[:-1]) | (stored[1:] != stored[:-1])])
    ends, rows = np.r_[heads[1:], len(wrong)], rows[heads]
    stretches = pd.DataFrame({"stored": stored[heads], "wrong": ends - heads, "row": rows})
    stretches = stretches.assign(
        first=wrong[heads], last=wrong[ends - 1], error=np.fmax.reduceat(error, heads)
    )
    stretches["core"] = stretches["tile"] = pd.array([None] * len(rows), "Int64")
    stretches["tail"] = False
    if (known := rows >= 0).any():
        group = tile_map(run).group[rows[known]]
        stretches.loc[known, "core"] = tile_map(run).core[group]
        stretches.loc[known, "tile"] = tile_map(run).tile[group]
        stretches.loc[known, "tail"] = _tail_forms(gm.subject)[run.trace.form[rows[known]]]
    table = (
        stretches.groupby(["core", "tile", "tail", "stored"], dropna=False, sort=False)
        .agg(
            wrong=("wrong", "sum"),
            first=("first", "min"),
            last=("last", "max"),
            largest_error=("error", "max"),
            row=("row", "first"),
        )
        .reset_index()
    )
    got, wanted = (list(map(value_text, array[table["first"].to_numpy()])) for array in (actual, expected))
    return table.assign(output=name, got=got, expected=wanted)[list(_COLUMNS)]


def summaries(run: Record, table: pd.DataFrame) -> list[str]:
    """For each wrong output, a sentence on what its wrong elements have in common."""
    sentences = []
    for name, expected in run.expected.items():
        actual, expected, groups = run.outputs[name], np.asarray(expected), table[table["output"] == name]
        if not alike(actual, expected):
            sentences.append(
                tr(
                    "{name} is {dtype} of shape {shape}, but the reference gives {its_dtype} of shape "
                    "{its_shape}.",
                    name=name,
                    dtype=actual.dtype.name,
                    shape=actual.shape,
                    its_dtype=expected.dtype.name,
                    its_shape=expected.shape,
                )
            )
        elif 0 < (wrong := int(groups["wrong"].sum())) < actual.size:
            sentences.append(
                trn(
                    "{count:,} of the {size:,} elements of {name} is wrong{pattern}.",
                    "{count:,} of the {size:,} elements of {name} are wrong{pattern}.",
                    wrong,
                    size=actual.size,
                    name=name,
                    pattern=_pattern(run, groups),
                )
            )
        elif wrong:
            sentences.append(
                tr("Every element of {name} is wrong.", name=name)
                if wrong > 1
                else tr("{name} is wrong.", name=name)
            )
    return sentences


def _pattern(run: Record, groups: pd.DataFrame) -> str:
    wrong = int(groups["wrong"].sum())
    if not groups["stored"].any():
        return trn(": no instruction stores it", ": no instruction stores them", wrong)
    cores, tiles = groups["core"].dropna().unique().to_numpy(np.int64), groups["tile"].dropna().unique()
    part = ""
    if groups["tail"].all():
        part = tr("a tail")
    elif len(tiles) < tile_map(run).tile.max() + 1:
        part = numbered("tile", tiles)
    # Of a mixed kernel, the cores of one kind store an output.
    mix = run.trace.mix
    if len(cores) >= run.trace.blocks * (mix.cubes if mix.is_cube(cores).all() else mix.vectors):
        return trn(", in {part}", ", all in {part}", wrong, part=part) if part else ""
    on = cores_words(run.trace, cores, most=8)
    if not part:
        return trn(", on {cores}", ", all on {cores}", wrong, cores=on)
    return trn(", in {part} on {cores}", ", all in {part} on {cores}", wrong, part=part, cores=on)
