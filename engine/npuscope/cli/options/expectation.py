"""The options that give an operator folder or a C++ file its reference and its tolerances."""

import argparse
from typing import Any

from npuscope.cli.parser import BOUNDS
from npuscope.support.errors import InputError


def refuse_options(arguments: argparse.Namespace) -> None:
    for option in ("reference", *BOUNDS):
        if getattr(arguments, option) not in (None, []):
            raise InputError(
                f"--{option} is for operator folders and C++ files. Any other target has its own reference "
                "and tolerance: those of a launch file are its [reference] and [tolerance]."
            )


def tolerance(arguments: argparse.Namespace) -> dict[str, Any]:
    """As `open_folder` takes it."""
    given: dict[str, Any] = {}
    for bound in BOUNDS:
        for text in getattr(arguments, bound):
            output, _, number = text.rpartition("=")
            try:
                (given.setdefault(output.strip(), {}) if output else given)[bound] = float(number)
            except (ValueError, TypeError):
                raise InputError(f"--{bound} takes a number or OUTPUT=NUMBER, not {text!r}.") from None
    return given
