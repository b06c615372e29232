"""Run an operator, launch file or operator folder over a range of knobs, sizes or chip figures."""

from __future__ import annotations

import argparse
import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from npuscope.cli import BAD_INPUT, INTERRUPTED, KERNEL_AT_FAULT, _varied, _workload
from npuscope.cli._json import records
from npuscope.cli._status import status_line

if TYPE_CHECKING:
    import pandas as pd


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    parser.add_argument(
        "--vary",
        action="append",
        required=True,
        metavar="NAME[=VALUES]",
        help="a knob, size, chip, or a figure such as chip.hbm_gb_s; values such as 1,2,4 or 256:4096:256 "
        "or 1K:1M:x4",
    )
    parser.add_argument("--json", action="store_true", help="print JSON in place of the table")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.search.grid import point_count, point_table, read_axes, sweep_points

    limits = _workload.chosen_limits(arguments)
    recipe = _workload.recipe(arguments, limits)
    axes = read_axes(recipe, _varied.axes(arguments.vary))
    points, interrupted = [], False
    with status_line() as show:
        try:
            for point in sweep_points(recipe, axes, None, limits, arguments.strict):
                points.append(point)
                show(f"{len(points)} of {point_count(axes)} points")
        except KeyboardInterrupt:
            interrupted = True
    table = point_table(axes, points)
    print(json.dumps(records(table), indent=2) if arguments.json else _as_text(table, list(axes)))
    if interrupted:
        return INTERRUPTED
    if (table["error"] == "").any():
        return 0
    return KERNEL_AT_FAULT if any(point.at_fault for point in points) else BAD_INPUT


def _as_text(table: pd.DataFrame, axes: Sequence[str]) -> str:
    from npuscope.analysis.wording import format_bytes, format_time
    from npuscope.cli._report import columns

    fastest = table.loc[table["same_output"], "time_us"].min()
    rows, notes = [(*axes, "Predicted", "UB")], [""]
    for point in table.to_dict("records"):
        figures = ("–", "–")
        if not point["error"]:
            figures = (format_time(point["time_us"]), format_bytes(point["ub_reserved_bytes"]))
        rows.append((*(str(point[name]) for name in axes), *figures))
        crown = "fastest" if point["time_us"] == fastest else ""
        notes.append(point["error"] or (crown if point["same_output"] else "another output"))
    lines = zip(columns(rows, ">" * len(rows[0])), notes, strict=True)
    return "\n".join(f"{line}  {note}".rstrip() for line, note in lines)
