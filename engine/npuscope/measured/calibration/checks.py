"""Two checks of the built-in operators against figures that are not of quite the same kernel."""

from typing import NamedTuple

from npuscope.formats.distributions import generate
from npuscope.measured.calibration.measurements import builtin_table, read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.operators import profile

HANS_PS_AN_ELEMENT = (80.0, 116.0)
"""Inferred from the encode rate in the ENEC authors' logs (github.com/hpdps-group/ENEC), not measured."""
FILL_TOLERANCE = 0.25


class Check(NamedTuple):
    name: str
    predicted: float
    low: float
    high: float
    unit: str

    @property
    def met(self) -> bool:
        return self.low <= self.predicted <= self.high


def hans_check() -> Check:
    """The histogram of signed bfloat16 values of order 1, on a 910B2."""
    data = generate((48 * 4096 * 32,), "bfloat16", "normal", 0, std=1.0)
    picoseconds = profile("hans_pdf", data, chip="910b2").time_us * 1e6 / data.size
    return Check("hans_pdf on a 910b2", picoseconds, *HANS_PS_AN_ELEMENT, "ps an element")


def fill_checks(most_elements: float = float("inf")) -> list[Check]:
    """`ones_like` against published fills of 128 MiB and more, which are a sibling kernel's."""
    return [
        Check(
            f"ones_like as {row.id} on a {row.chip.name}",
            rebuild(row).time_us,
            row.times["task_us"] * (1 - FILL_TOLERANCE),
            row.times["task_us"] * (1 + FILL_TOLERANCE),
            "µs",
        )
        for row in read_measurements(builtin_table("fills"))
        if row.shape and row.shape[0] <= most_elements
    ]
