"""Running and fitting rows of measurements, with a line of progress."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import count

from npuscope.cli.printing.status import status_line
from npuscope.measured.calibration.fit import Traced, Trials
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.calibration.rebuild import rebuild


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
