"""What `npuscope validate` and `npuscope calibrate` print."""

import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import pandas as pd

from npuscope.calibration.accuracy import Score, by_family, error_column
from npuscope.calibration.checks import Check
from npuscope.calibration.fit import Fit, Traced, Trials
from npuscope.calibration.measurements import TIMES, Measurement
from npuscope.calibration.rebuild import rebuild
from npuscope.timing.chip import FIGURES, Chip


def status(text: str) -> None:
    """Rewrite the line that tells a person at a terminal what is going on."""
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


@contextmanager
def running(rows: Sequence[Measurement]) -> Iterator[list[Traced]]:
    """Run every row, saying which. The status line is cleared at the end of the block."""
    try:
        traced = []
        for number, row in enumerate(rows, 1):
            status(f"Running {row.id} ({number} of {len(rows)})")
            traced.append((row, rebuild(row).trace))
        yield traced
    finally:
        status("")


def counted_trials(traced: Sequence[Traced]) -> Trials:
    numbers = count(1)
    return Trials(traced, lambda: status(f"Fitting: trial {next(numbers)}"))


def rows_text(table: pd.DataFrame) -> str:
    errors = [error_column(name) for name in TIMES] + ["left_out_error"]
    columns: dict[str, Any] = {"row": table["id"], "chip": table["chip"]}
    columns["measured µs"] = table["task_us"].map(lambda time: "–" if pd.isna(time) else f"{time:,.2f}")
    columns["predicted µs"] = table["predicted_task_us"].map("{:,.2f}".format)
    for name in errors:
        if name in table and table[name].notna().any():
            columns[name.removesuffix("_error").replace("_", " ")] = table[name].map(_signed)
    return _aligned(pd.DataFrame(columns))


def families_text(table: pd.DataFrame) -> str:
    families = by_family(table)
    for name in families.columns[2:]:
        families[name] = families[name].map(_percent)
    return _aligned(families.rename(columns=lambda name: name.replace("_task", "").replace("_", " ")))


def scores_text(scores: Iterable[Score]) -> str:
    cells = [(s.name, s.rows, _percent(s.value), f"≤ {100 * s.target:g} %", _outcome(s.met)) for s in scores]
    return _aligned(pd.DataFrame(cells, columns=["", "of", "figure", "target", " "]))


def checks_text(checks: Iterable[Check]) -> str:
    cells = [
        (c.name, f"{c.predicted:,.1f} {c.unit}", f"{c.low:,.0f} to {c.high:,.0f}", _outcome(c.met))
        for c in checks
    ]
    return _aligned(pd.DataFrame(cells, columns=["", "predicted", "expected", " "]))


def fit_text(before: Chip, fit: Fit) -> str:
    cells = [
        (name, f"{getattr(before, name):.4g}", f"{value:.4g}", FIGURES[name].unit, fit.rows[name])
        for name, value in fit.values.items()
    ]
    return _aligned(pd.DataFrame(cells, columns=["figure", "was", "fitted", "unit", "rows"]))


def _aligned(table: pd.DataFrame) -> str:
    """The first column to the left, and the others to the right."""
    lines = [list(table.columns), *table.astype(str).to_numpy().tolist()]
    first, *widths = (max(map(len, column)) for column in zip(*lines, strict=True))
    return "\n".join(
        "  ".join([label.ljust(first), *map(str.rjust, cells, widths)]).rstrip() for label, *cells in lines
    )


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"


def _signed(share: float) -> str:
    return "–" if pd.isna(share) else f"{100 * share:+.1f} %"


def _outcome(met: bool) -> str:
    return "ok" if met else "MISSED"
