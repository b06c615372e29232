"""`npuscope tune`."""

import argparse
import json

from npuscope.analysis.wording import format_time
from npuscope.cli.options import target
from npuscope.cli.options.pairs import chosen_limits, varied
from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import columns, records
from npuscope.search import Tuning
from npuscope.search.tuner import tune_recipe


def main(arguments: argparse.Namespace) -> int:
    limits = chosen_limits(arguments)
    with status_line() as show:
        tuning = tune_recipe(
            target.recipe(arguments, limits),
            arguments.vary and varied(arguments.vary),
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
    rows = [("", "Original", "Fastest", "Largest that fits" if tuning.largest else "")]
    for name, value in tuning.original.items():
        rows.append((name, str(value), str(tuning.best[name]), str(tuning.largest.get(name, ""))))
    rows.append(("Predicted", format_time(tuning.original_us), format_time(tuning.best_us), ""))
    return "\n".join([str(tuning), "", *columns(rows, "<>>>")])
