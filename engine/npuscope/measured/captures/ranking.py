"""Operators under the bandwidth roof: how near each comes, and the time that reaching it would save."""

import math
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from npuscope.analysis.wording import counted, format_percent, format_time, shortened
from npuscope.measured.calibration.measurements import TIMES
from npuscope.measured.captures.files import Bounds
from npuscope.measured.captures.tensors import FILL, described, read_tensors, traffic
from npuscope.output.profiler import CUBE_TIME_COLUMNS, RATIO_COLUMNS
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip

BELOW, NEAR, ABOVE, TINY, UNKNOWN = (
    marked("below the roof"),
    marked("at the roof"),
    marked("above the roof"),
    marked("launch-bound"),
    marked("unknown"),
)
MEANINGS = {
    BELOW: marked(
        "Slower than its bytes require. Arithmetic may be the reason, which this ranking cannot see."
    ),
    NEAR: marked("As fast as HBM delivers its bytes or its Cube multiplies, or nearly."),
    ABOVE: marked("Faster than HBM is rated for, so L2 served some of its bytes."),
    TINY: marked("Its bytes take less time than a launch, and it is short. Only fusing it away would help."),
    UNKNOWN: marked("Its bytes are not known, or its time on the Cube."),
}
PREDICTED = marked("These times were predicted by npuscope, not measured on a device.")
NO_SHAPES = marked("no shapes")
_NEAR_SHARE = 0.1
"""Of a task's time: less than this to save counts as nothing worth having."""
_TINY_LAUNCHES = 4
_IMPOSSIBLE = marked("even L2 could not move all of its tensors so fast: it touches only part of them")
_NO_CUBE_TIME = marked("the capture does not say how long its Cube worked")
_TENSORS = ["input_shapes", "input_dtypes", "output_shapes", "output_dtypes"]
RATIOS, CUBE_TIMES = list(RATIO_COLUMNS), list(CUBE_TIME_COLUMNS)
_PLACE = ["device", "stream"]
TASK_COLUMNS = [
    *("name", "type", *_TENSORS, "blocks", *TIMES, "counted_bytes", "predicted"),
    *(*_PLACE, "cycles", *RATIOS, "uses_cube", *CUBE_TIMES),
]
_COLUMNS = [
    *("name", "type", "inputs", "outputs", "blocks", "launches", "total_us", *TIMES),
    *("bytes", "gb_s", "roof_share", "saving_us", "standing", "note", "predicted"),
    *(*_PLACE, "cycles", *RATIOS, "uses_cube", *CUBE_TIMES),
]


