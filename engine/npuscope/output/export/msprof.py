"""The files that `msprof op` writes on a device, with the columns that npuscope predicts."""

import os
import re
from collections.abc import Callable
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from npuscope.machine.architecture import LOADING_PIPES, STORING_PIPES, VECTOR_CORE, Pipe
from npuscope.output.export.cut import Cut
from npuscope.output.export.tables import core_totals
from npuscope.output.profiler import PREDICTED_SUFFIX
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import Writer, refusals_explained

MARK_COLUMN = "Predicted By"

_GIB_S = 1e6 / 2**30
"""Huawei's GB/s in one byte a microsecond."""
_MOVED = dict.fromkeys(LOADING_PIPES, "bytes_in") | dict.fromkeys(STORING_PIPES, "bytes_out")
"""What each DMA pipe moves."""
_DMA_PIPES = [pipe for pipe in VECTOR_CORE.pipes if pipe in _MOVED]

Columns = dict[str, Any]


def msprof_files(cut: Cut) -> dict[str, Writer]:
    cores = _cores(cut)
    mark = f"npuscope {version('npuscope')} {_word(cut.run.chip.name)}"

    def writer(columns: Callable[[Cut, pd.DataFrame], Columns]) -> Writer:
        return lambda file: _write(pd.DataFrame(columns(cut, cores) | {MARK_COLUMN: mark}), file)

    parts = {"OpBasicInfo.csv": _basic_info, "PipeUtilization.csv": _pipes, "Memory.csv": _memory}
    return {name: writer(columns) for name, columns in parts.items()}


def spare_measurements(file: Path) -> None:
    """Refuse to put a prediction in the place of what a device measured."""
    if os.path.isfile(file):
        with refusals_explained(file), file.open("rb") as old:
            if MARK_COLUMN.encode() not in old.read(4096):
                raise InputError(f"{file} is not from npuscope, and may be measured. Name another folder.")


def _write(table: pd.DataFrame, file: BinaryIO) -> None:
    table.to_csv(file, index=False, na_rep="NA", float_format="%.6f", lineterminator=",\n")


def _word(name: str) -> str:
    """Nothing is quoted in these files, and nothing may start like a formula."""
    return re.sub(r"\W", "_", name)


def _cores(cut: Cut) -> pd.DataFrame:
    """The cut's totals for each block that started, with the count of each DMA pipe's copies."""
    trace, timeline = cut.run.trace, cut.run.timeline
    copied = np.where(trace.forms["gm_bytes"] > 0, trace.forms["pipe"], Pipe.ALL)
    copies = np.zeros((trace.cores, max(Pipe) + 1), np.int64)
    first, last = np.full(trace.cores, np.inf), np.zeros(trace.cores)
    for rows in cut.pieces():
        core = trace.core_of(rows)
        np.add.at(copies, (core, copied[trace.form[rows]]), 1)
        if cut.window is not None:
            # An instruction counts whole, so the time grows to hold those that cross the window's edge.
            works = (
                trace.forms["total_lanes"][trace.form[rows]] + trace.forms["gm_bytes"][trace.form[rows]] > 0
            )
            np.minimum.at(first, core[works], timeline.start[rows[works]])
            np.maximum.at(last, core[works], timeline.end[rows[works]])
    table = core_totals(cut)
    table = table[timeline.placed[table["core"]] >= 0]
    core = table["core"].to_numpy()
    start, end = np.minimum(table["start_us"], first[core]), np.maximum(table["end_us"], last[core])
    if cut.window is None:
        start = end - timeline.on_core[core]
    return table.assign(
        start_us=start,
        end_us=end,
        time_us=end - start,
        **{f"{pipe.key}_copies": copies[core, pipe] for pipe in _DMA_PIPES},
    )


def _basic_info(cut: Cut, cores: pd.DataFrame) -> Columns:
    run, (start, end) = cut.run, cut.span
    return {
        "Op Name": [_word(run.name) + PREDICTED_SUFFIX],
        "Op Type": VECTOR_CORE.name,
        "Task Duration(us)": float(max([end, *cores["end_us"]]) - min([start, *cores["start_us"]])),
        "Block Dim": run.trace.cores,
        **dict.fromkeys(("Mix Block Dim", "Device Id", "Pid")),
        **dict.fromkeys(("Current Freq", "Rated Freq"), round(run.chip.mhz)),
    }


def _leading(cut: Cut, cores: pd.DataFrame) -> Columns:
    return {
        "block_id": cores["core"],
        "sub_block_id": "vector0",
        **dict.fromkeys(("aic_time(us)", "aic_total_cycles")),
        "aiv_time(us)": cores["time_us"],
        "aiv_total_cycles": (cores["time_us"] * cut.run.chip.mhz).round().astype(np.int64),
    }


def _pipes(cut: Cut, cores: pd.DataFrame) -> Columns:
    columns = _leading(cut, cores)
    for pipe in VECTOR_CORE.pipes:
        busy, name = _busy(cores, pipe), VECTOR_CORE.column(pipe)
        columns |= {f"{name}_time(us)": busy, f"{name}_ratio": _over(busy, cores["time_us"])}
        if pipe in _MOVED:
            columns[f"{name}_active_bw(GB/s)"] = _over(cores[_MOVED[pipe]], busy) * _GIB_S
    return columns | {"aiv_icache_miss_rate": None}


def _memory(cut: Cut, cores: pd.DataFrame) -> Columns:
    chip, time = cut.run.chip, cores["time_us"]
    read, written = (_over(cores[moved], time) for moved in ("bytes_in", "bytes_out"))
    by_pipe = {}
    for pipe in _DMA_PIPES:
        by_pipe[f"{VECTOR_CORE.column(pipe)}_instructions"] = cores[f"{pipe.key}_copies"]
        by_pipe[f"{VECTOR_CORE.column(pipe)}_ratio"] = _over(_busy(cores, pipe), time)
    return _leading(cut, cores) | {
        "aiv_ub_to_gm_bw(GB/s)": written * _GIB_S,
        "aiv_gm_to_ub_bw(GB/s)": read * _GIB_S,
        "aiv_main_mem_read_bw(GB/s)": read * _GIB_S,
        "aiv_main_mem_write_bw(GB/s)": written * _GIB_S,
        **by_pipe,
        "read_main_memory_datas(KB)": cores["bytes_in"] / 1024,
        "write_main_memory_datas(KB)": cores["bytes_out"] / 1024,
        "GM_to_UB_datas(KB)": cores["bytes_in"] / 1024,
        "GM_to_UB_bw_usage_rate(%)": np.minimum(100 * read / (chip.hit_bytes_per_cycle * chip.mhz), 100),
        "UB_to_GM_datas(KB)": cores["bytes_out"] / 1024,
        "UB_to_GM_bw_usage_rate(%)": np.minimum(100 * written / (chip.write_bytes_per_cycle * chip.mhz), 100),
    }


def _busy(cores: pd.DataFrame, pipe: Pipe) -> Any:
    # An instruction in a window may have been issued before it.
    return np.minimum(cores[f"{pipe.key}_busy_us"], cores["time_us"])


def _over(amount: Any, time: Any) -> Any:
    return (amount / time.where(time > 0)).fillna(0.0)
