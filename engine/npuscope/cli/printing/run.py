"""A run as text for people, and as JSON for programs."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import numpy as np

from npuscope.analysis.atomics import contention_table, worst_core_wait
from npuscope.analysis.buffers import CUBE_FILLED, reserved_key
from npuscope.analysis.calls import call_tree, table_of_calls
from npuscope.analysis.cores import CoreGroup, core_groups, core_words, cores_in_use
from npuscope.analysis.places import place
from npuscope.analysis.summary import mean_times
from npuscope.analysis.tables import lines_per_core
from npuscope.analysis.wording import (
    counted,
    format_bytes,
    format_count,
    format_percent,
    format_range,
    format_rate,
    format_time,
    shortened,
)
from npuscope.cli.printing.tables import WIDTH, columns, json_text, records, wrapped
from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.judging.findings import standing
from npuscope.judging.outputs import output_in_words, output_state
from npuscope.run import Run

_BAR = 24
_MOST_LINES = 8
_MOST_CALLS = 14
_MOST_PAIRS = 3


def as_json(run: Run, more: Mapping[str, Any]) -> str:
    """The summary, with what was run and what was found. A run cut short is not verified or judged."""
    report = {
        **run.summary(),
        "l2": run.l2,
        "startup": run.startup,
        "inputs": {name: {"shape": x.shape, "dtype": x.dtype.name} for name, x in run.stated_inputs.items()},
        "knobs": run.knobs,
        "tiling": run.tiling,
        "passed": run.correctness.passed,
        "problems": run.correctness.problems,
        "verified": run.verified if run.finished else None,
        "verdict": str(run.verdict) if run.finished else None,
        "estimated_share": run.estimated_share if run.finished else None,
        "findings": records(run.findings),
        "functions": records(run.functions),
        "portability": records(run.portability),
        **more,
    }
    return json_text(_plain(report))


def sections(run: Run) -> list[list[str]]:
    summary = run.summary()
    return [
        [textwrap.fill(_title(run), WIDTH), str(run.verdict)],
        columns(_figures(run, summary), "<<"),
        *(columns(_pipes(run, group), "<<>>>") for group in core_groups(run)),
        _lines(run),
        _functions(run),
        _contention(run),
        _findings(run),
        portability_notes(run),
    ]


def _title(run: Run) -> str:
    kinds = dict.fromkeys(f"{shape_text(x.shape)} {DType.parse(x.dtype)}" for x in run.stated_inputs.values())
    knobs = [f"{name}={value}" for name, value in run.knobs.items() if name != "cores" and value is not None]
    return ", ".join([f"{run.name} on the {run.chip.title}", *kinds, *knobs, f"{run.l2} L2"])


def _figures(run: Run, summary: Mapping[str, Any]) -> list[tuple[str, str]]:
    moved = summary["bytes_in"], summary["bytes_out"]
    repeats, reserved = summary["vector_repeats"], summary["ub_reserved_bytes"]
    likely = format_range(*run.time_range_us)
    figures = {
        "Predicted time": f"{format_time(run.time_us)}, launch included; likely {likely}",
        "Estimates": f"{format_percent(run.estimated_share)} of that rests on estimated chip figures",
        "Output": _output(run),
        "Cores": f"{cores_in_use(run)}, running {counted(len(run.tiles), 'tile')}",
        "Instructions": f"{summary['instructions']:,}",
        "DMA": f"{format_bytes(moved[0])} in, {format_bytes(moved[1])} out, "
        f"{format_rate(sum(moved), run.time_us)} (HBM peak {format_rate(run.chip.hbm_gb_s * 1000, 1)})",
    }
    if run.trace.mix.cubes:
        figures |= _cube_figures(run, summary)
    vector = {
        "Vector": counted(repeats, "repeat")
        + (f", mask utilisation {format_percent(summary['mask_utilisation'])}" if repeats else ""),
        "UB": f"{format_bytes(reserved)} of {format_bytes(run.chip.ub_bytes)} reserved on the fullest core",
    }
    return list((figures | vector if run.trace.mix.vectors else figures).items())


def _cube_figures(run: Run, summary: Mapping[str, Any]) -> dict[str, str]:
    peak, full = (format_percent(summary[f"{name}_utilisation"]) for name in ("cube", "fractal"))
    work = f"{format_count(summary['multiply_adds'])} multiply-adds"
    reserved = [
        f"{memory.title} {format_bytes(most)} ({format_percent(most / run.trace.space.sizes[memory])})"
        for memory in CUBE_FILLED[:4]
        if (most := summary[reserved_key(memory)])
    ]
    return {
        "Cube": work + f", {peak} of the chip's peak, fractals {full} full" * bool(summary["multiply_adds"]),
        "Reserved": ", ".join(reserved) or "nothing in the Cube's memories",
    }


def _output(run: Run) -> str:
    if run.wrong_outputs:
        return f"DIFFERS from the NumPy reference: {', '.join(run.wrong_outputs)}"
    plain = {"right": "matches the NumPy reference", "unchecked": "has no reference"}
    return plain.get(output_state(run)) or output_in_words(run)


def _pipes(run: Run, group: CoreGroup) -> list[tuple[str, ...]]:
    mean = f"Mean of {group.counted}" if run.trace.mix.cubes else "Mean per core"
    rows: list[tuple[str, ...]] = [("Pipe", mean, "Busy", "Share", "Waiting")]
    for pipe, busy in mean_times(run, group).items():
        waiting, share = mean_times(run, group, "wait_us")[pipe], busy / run.time_us if busy else 0
        bar = ("#" * round(share * _BAR)).ljust(_BAR, ".")
        rows.append((pipe.title, bar, format_time(busy), format_percent(share), format_time(waiting)))
    return rows


def _lines(run: Run) -> list[str]:
    rows: list[tuple[str, ...]] = [("Line", "Busy/core", "Issued", "Repeats", "Mask", "Source")]
    for line in lines_per_core(run).nlargest(_MOST_LINES, "busy_us").to_dict("records"):
        busy, issued = format_time(line["busy_us"]), format_count(line["instructions"])
        vector = ("", "")
        if line["total_lanes"] > 0:
            vector = format_count(line["vector_repeats"]), format_percent(line["mask_utilisation"])
        where = place(run.trace.sources, line["file"], line["line"])
        rows.append((where, busy, issued, *vector, line["source"]))
    return (
        columns(rows, ">>>>><") if run.trace.mix.vectors else columns([(*x[:3], x[5]) for x in rows], ">>><")
    )


def _functions(run: Run) -> list[str]:
    """The longest calls as a tree. A caller takes at least as long as its callee, so it is among them."""
    calls = table_of_calls(call_tree(run, per_core=True), ())
    whole = calls["busy_us"].iloc[0]
    longest = calls[calls["busy_us"] >= whole / 100].nlargest(_MOST_CALLS, "busy_us").sort_index()
    rows = [("Busy/core", "Share", "Own", "Function", "Called at")]
    for call in longest.to_dict("records") if whole else ():
        busy, own = (format_time(round(call[name], 5)) for name in ("busy_us", "own_busy_us"))
        name = "  " * call["depth"] + shortened(call["function"], 40)
        where = place(run.trace.sources, call["file"], call["line"]) if call["depth"] else ""
        rows.append((busy, format_percent(min(call["busy_us"] / whole, 1)), own, name, where))
    return columns(rows, ">>><<") if len(rows) > 2 else []


def portability_notes(run: Run) -> list[str]:
    return [
        wrapped(f"{each['file']}:{each['line']}: note: {each['message']}", break_on_hyphens=False)
        for each in run.portability.to_dict("records")
    ]


def _contention(run: Run) -> list[str]:
    atomics = run.atomics
    if atomics.empty:
        return []
    waited, total = int(atomics["holder"].notna().sum()), format_time(atomics["wait_us"].sum())
    worst = format_time(worst_core_wait(run.trace, run.timeline))
    times = f"{worst} on the core that waited longest, {total} summed over cores"
    outcome = f"{waited:,} of {len(atomics):,} waited, {times}" if waited else "none waited"
    return [f"Atomic copies: {outcome}"] + [
        f"  {core_words(run.trace, pair['core'])} waited {format_time(pair['wait_us'])} "
        f"for {core_words(run.trace, pair['holder'])}, "
        f"on bytes {pair['first_byte']:,} to {pair['end_byte'] - 1:,} of {pair['tensor']}"
        for pair in contention_table(atomics).head(_MOST_PAIRS).to_dict("records")
    ]


def _findings(run: Run) -> list[str]:
    return [
        wrapped(
            f"{each['file']}:{each['line']}: {standing(each)}: {each['message']} "
            f"[{each['kind']}, {counted(each['count'], 'time')}]"
            + (f" Reason: {each['waived']}" if standing(each) == "waived" else ""),
            break_on_hyphens=False,
        )
        for each in run.findings.to_dict("records")
    ]


def _plain(value: Any) -> Any:
    """Data that strict JSON can hold: NaN and the infinities become text."""
    if isinstance(value, Mapping):
        return {key: _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    if isinstance(value, np.generic):
        value = value.item()
    return str(value) if isinstance(value, float) and not math.isfinite(value) else value
