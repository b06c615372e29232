"""`npuscope sequence`."""

import argparse

from npuscope.cli.options.pairs import known_pairs
from npuscope.cli.options.sequence import run_and_report
from npuscope.recipes.sequence import open_sequence
from npuscope.support.errors import InputError


def main(arguments: argparse.Namespace) -> int:
    sequence = open_sequence(arguments.file)
    if not (names := [knob.name for knob in sequence.knobs()]) and arguments.set:
        raise InputError(f"{arguments.file} has no [parameters] for --set to change.")
    sequence = sequence.changed(known_pairs("--set", arguments.set, names))
    return run_and_report(sequence, arguments, arguments.chip, arguments.strict)
