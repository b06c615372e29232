"""What a sweep or the tuner is asked to run."""

import math
import os
from dataclasses import replace
from typing import Any

import npuscope
from npuscope.frontends.cpp import names_folder
from npuscope.operators import find_operator
from npuscope.operators.inputs import read_shape
from npuscope.operators.profiling import OperatorRecipe
from npuscope.recipe import Recipe
from npuscope.recipes.launchfile import open_launch
from npuscope.support.errors import InputError
from npuscope.timing.chip import chip as find_chip

Target = Recipe | str | os.PathLike[str]

_OPERATOR_INPUTS = ("data", "dtype", "seed")
_FOLDER_INPUTS = (*_OPERATOR_INPUTS, "shape", "chip", "attrs", "include", "define")


def as_recipe(target: Target, /, **settings: Any) -> Recipe:
    """`settings` holds knobs, and whatever else `profile` or `open_folder` takes."""

    def take(names: tuple[str, ...]) -> dict[str, Any]:
        return {name: settings.pop(name) for name in names if name in settings}

    if isinstance(target, Recipe):
        recipe = target
    elif not isinstance(target, str | os.PathLike):
        raise InputError(f"Give an operator's name, a launch file or an operator folder, not {target!r}.")
    elif os.fspath(target).lower().endswith(".toml"):
        recipe = open_launch(target)
    elif names_folder(os.fspath(target)):
        recipe = npuscope.open_folder(target, **take(_FOLDER_INPUTS))
    else:
        operator = find_operator(os.fspath(target))
        chip = find_chip(operator.default_chip)
        recipe = OperatorRecipe(operator_name=operator.name, chip=chip, **take(_OPERATOR_INPUTS))
    other_chip, l2, shape = (settings.pop(name, None) for name in ("chip", "l2", "shape"))
    recipe = recipe.changed(settings, chip=other_chip, l2=l2)
    return recipe if shape is None else with_shape(recipe, shape)


def with_shape(recipe: Recipe, shape: Any) -> Recipe:
    """A launch file takes a shape as its parameter `shape`, or in the parameters that its tensors follow."""
    lengths, sizes = read_shape(shape), recipe.size_knobs()
    if isinstance(recipe, OperatorRecipe) and sizes:
        return replace(recipe, shape=lengths).changed({"size": None})
    if any(knob.name == "shape" for knob in recipe.knobs()):
        return recipe.changed({"shape": "x".join(map(str, lengths)) or "()"})
    if len(sizes) == 1:
        return recipe.changed({sizes[0]: math.prod(lengths)})
    if sizes and len(sizes) == len(lengths):
        return recipe.changed(dict(zip(sizes, lengths, strict=True)))
    follows = f"follow {', '.join(sizes)}: give a length for each" if sizes else "are fixed"
    raise InputError(f"The shapes of {recipe.name} {follows}, so it cannot take the shape {shape}.")
