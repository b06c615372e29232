"""Check an operator or a launch file for races, overruns, junk and wrong output."""

from __future__ import annotations

import argparse
from typing import TYPE_CHECKING

from npuscope.cli import KERNEL_AT_FAULT, _workload
from npuscope.cli._status import show_status
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits

if TYPE_CHECKING:
    from npuscope.recipe import Recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _workload.add_arguments(parser)
    add = parser.add_argument
    add(
        "--shapes",
        action="store_true",
        help="try the lengths around every block, tile and core boundary, and report the smallest that fails",
    )
    add(
        "--vary",
        action="append",
        default=[],
        metavar="KNOB",
        help="the length that --shapes varies (default: each one that sets a shape)",
    )
    add(
        "--explain",
        metavar="OUTPUT[INDEX]",
        help="show what produced an element (default: the first wrong one)",
    )
    add("--json", action="store_true", help="print JSON in place of the report")


def main(arguments: argparse.Namespace) -> int:
    from npuscope.cli import _checked
    from npuscope.explain.chain import parse_element
    from npuscope.search.shapes import outcome

    limits = _workload.chosen_limits(arguments)
    recipe = _workload.recipe(arguments, limits)
    if arguments.shapes or arguments.vary:
        if arguments.explain:
            raise InputError(
                "--explain names an element of one run. Leave out --shapes, and give its length."
            )
        return _search(recipe, arguments, limits)
    run = outcome(recipe, limits, arguments.strict)
    element = parse_element(run, arguments.explain) if arguments.explain else None
    print(
        _checked.as_json(_checked.as_data(run, element)) if arguments.json else _checked.as_text(run, element)
    )
    return 0 if run.correctness.passed else KERNEL_AT_FAULT


def _search(recipe: Recipe, arguments: argparse.Namespace, limits: Limits) -> int:
    from npuscope.cli import _checked
    from npuscope.search.shapes import search_shapes

    searches, failed = [], False
    for search in search_shapes(
        recipe,
        tuple(arguments.vary),
        limits=limits,
        strict=arguments.strict,
        progress=lambda knob, length: show_status(f"Trying {knob}={length}"),
    ):
        show_status("")
        failed |= search.failing is not None
        if arguments.json:
            searches.append(_checked.search_as_data(search))
        else:
            print(_checked.search_as_text(search), flush=True)
    if arguments.json:
        print(_checked.as_json({"searches": searches}))
    return KERNEL_AT_FAULT if failed else 0
