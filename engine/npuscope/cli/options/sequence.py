"""What `npuscope sequence` and `npuscope layer` do with the options that they share."""

import argparse
import sys
from collections.abc import Sequence

from npuscope.cli import KERNEL_AT_FAULT
from npuscope.cli.options import overwriting
from npuscope.cli.options.pairs import any_pairs, chosen_limits
from npuscope.cli.printing import sequence as report
from npuscope.cli.printing.status import status_line
from npuscope.recipes.sequence import SequenceFile
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.files.atomic import check_writable
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip

ALL = "all"


def run_and_report(
    sequence: SequenceFile, arguments: argparse.Namespace, chips: Sequence[str], strict: bool = False
) -> int:
    """The launches of a sequence that keeps its values are judged too."""
    limits, saves = chosen_limits(arguments), _checked_outputs(sequence, arguments)
    names = [name for each in chips for name in (builtin_chips() if each.lower() == ALL else [each])]
    first, *others = [find_chip(name) for name in names] or [sequence.chip]
    sequence = sequence.changed(chip=first, l2=arguments.l2, startup=arguments.startup)
    with status_line() as show:
        run = sequence.run(
            limits=limits, strict=strict, progress=lambda done: show(f"Executing: {done:4.0%}")
        )
        show("Checking and scheduling")
        judged = {name: run[name].correctness for name in run.names} if sequence.keeps else {}
        comparison = sequence.compare(
            [first, *others],
            limits=limits,
            progress=lambda done: show(f"Other chips: {done:4.0%}"),
            known=run,
        )
        show("Writing")
        for name, path in saves.items():
            run[name].save(path)
        if arguments.trace is not None:
            run.export(arguments.trace)
    printed = "".join(each.run.printed for each in run.executed)
    print(printed, end="", file=sys.stderr if arguments.json else sys.stdout)
    print(
        (report.as_json if arguments.json else report.as_text)(run, sequence.description, comparison, judged)
    )
    return 0 if all(each.passed for each in judged.values()) else KERNEL_AT_FAULT


def _checked_outputs(sequence: SequenceFile, arguments: argparse.Namespace) -> dict[str, str]:
    """Before the launches run, which may take minutes."""
    saves, launches = any_pairs("--save", arguments.save), sequence.document.table("launches")
    for name, path in saves.items():
        if name not in launches:
            hint = did_you_mean(name, launches) or f" There are {', '.join(launches)}."
            raise InputError(f"--save names no launch: {name!r}.{hint}")
        check_writable(path)
        overwriting.spare_others(path, arguments.force, "a saved run", overwriting.is_saved_run)
    if arguments.trace is not None:
        check_writable(arguments.trace)
        is_trace = overwriting.starts_with_text(b'"predicted":true')
        overwriting.spare_others(arguments.trace, arguments.force, "a trace", is_trace)
    return saves
