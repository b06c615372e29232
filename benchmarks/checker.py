"""What checking costs beside the run, how that grows, and how many mutants it catches."""

import sys
from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
from harness import Report, best_seconds, weights

import npuscope
from npuscope.checks.checker import check
from npuscope.recipes.launchfile.examples import example_files
from npuscope.run import Run

sys.path.append(str(Path(__file__).parents[1] / "tests"))

ELEMENTS = 1 << 24


def _seconds(launch: Callable[[], Run]) -> tuple[float, float, int]:
    """Of the run with its summary, and of the checks; and the rows."""
    run = launch()
    checking = best_seconds(lambda: check(run.trace, run.outputs))
    return best_seconds(lambda: launch().summary()), checking, len(run.trace)


def _launches(elements: int) -> dict[str, Callable[[], Run]]:
    x, profile = weights(elements, np.float32), npuscope.profile
    return {
        "hans_pdf": partial(profile, "hans_pdf", weights(elements)),
        "add": partial(profile, "add", (x, x)),
        "ones_like": partial(profile, "ones_like", x),
        "reduce_var_empty": partial(profile, "reduce_var_empty", shape=(elements, 0), dims=(1,)),
        "adjacent_difference": partial(profile, "adjacent_difference", x),
        "scatter_add": partial(profile, "scatter_add", x.reshape(64, -1, 256)),
    }


def main() -> int:
    from checks import mutation

    report, quarter = Report(), _launches(ELEMENTS // 4)
    examples = {name: npuscope.open_launch(file).run for name, file in example_files().items()}
    for name, launch in (_launches(ELEMENTS) | examples).items():
        running, checking, rows = _seconds(launch)
        note = f"{checking * 1000:,.0f} ms for {rows:,} rows"
        report.at_most(f"checking {name}, over its run", checking / running, 3, "×", note)
        if name in quarter:
            growth = checking / _seconds(quarter[name])[1]
            report.at_most("  four times the elements", growth, 5, "×")

    total: Counter[str] = Counter()
    for name in [*mutation.OPERATORS, *mutation.EXAMPLES]:
        total += mutation.score(mutation.small_run(name).trace)
    note = f"{total['caught']} of {total['racy']}, among {total['mutants']} mutants"
    report.at_least("racy mutants caught", 100 * total["caught"] / total["racy"], 100, "%", note)
    right = total["mutants"] - total["false_alarms"]
    report.at_least("mutants with no false alarm", 100 * right / total["mutants"], 100, "%")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
