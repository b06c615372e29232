"""Options written as NAME=VALUE: knobs, limits, tolerances, and what to vary."""

import argparse
import re
from collections.abc import Collection, Sequence
from typing import Any

from npuscope.cli.parser import BOUNDS
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.limits import Limits

_AMOUNT = re.compile(r"(\d+\.?\d*(?:e\d+)?) ?(?:([kmgt])(i)?)?b?")


def known_pairs(option: str, pairs: Sequence[str], names: Collection[str]) -> dict[str, Any]:
    settings = {}
    spellings = {name.lower(): name for name in names}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        name = name.strip().replace("-", "_")
        name = name if name in names else spellings.get(name.lower(), name.lower())
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {pair!r}.")
        if name not in names:
            raise InputError(f"{option} takes {', '.join(names)}, not {name!r}.{did_you_mean(name, names)}")
        if not value.strip() and name.rpartition(".")[2] == "shape":
            raise InputError(f"{option} {name}= is blank. Give a shape, as in 4096x4096.")
        settings[name] = value.strip()
    return settings


def any_pairs(option: str, pairs: Sequence[str]) -> dict[str, str]:
    for pair in pairs:
        if "=" not in pair:
            raise InputError(f"{option} takes NAME=VALUE, not {pair!r}.")
    return {name.strip(): value.strip() for name, value in (pair.split("=", 1) for pair in pairs)}


def chosen_macros(arguments: argparse.Namespace) -> dict[str, str]:
    return any_pairs("--define", [each if "=" in each else f"{each}=1" for each in arguments.define])


def chosen_limits(arguments: argparse.Namespace) -> Limits:
    return Limits(**limit_changes(arguments.limit))


def limit_changes(pairs: Sequence[str]) -> dict[str, Any]:
    """The checked values of the limits that `--limit` names."""
    changes = {}
    for name, text in known_pairs("--limit", pairs, vars(Limits())).items():
        amount = _AMOUNT.fullmatch(text.lower().replace("_", ""))
        if not amount:
            raise InputError(f"The limit {name} must be a number such as 90, 200M or 8GiB, not {text!r}.")
        number, prefix, binary = amount.groups()
        changes[name] = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
    checked = Limits(**changes)
    return {name: getattr(checked, name) for name in changes}


def chosen_tolerance(arguments: argparse.Namespace) -> dict[str, Any]:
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


def varied(options: Sequence[str]) -> dict[str, str | None]:
    """From each `NAME` or `NAME=VALUES`."""
    pairs = (option.partition("=") for option in options)
    return {name.strip(): values or None for name, _, values in pairs}
