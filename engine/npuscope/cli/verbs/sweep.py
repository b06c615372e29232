"""`npuscope sweep`."""

import argparse
import json
from collections.abc import Sequence

import pandas as pd

from npuscope.analysis.buffers import reserved_key
from npuscope.analysis.wording import format_bytes, format_time
from npuscope.cli import BAD_INPUT, INTERRUPTED, KERNEL_AT_FAULT
from npuscope.cli.options import target
from npuscope.cli.options.pairs import chosen_limits, varied
from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import columns, records
from npuscope.machine.architecture import Memory
from npuscope.search.grid import point_count, point_table, read_axes, sweep_points


def main(arguments: argparse.Namespace) -> int:
    limits = chosen_limits(arguments)
    recipe = target.recipe(arguments, limits)
    axes = read_axes(recipe, varied(arguments.vary))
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
    fastest = table.loc[table["same_output"], "time_us"].min()
    memories = [each for each in (Memory.L1, Memory.L0C) if reserved_key(each) in table]
    memories += [Memory.UB] * ("vector_busy_us" in table)
    rows, notes = [(*axes, "Predicted", *(each.name for each in memories))], [""]
    for point in table.to_dict("records"):
        figures = ["–"] * (1 + len(memories))
        if not point["error"]:
            figures = [
                format_time(point["time_us"]),
                *(format_bytes(point[reserved_key(each)]) for each in memories),
            ]
        rows.append((*(str(point[name]) for name in axes), *figures))
        crown = "fastest" if point["time_us"] == fastest else ""
        notes.append(point["error"] or (crown if point["same_output"] else "another output"))
    lines = zip(columns(rows, ">" * len(rows[0])), notes, strict=True)
    return "\n".join(f"{line}  {note}".rstrip() for line, note in lines)
