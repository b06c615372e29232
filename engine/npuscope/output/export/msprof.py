"""The files that `msprof op` writes on a device, with the columns that npuscope predicts."""

import os
import re
from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pandas as pd

from npuscope.analysis.bandwidth import form_routes
from npuscope.machine.architecture import CORES, CUBE_CORE, VECTOR_CORE, CoreKind, Memory, Pipe
from npuscope.machine.isa import Arch, Op
from npuscope.output.export.cut import Cut
from npuscope.output.export.tables import core_totals
from npuscope.output.profiler import PREDICTED_SUFFIX
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import Writer, refusals_explained
from npuscope.timing.chip import Chip

MARK_COLUMN = "Predicted By"

_GIB_S = 1e6 / 2**30
"""Huawei's GB/s in one byte a microsecond."""
_TO_AND_FROM = {
    "GM_to_L1": (Memory.GM, Memory.L1),
    "L0C_to_L1": (Memory.L0C, Memory.L1),
    "L0C_to_GM": (Memory.L0C, Memory.GM),
}
_COPYING = {
    kind.name: [pipe for pipe in kind.pipes if pipe in set(kind.routes.values()) - {Pipe.VECTOR}]
    for kind in CORES[Arch.A2]
}

Columns = dict[str, Any]


def msprof_files(cut: Cut) -> dict[str, Writer]:
    cores = _cores(cut)
    mark = f"npuscope {version('npuscope')} {_word(cut.run.chip.name)}"

    def writer(columns: Callable[[Cut, pd.DataFrame], Columns]) -> Writer:
        return lambda file: _write(pd.DataFrame(columns(cut, cores) | {MARK_COLUMN: mark}), file)

    parts: dict[str, Callable[[Cut, pd.DataFrame], Columns]] = {
        "OpBasicInfo.csv": _basic_info,
        "PipeUtilization.csv": partial(_by_kind, columns=_pipes),
        "Memory.csv": partial(_by_kind, columns=_memory),
    }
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
    """The cut's totals for each core that started, with each pipe's copies and the bytes of each route."""
    trace, timeline = cut.run.trace, cut.run.timeline
    (source, target, nbytes), pipe = form_routes(trace), trace.forms["pipe"]
    amounts = {f"{each.key}_copies": (pipe == each) & (nbytes > 0) for each in trace.pipes}
    amounts |= {f"{each.key}_bytes": (pipe == each) * nbytes for each in trace.pipes}
    amounts |= {
        name: ((source == ends[0]) & (target == ends[1])) * nbytes for name, ends in _TO_AND_FROM.items()
    }
    by_form, sums = np.column_stack([*amounts.values()]), np.zeros((trace.cores, len(amounts)), np.int64)
    is_work = (trace.forms["total_lanes"] > 0) | (nbytes > 0) | (trace.forms["op"] == Op.MMAD)
    first, last = np.full(trace.cores, np.inf), np.zeros(trace.cores)
    for rows in cut.pieces():
        copies = rows[nbytes[trace.form[rows]] > 0]
        np.add.at(sums, trace.core_of(copies), by_form[trace.form[copies]])
        if cut.window is not None:
            # An instruction counts whole, so the time grows to hold those that cross the window's edge.
            works = rows[is_work[trace.form[rows]]]
            np.minimum.at(first, trace.core_of(works), timeline.start[works])
            np.maximum.at(last, trace.core_of(works), timeline.end[works])
    table = core_totals(cut)
    table = table[timeline.placed[table["core"]] >= 0]
    core = table["core"].to_numpy()
    start, end = np.minimum(table["start_us"], first[core]), np.maximum(table["end_us"], last[core])
    if cut.window is None:
        start = end - timeline.on_core[core]
    counted = dict(zip(amounts, sums[core].T, strict=True))
    return table.assign(
        start_us=start, end_us=end, time_us=end - start, is_cube=trace.mix.is_cube(core), **counted
    )


def _basic_info(cut: Cut, cores: pd.DataFrame) -> Columns:
    run, (start, end), mix = cut.run, cut.span, cut.run.trace.mix
    return {
        "Op Name": [_word(run.name) + PREDICTED_SUFFIX],
        "Op Type": "mix" if mix.size > 1 else mix.kinds[0].name,
        "Task Duration(us)": float(max([end, *cores["end_us"]]) - min([start, *cores["start_us"]])),
        "Block Dim": run.trace.blocks,
        "Mix Block Dim": run.trace.blocks * mix.vectors if mix.size > 1 else None,
        **dict.fromkeys(("Device Id", "Pid")),
        **dict.fromkeys(("Current Freq", "Rated Freq"), round(run.chip.mhz)),
    }


