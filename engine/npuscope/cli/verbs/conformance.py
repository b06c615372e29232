"""`npuscope conformance`."""

import argparse
import math
import sys
import tomllib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from npuscope.cli import INTERRUPTED, KERNEL_AT_FAULT
from npuscope.cli.options.pairs import limit_changes
from npuscope.cli.printing import conformance as report
from npuscope.cli.printing.status import status_line
from npuscope.cli.printing.tables import json_text, paragraphs
from npuscope.frontends.cpp.cann.checkouts import find_cann
from npuscope.operators.description import DEFAULT_CHIPS
from npuscope.search.conformance.checkout import draw
from npuscope.search.conformance.running import outcomes
from npuscope.search.conformance.trials import Settings
from npuscope.support.errors import InputError
from npuscope.support.files.text import read_text, unreadable_explained
from npuscope.support.limits import Limits
from npuscope.timing.profile_file import chip


def main(arguments: argparse.Namespace) -> int:
    for option in ("sample", "jobs", "seconds"):
        if (number := getattr(arguments, option)) is not None and not 0 < number < math.inf:
            raise InputError(f"--{option} must be a number above 0, not {number}.")
    chips = [chip(name) for name in arguments.chip or DEFAULT_CHIPS.values()]
    limits = replace(Limits(seconds=arguments.seconds), **limit_changes(arguments.limit))
    settings = Settings(
        {each.arch: each for each in chips}, limits, find_cann(arguments.cann), _knobs(arguments.knobs)
    )
    if len(settings.chips) < len(chips):
        raise InputError("Give at most one --chip of each architecture.")
    trials = draw(
        arguments.checkouts, settings.chips, arguments.only, arguments.sample, arguments.seed, arguments.kind
    )
    if not trials:
        raise InputError(
            "Found no operator (a folder with op_host/ and op_kernel/) and no example (one whose "
            "README.md builds it with CMake) for these chips" + (" and --only." if arguments.only else ".")
        )
    if arguments.list:
        print("\n".join(f"{settings.chips[each.arch].name}  {each.title}" for each in trials))
        return 0
    print("npuscope: this runs the checkout's C++ and Python with your rights.", file=sys.stderr)
    rows: list[report.Row] = []
    interrupted = False
    with status_line() as show:
        try:
            for trial, outcome, took in outcomes(trials, settings, arguments.jobs, limits.seconds):
                rows.append(report.Row(trial, settings.chips[trial.arch].name, outcome, took))
                show(f"{len(rows)} of {len(trials)}: {trial.title}")
        except KeyboardInterrupt:
            interrupted = True
    rows.sort(key=lambda row: trials.index(row.trial))
    drawn = {"sample": arguments.sample, "seed": arguments.seed if arguments.sample else None}
    print(json_text(drawn | report.as_data(rows)) if arguments.json else paragraphs(report.sections(rows)))
    if interrupted:
        return INTERRUPTED
    return 0 if all(row.outcome.passed for row in rows) else KERNEL_AT_FAULT


def _knobs(path: str | None) -> dict[str, Any]:
    if path is None:
        return {}
    try:
        with unreadable_explained(path):
            tables = tomllib.loads(read_text(Path(path).expanduser()))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML: {error}.") from None
    if not all(isinstance(table, dict) for table in tables.values()):
        raise InputError(f"{path} must hold only tables, such as [rms_norm], with knobs as --set takes them.")
    return {name: dict(_flattened(table)) for name, table in tables.items()}


def _flattened(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """TOML reads `x.shape` as a table."""
    for name, value in table.items():
        inner = value.items() if isinstance(value, dict) else ()
        yield from [(f"{name}.{what}", each) for what, each in inner] or [(name, value)]
