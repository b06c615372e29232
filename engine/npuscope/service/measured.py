"""A row of measurements as a request."""

from collections.abc import Hashable
from dataclasses import dataclass

from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.calibration.sizes import tensor_bytes
from npuscope.recipe import Launching, Recipe
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.service.request import Request
from npuscope.support.limits import Limits


@dataclass(frozen=True, eq=False, kw_only=True)
class _Row(Recipe[Run]):
    row: Measurement

    @property
    def name(self) -> str:
        return self.row.id

    def _run(self, how: Launching) -> Run:
        return rebuild(self.row, how["progress"], how["limits"])


def row_request(row: Measurement, table: Hashable, bytes_an_instruction: int, limits: Limits) -> Request:
    """`table` stands for where the row is from."""
    nbytes = tensor_bytes(row)
    peak_bytes = footprint.estimate(nbytes // bytes_an_instruction, nbytes)
    return Request(
        _Row(row=row, chip=row.chip, l2=row.l2, startup=row.startup), limits, (table, row.id), peak_bytes
    )