def _by_kind(
    cut: Cut, cores: pd.DataFrame, columns: Callable[[Chip, CoreKind, pd.DataFrame], Columns]
) -> Columns:
    """A row for each core, which is blank in the columns of the other kind."""
    mix, chip = cut.run.trace.mix, cut.run.chip
    block, within = np.divmod(cores["core"], mix.size)
    names = np.where(cores["is_cube"], "cube0", [f"vector{each - mix.cubes}" for each in within])
    leading: Columns = {"block_id": block, "sub_block_id": names}
    found: Columns = {}
    for kind in (CUBE_CORE, VECTOR_CORE):
        own = cores[cores["is_cube"] == (kind is CUBE_CORE)]
        leading[f"{kind.profiler}_time(us)"] = own["time_us"]
        leading[f"{kind.profiler}_total_cycles"] = (own["time_us"] * chip.mhz).round().astype("Int64")
        for name, column in columns(chip, kind, own).items() if kind in mix.kinds else ():
            found[name] = pd.concat([found[name], column]) if name in found else column
    return {name: pd.Series(column, cores.index) for name, column in (leading | found).items()}


def _column(kind: CoreKind, pipe: Pipe) -> str:
    """These files call the Cube's pipe by its name, where a summary has `mac`."""
    return "aic_cube" if pipe is Pipe.CUBE else kind.column(pipe)


def _pipes(chip: Chip, kind: CoreKind, cores: pd.DataFrame) -> Columns:
    columns: Columns = {}
    for pipe in kind.pipes:
        busy, name = _busy(cores, pipe), _column(kind, pipe)
        columns |= {f"{name}_time(us)": busy, f"{name}_ratio": _over(busy, cores["time_us"])}
        if pipe in _COPYING[kind.name]:
            columns[f"{name}_active_bw(GB/s)"] = _over(cores[f"{pipe.key}_bytes"], busy) * _GIB_S
    return columns | {f"{kind.profiler}_icache_miss_rate": None}


def _memory(chip: Chip, kind: CoreKind, cores: pd.DataFrame) -> Columns:
    time, columns = cores["time_us"], {}
    read, written = (_over(cores[moved], time) for moved in ("bytes_in", "bytes_out"))
    if kind is VECTOR_CORE:
        columns = {"aiv_ub_to_gm_bw(GB/s)": written * _GIB_S, "aiv_gm_to_ub_bw(GB/s)": read * _GIB_S}
        routes = {
            "GM_to_UB": (cores["bytes_in"], chip.hit_bytes_per_cycle),
            "UB_to_GM": (cores["bytes_out"], chip.write_bytes_per_cycle),
        }
    else:
        routes = {
            name: (
                cores[name],
                chip.cube_hit_bytes_per_cycle if source is Memory.GM else chip.fixpipe_bytes_per_cycle,
            )
            for name, (source, _) in _TO_AND_FROM.items()
        }
    columns[f"{kind.profiler}_main_mem_read_bw(GB/s)"] = read * _GIB_S
    columns[f"{kind.profiler}_main_mem_write_bw(GB/s)"] = written * _GIB_S
    for pipe in (pipe for pipe in _COPYING[kind.name] if pipe is not Pipe.FIX):
        columns[f"{kind.column(pipe)}_instructions"] = cores[f"{pipe.key}_copies"].astype("Int64")
        columns[f"{kind.column(pipe)}_ratio"] = _over(_busy(cores, pipe), time)
    columns["read_main_memory_datas(KB)"] = cores["bytes_in"] / 1024
    columns["write_main_memory_datas(KB)"] = cores["bytes_out"] / 1024
    for name, (nbytes, a_cycle) in routes.items():
        columns[f"{name}_datas(KB)"] = nbytes / 1024
        columns[f"{name}_bw_usage_rate(%)"] = np.minimum(
            100 * _over(nbytes, time) / (a_cycle * chip.mhz), 100
        )
    return columns


def _busy(cores: pd.DataFrame, pipe: Pipe) -> Any:
    # An instruction in a window may have been issued before it.
    return np.minimum(cores[f"{pipe.key}_busy_us"], cores["time_us"])


def _over(amount: Any, time: Any) -> Any:
    return (amount / time.where(time > 0)).fillna(0.0)
