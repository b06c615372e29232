"""A sequence in one Python call."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import Any, Self

import numpy as np

from npuscope.asc.launcher import JitFunction
from npuscope.formats.shapes import Arrays
from npuscope.frontends.python.source import from_function
from npuscope.launch.kernel import Kernel, run_kernel
from npuscope.operators.inputs import read_shape
from npuscope.recipe import Launching, Recipe
from npuscope.recipes.sequence.recipe import SequenceRecipe
from npuscope.recipes.sequence.result import SequenceRun
from npuscope.recipes.sequence.wiring import Feed, Given, Launch, Wiring, by_name, check_name
from npuscope.recipes.targets import as_recipe
from npuscope.run import Run
from npuscope.support.errors import InputError, shown
from npuscope.support.limits import Limits, Progress
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip


class Step:
    """One launch: of an operator's name, a launch file, a folder, a recipe, or a kernel of your own.

    `inputs` gives each an array, `"launch.output"`, `"launch"` for its first output, or one of these and a
    shape. Without it or a `shape`, the first input takes the first output of the launch before.
    `settings` are as for
    `sweep`; for a kernel they are `cores` and its other arguments, with an array for each output.
    """

    def __init__(
        self,
        target: Any,
        /,
        inputs: Mapping[str, Any] | None = None,
        *,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        self.target, self.inputs, self.name, self.settings = target, inputs, name, settings

    def __repr__(self) -> str:
        return f"<Step {self.name or self.target}>"

    def recipe(self, chip: Chip) -> Recipe[Run]:
        target = self.target
        if isinstance(target, JitFunction):
            target = Kernel(from_function(target.function, target.options))
        if isinstance(target, Kernel):
            return _OwnKernel(kernel=target, arguments=self.settings, chip=chip)
        if isinstance(target, SequenceRecipe):
            raise InputError(tr("A sequence cannot be a launch of another."))
        for name in self.settings.keys() & {"chip", "l2", "startup"}:
            raise InputError(tr("{name} is set for the whole sequence, and not for one launch.", name=name))
        return as_recipe(target, chip=chip, l2="cold", **self.settings)


def profile_sequence(
    steps: Iterable[Any],
    /,
    *,
    chip: Chip | str | PathLike[str] = "910b1",
    l2: str = "cold",
    startup: str = "model",
    limits: Limits | None = None,
    strict: bool = False,
    progress: Progress | None = None,
) -> SequenceRun:
    """Run each `Step` in turn, from the L2 that the one before leaves. A bare target stands for its `Step`.

    `l2` is the state before the first. The other arguments are as in `Kernel.launch`. No array is written.
    """
    if isinstance(steps, str | Mapping) or not isinstance(steps, Iterable) or not (steps := tuple(steps)):
        raise InputError(tr('Give a list of steps, such as ["add_rms_norm", Step("dynamic_quant")].'))
    listed = tuple(each if isinstance(each, Step) else Step(each) for each in steps)
    sequence = _Steps(steps=listed, chip=find_chip(chip), l2=l2, startup=startup)
    return sequence.run(limits=limits, strict=strict, progress=progress)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class _Steps(SequenceRecipe):
    steps: tuple[Step, ...]

    @property
    def name(self) -> str:
        return tr("The sequence")

    def wiring(self) -> Wiring:
        launches, uses, arrays = list[Launch](), Counter[str](), dict[int, tuple[str, Given]]()
        for number, step in enumerate(self.steps, 1):
            with by_name(str(step.name or number)):
                recipe = step.recipe(self.chip)
                if (name := step.name) is None:
                    stem = _stem(recipe.name)
                    uses[stem] += 1
                    name = stem if uses[stem] == 1 else f"{stem}_{uses[stem]}"
                check_name(name)
                if any(name == each.name for each in launches):
                    raise InputError(tr("Two launches have this name. Give each its own."))
                inputs = (
                    {} if step.inputs is None and step.settings.keys() & {"shape", "data"} else step.inputs
                )
                launches.append(Launch(name, recipe, _feeds(name, inputs, arrays)))
        return Wiring(launches, dict(arrays.values()))


def _stem(name: str) -> str:
    """Of a launch file: its own name, or its folder's if it is just `launch.toml`."""
    *folders, file = name.replace("\\", "/").split("/")
    stem = folders[-1] if folders and file == "launch.toml" else file.removesuffix(".toml")
    return "".join(letter if letter.isalnum() else "_" for letter in stem)[:56]


def _feeds(launch: str, inputs: Any, arrays: dict[int, tuple[str, Given]]) -> dict[str, Feed] | None:
    """An array is one tensor, however many launches take it. `arrays` collects them."""
    if inputs is None:
        return None
    if not isinstance(inputs, Mapping):
        raise InputError(tr('inputs is a dict, such as {"x": "norm.y"}.'))
    feeds = {}
    for port, given in inputs.items():
        source, shape = given if isinstance(given, tuple) and len(given) == 2 else (given, None)
        if isinstance(source, np.ndarray):
            source = arrays.setdefault(id(source), (f"{port} of {launch}", Given.of(source)))[0]
        if not isinstance(source, str):
            raise InputError(
                tr(
                    "{name} takes an array or an output's name, with or without a shape; not {value}.",
                    name=port,
                    value=shown(given),
                )
            )
        feeds[str(port)] = Feed(source, None if shape is None else read_shape(shape))
    return feeds


@dataclass(frozen=True, eq=False, kw_only=True)
class _OwnKernel(Recipe[Run]):
    kernel: Kernel
    arguments: Mapping[str, Any]

    @property
    def name(self) -> str:
        return self.kernel.name

    def input_names(self) -> tuple[str, ...]:
        tensors = (
            each for each in self.kernel.source.parameters if each.kind == "tensor" or not each.annotated
        )
        return tuple(each.name for each in tensors if each.name not in self.arguments)

    def fed(self, given: Arrays, limits: Limits) -> Self:
        return replace(self, arguments={**self.arguments, **given})

    def _run(self, how: Launching) -> Run:
        named = dict(self.arguments)
        cores = named.pop("cores", 1)
        bound = self.kernel.by_name((), named)
        offered = {name: value for name, value in bound.items() if not isinstance(value, np.ndarray)}
        expectation = self.kernel.expectation
        return run_kernel(self.kernel.source, bound, cores, **how, expectation=expectation, offered=offered)
