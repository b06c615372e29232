"""What a target names. Python, the command line and the app all ask here."""

import math
import os
import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any, Literal

from npuscope.frontends import cpp
from npuscope.operators import OPERATORS
from npuscope.operators.inputs import read_shape
from npuscope.operators.profiling import OperatorRecipe, open_operator
from npuscope.output.saved import is_saved_run
from npuscope.recipe import Recipe
from npuscope.recipes.folder import open_folder
from npuscope.recipes.launchfile import open_launch
from npuscope.recipes.sample import open_sample
from npuscope.recipes.saved import open_saved
from npuscope.run import Run
from npuscope.support.errors import InputError

Target = Recipe[Run] | str | os.PathLike[str]
Kind = Literal["operator", "launch", "folder", "sample", "saved"]

DATA_SUFFIXES = (".npy", ".safetensors")

_OPENERS: dict[Kind, tuple[Callable[..., Recipe[Run]], tuple[str, ...]]] = {
    "operator": (open_operator, ("data", "dtype", "seed")),
    "launch": (open_launch, ()),
    "folder": (open_folder, ("data", "dtype", "seed", "shape", "chip", "attrs", "include", "define")),
    "sample": (open_sample, ()),
    "saved": (open_saved, ()),
}
"""What opens each kind, and the settings that go to it and not to a knob."""


def kind_of(target: str) -> Kind:
    """What is meant, even if there is no such thing. An operator's name wins, whatever files lie about."""
    name = target.lower()
    if target in OPERATORS:
        return "operator"
    if is_saved_run(target):
        return "saved"
    if _names_folder(target):
        return "folder"
    if name.endswith(cpp.SUFFIXES):
        return "sample"
    # A bare word is never a launch file.
    is_file = "." in target and os.path.isfile(target) and not name.endswith(DATA_SUFFIXES)
    return "launch" if is_file or name.endswith(".toml") else "operator"


def _names_folder(target: str) -> bool:
    """As `FOLDER` or `FOLDER:Operator`."""
    path = os.path.expanduser(re.sub(r":\w+$", "", target))
    looks_like_one = os.sep in path and not os.path.splitext(path)[1] and not os.path.isfile(path)
    return os.path.isdir(path) or looks_like_one


def as_recipe(target: Target, /, **settings: Any) -> Recipe[Run]:
    """`settings` holds knobs, and whatever else `profile` or `open_folder` takes."""
    if isinstance(target, Recipe):
        recipe = target
    elif isinstance(target, str | os.PathLike):
        opener, inputs = _OPENERS[kind_of(path := os.fspath(target))]
        recipe = opener(path, **{name: settings.pop(name) for name in inputs if name in settings})
    else:
        raise InputError(f"Give an operator's name, a launch file or an operator folder, not {target!r}.")
    other_chip, l2, shape = (settings.pop(name, None) for name in ("chip", "l2", "shape"))
    recipe = recipe.changed(settings, chip=other_chip, l2=l2)
    return recipe if shape is None else with_shape(recipe, shape)


def with_shape(recipe: Recipe[Run], shape: Any) -> Recipe[Run]:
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
