"""What a sweep or the tuner is asked to run."""

import math
import os
from dataclasses import replace
from typing import Any

import npuscope
from npuscope.errors import InputError
from npuscope.formats.shapes import parse_shape
from npuscope.launchfile import open_launch
from npuscope.operators import OPERATORS, find_operator
from npuscope.recipe import OperatorRecipe, Recipe
from npuscope.timing.chip import chip as find_chip

Target = Recipe | str | os.PathLike[str]

_FOLDER_INPUTS = ("data", "dtype", "attrs", "seed", "include", "define")


def as_recipe(
    target: Target, chip: Any = None, l2: str | None = None, shape: Any = None, **given: Any
) -> Recipe:
    """`given` holds knobs, and whatever else `profile` or `open_folder` takes."""
    if isinstance(target, Recipe):
        recipe = target
    elif not isinstance(target, str | os.PathLike):
        raise InputError(f"Give an operator's name, a launch file or an operator folder, not {target!r}.")
    elif os.fspath(target).lower().endswith(".toml"):
        recipe = open_launch(target)
    elif os.fspath(target) not in OPERATORS and os.path.isdir(target):
        recipe = npuscope.open_folder(
            target, **{name: given.pop(name) for name in _FOLDER_INPUTS if name in given}
        )
    else:
        operator = find_operator(os.fspath(target))
        inputs = {name: given.pop(name) for name in ("data", "dtype", "seed") if name in given}
        recipe = OperatorRecipe(operator_name=operator.name, chip=find_chip(operator.default_chip), **inputs)
    recipe = recipe.changed(given, chip=chip, l2=l2)
    return recipe if shape is None else with_shape(recipe, shape)


def with_shape(recipe: Recipe, shape: Any) -> Recipe:
    lengths = parse_shape(str(shape))
    sizes = recipe.size_knobs()
    if isinstance(recipe, OperatorRecipe) and sizes:
        return replace(recipe, shape=lengths).changed({"size": None})
    if any(knob.name == "shape" for knob in recipe.knobs()):
        return recipe.changed({"shape": "x".join(map(str, lengths)) or "()"})
    if len(sizes) not in (1, len(lengths)) or not sizes:
        follows = f"follow {', '.join(sizes)}: give a length for each" if sizes else "are fixed"
        raise InputError(f"The shapes of {recipe.name} {follows}, so it cannot take the shape {shape}.")
    return recipe.changed(dict(zip(sizes, lengths if len(sizes) > 1 else [math.prod(lengths)], strict=True)))
