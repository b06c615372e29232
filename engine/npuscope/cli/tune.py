"""Find the knob values that make an operator, launch file or operator folder fastest."""

from __future__ import annotations

import argparse
import json
from typing import TYPE_CHECKING

from npuscope.cli import _varied, _workload
from npuscope.cli._json import records
from npuscope.cli._status import status_line

if TYPE_CHECKING:
    from npuscope.search import Tuning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    add = parser.add_argument
    add("--shapes", nargs="+", metavar="SHAPE", help="find one setting for all of these")
    add("--vary", action="append", metavar="KNOB[=VALUES]", help="what may change (default: every knob)")
    add("--json", action="store_true", help="print JSON in place of the report")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.search.tuner import tune_recipe

    limits = _workload.chosen_limits(arguments)
    with status_line() as show:
        tuning = tune_recipe(
            _workload.recipe(arguments, limits),
            arguments.vary and _varied.axes(arguments.vary),
            shapes=arguments.shapes,
            limits=limits,
            strict=arguments.strict,
            on_run=lambda runs: show(f"{runs} runs"),
        )
    print(_as_json(tuning) if arguments.json else _as_text(tuning))
    return 0


def _as_json(tuning: Tuning) -> str:
    names = ("original", "original_us", "best", "best_us", "speedup", "largest")
    data = {name: getattr(tuning, name) for name in names}
    return json.dumps(data | {"trials": records(tuning.trials)}, indent=2)


def _as_text(tuning: Tuning) -> str:
    from npuscope.analysis.wording import format_time
    from npuscope.cli._report import columns

    rows = [("", "Original", "Fastest", "Largest that fits" if tuning.largest else "")]
    for name, value in tuning.original.items():
        rows.append((name, str(value), str(tuning.best[name]), str(tuning.largest.get(name, ""))))
    rows.append(("Predicted", format_time(tuning.original_us), format_time(tuning.best_us), ""))
    return "\n".join([str(tuning), "", *columns(rows, "<>>>")])