def group_tasks(tasks: pd.DataFrame, bounds: Bounds) -> pd.DataFrame:
    """By `row`: each stream's sets of like tasks, each as its median launch."""
    # Names differ from layer to layer, so they count only where there is nothing else to go by.
    names = tasks["name"].cat.codes.where((tasks["type"] == "") | (tasks["input_dtypes"] == ""), -1)
    keys = [names, *(tasks[name].cat.codes for name in ("type", *_TENSORS)), tasks["counted_bytes"].fillna(0)]
    kind = tasks.groupby(
        [*keys, tasks["blocks"], tasks["predicted"], tasks["uses_cube"]], sort=False
    ).ngroup()
    places = (tasks[name].fillna(-1) for name in _PLACE)
    group = tasks.groupby([kind, *places], sort=False).ngroup().to_numpy()
    # A kind's further streams come later, and the Cube's operators last: no row's number depends on either.
    firsts = np.unique(group, return_index=True)[1]
    group = np.argsort(np.lexsort((kind.iloc[firsts].duplicated(), tasks["uses_cube"].iloc[firsts])))[group]
    times, counts = tasks["task_us"].to_numpy(), np.bincount(group)
    if len(counts) > bounds.operators:
        raise bounds.exceeded("operators")
    medians = np.lexsort((times, group))[np.cumsum(counts) - counts + (counts - 1) // 2]
    operators = tasks.iloc[medians].astype(dict.fromkeys(["name", "type", *_TENSORS], str))
    operators.index = pd.RangeIndex(1, len(counts) + 1, name="row")
    return _described(operators.assign(launches=counts, total_us=np.bincount(group, times)))


def _described(operators: pd.DataFrame) -> pd.DataFrame:
    """Add what no chip changes: each operator's tensors as text, its bytes, and a note on those."""
    tensors_of = cache(read_tensors)

    def cells(task: Any) -> tuple[str, str, float, str]:
        if not math.isnan(task.counted_bytes):
            return "", "", task.counted_bytes, marked("bytes as the profiler counted them")
        try:
            inputs = tensors_of(task.input_shapes, task.input_dtypes)
            outputs = tensors_of(task.output_shapes, task.output_dtypes)
        except InputError as error:
            return "", "", math.nan, str(error)
        moved, note = traffic(task.type, inputs, outputs)
        if not outputs or not (inputs or note == FILL):
            moved, note = 0, NO_SHAPES
        return described(inputs), described(outputs), float(moved or math.nan), note

    added = map(cells, operators.itertuples())
    return operators.join(pd.DataFrame(added, operators.index, ["inputs", "outputs", "bytes", "note"]))


def lacks_times(rows: Any) -> Any:
    """Whether a task or an operator has its pipes' ratios, but not their times. Takes a row or a table."""
    return np.isnan(rows["mte2_us"]) & ~np.isnan(rows["mte2_ratio"])


def places_of(operators: pd.DataFrame) -> list[str]:
    """Of the columns `device` and `stream`, those that tell some operators apart."""
    return [name for name in _PLACE if operators[name].nunique() > 1]


def launch_us(blocks: Any, chip: Chip) -> Any:
    """The time of a task that does nothing."""
    later_blocks = np.clip(blocks, 1, chip.cores) - 1
    return (chip.launch_ns + chip.core_start_ns + chip.block_launch_ns * later_blocks) / 1e3


def streaming_us(byte_count: Any, chip: Chip) -> Any:
    """The time of bytes at the share of HBM's rating that copies reach."""
    return byte_count / (chip.hbm_gb_s * chip.hbm_efficiency * 1e3)


def rank(operators: pd.DataFrame, chip: Chip) -> pd.DataFrame:
    table, time = operators.copy(), operators["task_us"]
    impossible = table["bytes"] / time / 1e3 > chip.l2_gb_s + chip.l2_write_gb_s
    untimed = table["uses_cube"] & table["cube_us"].isna() & table["bytes"].notna()
    table["bytes"] = table["bytes"].mask(impossible | untimed)
    table["note"] = table["note"].mask(impossible, _IMPOSSIBLE).mask(untimed, _NO_CUBE_TIME)
    table["gb_s"] = table["bytes"] / time / 1e3
    table["roof_share"] = table["gb_s"] / chip.hbm_gb_s
    launch, streaming = launch_us(table["blocks"], chip), streaming_us(table["bytes"], chip)
    # Counted bytes include every tile that a Cube core reads again, from L2.
    reread = table["uses_cube"] & table["counted_bytes"].notna()
    needed = np.maximum(streaming.mask(reread & streaming.notna(), 0), table["cube_us"].fillna(0))
    spare = (time - launch - needed).clip(lower=0)
    is_tiny = (needed < launch) & (time < _TINY_LAUNCHES * launch)
    table["saving_us"] = spare.mask(is_tiny, 0) * table["launches"]
    table["standing"] = np.select(
        [table["bytes"].isna(), (table["roof_share"] > 1) & ~reread, is_tiny, spare < _NEAR_SHARE * time],
        [UNKNOWN, ABOVE, TINY, NEAR],
        BELOW,
    )
    return table.sort_values(["saving_us", "total_us"], ascending=False, kind="stable")[_COLUMNS]


def in_words(ranking: pd.DataFrame) -> pd.DataFrame:
    """To be shown: with its tensors, standings and notes in the reader's language."""
    more = tr("{rest:,} more").replace("{rest:,}", r"\1")
    tensors = {
        name: ranking[name].str.replace(r"(\d+) more$", more, regex=True) for name in ("inputs", "outputs")
    }
    return ranking.assign(**tensors, **{name: ranking[name].map(tr) for name in ("standing", "note")})


def heading(words: str) -> str:
    return words[:1].upper() + words[1:]


def label(operator: Any) -> str:
    return str(operator["type"] or operator["name"])


def verdict(ranking: pd.DataFrame) -> str:
    """The ranking's answer, in one sentence."""
    first, total, saving = ranking.iloc[0], ranking["total_us"].sum(), ranking["saving_us"].sum()
    name = shortened(label(first), 60)
    if ranking["bytes"].isna().all():
        share = format_percent(first["total_us"] / total)
        return tr(
            "No bytes to set against the roof; by time, {name} leads with {share} of {total}",
            name=name,
            share=share,
            total=format_time(total),
        )
    if not saving:
        return tr(
            "Nothing to gain from bandwidth in {total} of {operators}",
            total=format_time(total),
            operators=counted(len(ranking), "operator"),
        )
    share = format_percent(first["roof_share"])
    saved, whole = format_time(saving), format_time(total)
    if len(ranking) == 1:
        return tr(
            "{name} uses {share} of HBM's bandwidth: up to {saved} of its {whole} could be saved",
            name=name,
            share=share,
            saved=saved,
            whole=whole,
        )
    return tr(
        "Up to {saved} of {whole} could be saved, most in {name}, which uses {share} of HBM's bandwidth",
        saved=saved,
        whole=whole,
        name=name,
        share=share,
    )
