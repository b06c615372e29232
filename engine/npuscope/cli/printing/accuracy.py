"""What `npuscope validate` and `npuscope calibrate` print, and their line of progress."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count
from typing import Any

import pandas as pd

from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import aligned, or_dash, wrapped
from npuscope.measured.calibration.accuracy import Score, by_family, error_column, published, split
from npuscope.measured.calibration.checks import Check
from npuscope.measured.calibration.fit import Fit, Traced, Trials
from npuscope.measured.calibration.measurements import ROW_TIMES, Measurement
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.timing.chip import FIGURES, Chip


@contextmanager
def running(rows: Sequence[Measurement]) -> Iterator[tuple[Trials, Callable[[str], None]]]:
    """Run every row. It gives the trials on their traces, and the status line."""
    with status_line() as status:
        traced: list[Traced] = []
        for number, row in enumerate(rows, 1):
            status(f"Running {row.id} ({number} of {len(rows)})")
            traced.append((row, rebuild(row).trace))
        numbers = count(1)
        yield Trials(traced, lambda: status(f"Fitting: trial {next(numbers)}")), status


def rows_text(table: pd.DataFrame) -> str:
    errors = [error_column(name) for name in ROW_TIMES] + ["left_out_error"]
    columns: dict[str, Any] = {"row": table["id"], "chip": table["chip"]}
    columns["measured µs"] = table["task_us"].map(or_dash("{:,.2f}".format))
    columns["predicted µs"] = table["predicted_task_us"].map("{:,.2f}".format)
    columns["range"] = table["range"].map(lambda share: f"±{100 * share:.0f} %")
    for name in errors:
        if name in table and table[name].notna().any():
            columns[name.removesuffix("_error").replace("_", " ")] = table[name].map(signed)
    return aligned(pd.DataFrame(columns))


def published_operators_text() -> str:
    errors = split(published())[0]["left_out_error"].abs()
    return wrapped(
        f"These are small samples. On {len(errors)} published launches of production operators, each left "
        f"out of the fit, the median error is {_percent(errors.median())}. To run those too, give --folder a "
        "checkout of ops-nn or ops-transformer, and --cann."
    )


def families_text(table: pd.DataFrame) -> str:
    families = by_family(table)
    for name in families.columns[2:]:
        families[name] = families[name].map(_percent)
    return aligned(families.rename(columns=lambda name: name.replace("_task", "").replace("_", " ")))


def scores_text(scores: Iterable[Score]) -> str:
    cells = [(s.name, s.rows, _percent(s.value), f"≤ {100 * s.target:g} %", _outcome(s.met)) for s in scores]
    return aligned(pd.DataFrame(cells, columns=["", "of", "figure", "target", " "]))


def checks_text(checks: Iterable[Check]) -> str:
    cells = [
        (c.name, f"{c.predicted:,.1f} {c.unit}", f"{c.low:,.0f} to {c.high:,.0f}", _outcome(c.met))
        for c in checks
    ]
    return aligned(pd.DataFrame(cells, columns=["", "predicted", "expected", " "]))


def fit_text(before: Chip, fit: Fit) -> str:
    cells = [
        (name, f"{getattr(before, name):.4g}", f"{value:.4g}", FIGURES[name].unit, fit.rows[name])
        for name, value in fit.values.items()
    ]
    return aligned(pd.DataFrame(cells, columns=["figure", "was", "fitted", "unit", "rows"]))


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"


def signed(share: float) -> str:
    return "–" if pd.isna(share) else f"{100 * share:+z.1f} %"


def _outcome(met: bool) -> str:
    return "ok" if met else "MISSED"
