"""What a target names. Python, the command line and the app all ask here."""

import math
import os
import re
from dataclasses import replace
from pkgutil import resolve_name
from typing import Any, Literal

from npuscope.formats.shapes import shape_text
from npuscope.frontends import cpp
from npuscope.operators import OPERATORS
from npuscope.operators.inputs import read_shape
from npuscope.operators.profiling import OperatorRecipe
from npuscope.output.saved import is_saved_run
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

Target = Recipe[Run] | str | os.PathLike[str]
Kind = Literal["operator", "launch", "folder", "sample", "saved"]

DATA_SUFFIXES = (".npy", ".safetensors")

_OPENERS: dict[Kind, str] = {
    "operator": "npuscope.operators.profiling:open_operator",
    "launch": "npuscope.recipes.launchfile:open_launch",
    "folder": "npuscope.recipes.folder:open_folder",
    "sample": "npuscope.recipes.sample:open_sample",
    "saved": "npuscope.recipes.saved:open_saved",
}
"""By name, so that no run waits for the C++ front end unless it needs that."""
_NOT_KNOBS = {
    "operator": ("data", "dtype", "seed"),
    "folder": ("data", "dtype", "seed", "shape", "chip", "attrs", "include", "define", "cann"),
    "sample": ("include", "define", "cann"),
}


def open_target(target: str, **inputs: Any) -> Recipe[Run]:
    """`inputs` go to the function that opens its kind."""
    return resolve_name(_OPENERS[kind_of(target)])(target, **inputs)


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
        inputs = _NOT_KNOBS.get(kind_of(path := os.fspath(target)), ())
        recipe = open_target(path, **{name: settings.pop(name) for name in inputs if name in settings})
    else:
        raise InputError(
            tr("Give an operator's name, a launch file or an operator folder, not {target!r}.", target=target)
        )
    other_chip, l2, startup, shape = (settings.pop(name, None) for name in ("chip", "l2", "startup", "shape"))
    recipe = recipe.changed(settings, chip=other_chip, l2=l2, startup=startup)
    return recipe if shape is None else with_shape(recipe, shape)


def with_shape(recipe: Recipe[Run], shape: Any) -> Recipe[Run]:
    """A launch file takes a shape as its parameter `shape`, or in the parameters that its tensors follow."""
    if isinstance(recipe, OperatorRecipe):
        shape = recipe.operator.named_shape(shape)
    lengths, sizes = read_shape(shape), recipe.size_knobs()
    if isinstance(recipe, OperatorRecipe) and sizes:
        return replace(recipe, shape=lengths).changed({"size": None})
    if any(knob.name == "shape" for knob in recipe.knobs()):
        return recipe.changed({"shape": shape_text(lengths)})
    if len(sizes) == 1:
        return recipe.changed({sizes[0]: math.prod(lengths)})
    if sizes and len(sizes) == len(lengths):
        return recipe.changed(dict(zip(sizes, lengths, strict=True)))
    if not sizes:
        raise InputError(
            tr(
                "The shapes of {recipe} are fixed, so it cannot take the shape {shape}.",
                recipe=recipe.name,
                shape=shape,
            )
        )
    raise InputError(
        tr(
            "The shapes of {recipe} follow {sizes}: give a length for each, so it cannot take the shape "
            "{shape}.",
            recipe=recipe.name,
            sizes=", ".join(sizes),
            shape=shape,
        )
    )
