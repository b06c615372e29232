"""The options that give an operator folder or a C++ file its reference and its tolerances."""

import argparse
from typing import Any

from npuscope.support.errors import InputError

_BOUNDS = ("rtol", "atol")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("a reference for an operator folder or a C++ file").add_argument
    add("--reference", metavar="FILE.py[:FUNCTION]", help="a NumPy function that gives the right outputs")
    for bound, about in zip(_BOUNDS, ("relative", "absolute"), strict=True):
        add(
            f"--{bound}",
            action="append",
            default=[],
            metavar="[OUTPUT=]NUMBER",
            help=f"the {about} tolerance of all outputs or of one (default: by dtype and magnitude)",
        )


def refuse_options(arguments: argparse.Namespace) -> None:
    for option in ("reference", *_BOUNDS):
        if getattr(arguments, option) not in (None, []):
            raise InputError(
                f"--{option} is for operator folders and C++ files. Any other target has its own reference "
                "and tolerance: those of a launch file are its [reference] and [tolerance]."
            )


def tolerance(arguments: argparse.Namespace) -> dict[str, Any]:
    """As `open_folder` takes it."""
    given: dict[str, Any] = {}
    for bound in _BOUNDS:
        for text in getattr(arguments, bound):
            output, _, number = text.rpartition("=")
            try:
                (given.setdefault(output.strip(), {}) if output else given)[bound] = float(number)
            except (ValueError, TypeError):
                raise InputError(f"--{bound} takes a number or OUTPUT=NUMBER, not {text!r}.") from None
    return given
