"""The rows of measurements that `npuscope validate` and `npuscope calibrate` are given."""

import argparse

from npuscope.measured.calibration.measurements import (
    Checkouts,
    Measurement,
    published_rows,
    read_measurements,
    with_checkouts,
)
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path
from npuscope.timing.chip import Chip


def given_rows(arguments: argparse.Namespace, chip: Chip | None) -> list[Measurement]:
    """`chip` is that of rows that name none."""
    checkouts = Checkouts(tuple(map(as_path, arguments.folder)), arguments.cann and tuple(arguments.cann))
    for root in checkouts.roots:
        if not root.is_dir():
            raise InputError(f"--folder takes a checkout of operators, and {root} is no folder.")
    if arguments.measurements:
        return with_checkouts(read_measurements(arguments.measurements, chip), checkouts)
    return published_rows(checkouts, chip)
