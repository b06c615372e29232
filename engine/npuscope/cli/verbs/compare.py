"""`npuscope compare`."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from npuscope.analysis.wording import counted
from npuscope.cli.options import target
from npuscope.cli.options.pairs import any_pairs, chosen_limits
from npuscope.cli.parser import add_target
from npuscope.cli.printing import capture as report
from npuscope.cli.printing.capture import Pair
from npuscope.cli.printing.status import show_status, status_line
from npuscope.cli.printing.tables import json_text
from npuscope.frontends import cpp
from npuscope.measured.calibration.measurements import Measurement
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.captures import Capture, open_capture
from npuscope.measured.captures.capture import chip_or_hint, operator_at
from npuscope.measured.captures.clock import fitting_chips
from npuscope.measured.captures.handover import add_to_sheet, matched_rows, paired
from npuscope.measured.captures.matching import match, matches, options_like
from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import open_launch
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import as_path
from npuscope.timing.chip import Chip

_COMPARED_UNASKED = 5


def main(arguments: argparse.Namespace) -> int:
    if arguments.top < 0:
        raise InputError(f"--top must be 0 or more, not {arguments.top}.")
    if not arguments.against and (arguments.shape or arguments.dtype or arguments.set):
        raise InputError("--shape, --dtype and --set describe a run. Name it with --against.")
    with status_line() as show:
        show("Reading the capture")
        capture = open_capture(*arguments.captures)
        chip = chip_or_hint(capture, arguments.chip)
        if arguments.against:
            pairs = _chosen_pairs(arguments, capture)
        else:
            pairs = _matched_pairs(arguments, capture, chip)
    handed = _hand_over(arguments, capture, chip, pairs) if arguments.sheet else ""
    if arguments.json:
        print(json_text(report.document(capture, chip, pairs)))
    else:
        text = report.text(capture, chip, pairs, arguments.top, arguments.row)
        print(f"{text}\n\n{handed}" if handed else text)
    return 0


def _matched_pairs(arguments: argparse.Namespace, capture: Capture, chip: Chip) -> list[Pair]:
    limits, pairs = chosen_limits(arguments), []
    unasked = list(matches(capture.operators, chip, capture.name))[:_COMPARED_UNASKED]
    for row in dict.fromkeys(arguments.row or unasked):
        show_status(f"Predicting row {row}")
        operator = operator_at(capture, row)
        try:
            run = rebuild(match(operator, chip, capture.name, arguments.l2), limits=limits)
        except InputError as error:
            if arguments.row:
                raise InputError(f"{error} Name a run to set beside it with --against.") from None
            pairs.append(Pair(operator, None, True, str(error)))
        else:
            pairs.append(Pair(operator, run, True))
    return pairs


def _chosen_pairs(arguments: argparse.Namespace, capture: Capture) -> list[Pair]:
    if not arguments.row and len(capture.operators) > 1:
        raise InputError(
            f"The capture has {len(capture.operators):,} operators. Say which to set beside "
            f"{arguments.against} with --row; without --against, they are listed with their numbers."
        )
    pairs, runs = [], dict[tuple[str, ...], Run]()
    for row in dict.fromkeys(arguments.row or [1]):
        show_status(f"Predicting row {row}")
        operator = operator_at(capture, row)
        if (words := _run_options(arguments, capture, operator)) not in runs:
            parser = argparse.ArgumentParser()
            add_target(parser)
            runs[words] = target.profile(parser.parse_args([*words, "--", arguments.against]))
        pairs.append(Pair(operator, runs[words], False))
    return pairs


def _run_options(arguments: argparse.Namespace, capture: Capture, operator: pd.Series) -> tuple[str, ...]:
    """The options of `npuscope run` for --against. An operator takes what is not given from the row."""
    given = {name: value for name in ("shape", "dtype", "chip", "l2") if (value := getattr(arguments, name))}
    knobs = list(arguments.set)
    built_in = OPERATORS.get(arguments.against.lower().replace("-", "_"))
    if built_in:
        like = options_like(operator, built_in, capture.clock, arguments.chip)
        knobs[:0] = [f"cores={like.pop('cores')}"] if "cores" in like else []
        given = like | given
    elif arguments.against.lower().endswith(".toml") and not arguments.chip:
        own = open_launch(arguments.against).chip
        alike = [each for each in fitting_chips(capture.clock) if each.arch == own.arch]
        if alike and capture.clock and not capture.clock.fits(own):
            given["chip"] = alike[0].name
    words = [f"--{name}={value}" for name, value in given.items()]
    return (*words, *(f"--set={knob}" for knob in knobs), *(f"--limit={each}" for each in arguments.limit))


def _hand_over(arguments: argparse.Namespace, capture: Capture, chip: Chip, pairs: Sequence[Pair]) -> str:
    sheet = as_path(arguments.sheet)
    if arguments.against:
        rows = [_paired(arguments, capture, pair.operator, pair.run, sheet) for pair in pairs if pair.run]
    else:
        rows = matched_rows(capture, chip, arguments.row, arguments.l2)
    is_profile = arguments.chip and os.path.isfile(profile := os.path.expanduser(arguments.chip))
    add_to_sheet(sheet, rows, os.path.relpath(profile, sheet.parent) if is_profile else None)
    return f"Wrote {counted(len(rows), 'row')} to {sheet}. Fit a profile with: npuscope calibrate {sheet}"


def _paired(
    arguments: argparse.Namespace, capture: Capture, operator: pd.Series, run: Run, sheet: Path
) -> Measurement:
    path = os.path.expanduser(arguments.against)
    if os.path.isdir(path) or path.lower().endswith(cpp.SUFFIXES):
        raise InputError(
            f"A sheet cannot name {arguments.against}. Save its run with `npuscope run --save`, and give "
            "that file as --against."
        )
    settings = any_pairs("--set", arguments.set)
    settings |= {name: value for name in ("shape", "dtype") if (value := getattr(arguments, name))}
    # In a sheet, a name without a dot is an operator's.
    file = os.path.relpath(path, sheet.parent)
    return paired(operator, run, capture.name, file if "." in file else f"./{file}", settings)
