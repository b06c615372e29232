"""`npuscope check`."""

import argparse

from npuscope.cli import KERNEL_AT_FAULT
from npuscope.cli.options import target
from npuscope.cli.options.pairs import chosen_limits
from npuscope.cli.printing import check as report
from npuscope.cli.printing.status import show_status
from npuscope.cli.printing.tables import json_text
from npuscope.explain.chain import parse_element
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.search.shapes import search_shapes
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits


def main(arguments: argparse.Namespace) -> int:
    limits = chosen_limits(arguments)
    recipe = target.recipe(arguments, limits)
    if arguments.shapes or arguments.vary:
        if arguments.explain:
            raise InputError(
                "--explain names an element of one run. Leave out --shapes, and give its length."
            )
        return _search(recipe, arguments, limits)
    run = recipe.outcome(limits=limits, strict=arguments.strict)
    element = parse_element(run, arguments.explain) if arguments.explain else None
    print(json_text(report.as_data(run, element)) if arguments.json else report.as_text(run, element))
    return 0 if run.correctness.passed else KERNEL_AT_FAULT


def _search(recipe: Recipe[Run], arguments: argparse.Namespace, limits: Limits) -> int:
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
            searches.append(report.search_as_data(search))
        else:
            print(report.search_as_text(search), flush=True)
    if arguments.json:
        print(json_text({"searches": searches}))
    return KERNEL_AT_FAULT if failed else 0
