"""The options that say what to run, and the run that they describe."""

import argparse
from collections.abc import Callable
from typing import Any

from numpy.typing import NDArray

from npuscope.cli.options.pairs import chosen_limits, chosen_macros, chosen_tolerance, known_pairs
from npuscope.cli.parser import BOUNDS
from npuscope.cli.printing.status import status_line
from npuscope.formats.sources import list_source
from npuscope.formats.tensors import StoredTensor, pick_tensor
from npuscope.operators import Operator, find_operator
from npuscope.recipe import Recipe
from npuscope.recipes.targets import DATA_SUFFIXES, Kind, kind_of, open_target
from npuscope.run import Run
from npuscope.support.errors import InputError, KernelFault
from npuscope.support.limits import Limits


def profile(arguments: argparse.Namespace) -> Run:
    limits = chosen_limits(arguments)
    with status_line() as show:
        return recipe(arguments, limits).run(
            limits=limits, strict=arguments.strict, progress=lambda done: show(f"Executing: {done:4.0%}")
        )


def profile_as_far_as_it_runs(arguments: argparse.Namespace) -> Run:
    try:
        return profile(arguments)
    except KernelFault as fault:
        return fault.run


def recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe[Run]:
    """The target, with the inputs, knobs, chip and L2 that the options give."""
    _refuse_blanks(arguments)
    kind = kind_of(arguments.operator)
    if kind != "folder":
        _refuse_folder_options(arguments, ("attr",) if kind == "sample" else ("attr", "include", "define"))
    if kind not in ("folder", "sample"):
        _refuse_expectation(arguments)
    chosen = _WITH_OPTIONS[kind](arguments, limits).changed(
        chip=arguments.chip, l2=arguments.l2, startup=arguments.startup
    )
    return _with_knobs(chosen, known_pairs("--set", arguments.set, [knob.name for knob in chosen.knobs()]))


def _refuse_blanks(arguments: argparse.Namespace) -> None:
    """An unset variable of the shell must not pass for a scalar, or for the default."""
    given = [(what, getattr(arguments, what)) for what in ("shape", "dtype")]
    for what, text in given + [(what, text) for what, _, text in arguments.by_tensor]:
        if text is not None and not text.strip():
            example = '4096x4096, or "()" for a scalar' if what == "shape" else "float16"
            raise InputError(f"--{what} is blank. Give a {what}, such as {example}.")


def _refuse_folder_options(arguments: argparse.Namespace, options: tuple[str, ...]) -> None:
    used = [f"--{what} {name}=..." for what, name, _ in arguments.by_tensor]
    used += [f"--{name}" for name in options if getattr(arguments, name)]
    if used:
        raise InputError(f"{used[0]} is for operator folders, and {arguments.operator} is not one.")


def _refuse_expectation(arguments: argparse.Namespace) -> None:
    if arguments.cann:
        raise InputError("--cann is for operator folders and C++ files. A launch file has the key cann.")
    for option in ("reference", *BOUNDS):
        if getattr(arguments, option) not in (None, []):
            raise InputError(
                f"--{option} is for operator folders and C++ files. Any other target has its own reference "
                "and tolerance: those of a launch file are its [reference] and [tolerance]."
            )


def _with_knobs(recipe: Recipe[Run], settings: dict[str, Any]) -> Recipe[Run]:
    if settings and (unused := sorted(settings.keys() & set(recipe.unused_knobs()))):
        raise InputError(
            f"The parameter {unused[0]} is unused: neither the kernel nor anything in {recipe.name} reads "
            "it, so setting it would change nothing."
        )
    return recipe.changed(settings)


def _saved_recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe[Run]:
    for option in ("shape", "dtype", "seed", "input", "tensor", "prefix", "set", "shapes", "vary"):
        if getattr(arguments, option, None):
            raise InputError(
                f"{arguments.operator} is a saved run, which is not executed again, so it takes no "
                f"--{option}. Name the kernel itself, or change only --chip, --l2 and --startup."
            )
    return open_target(arguments.operator, limits=limits)


def _operator_recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe[Run]:
    if arguments.operator.lower().endswith(DATA_SUFFIXES):
        raise InputError(f"{arguments.operator} holds data. Name an operator, and give the file as --input.")
    operator = find_operator(arguments.operator)
    data = _data(arguments, operator, limits)
    return open_target(
        operator.name, data=data, shape=arguments.shape, dtype=arguments.dtype, seed=arguments.seed
    )


def _folder_recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe[Run]:
    from npuscope.cli.options.folder import recipe  # It loads the C++ front end.

    return recipe(arguments, limits)


def _sample_recipe(arguments: argparse.Namespace, _: Limits) -> Recipe[Run]:
    if arguments.shape or arguments.dtype or arguments.input or arguments.seed:
        raise InputError(
            "A sample's main makes its own tensors: leave out --shape, --dtype, --input and --seed."
        )
    tolerance = chosen_tolerance(arguments)
    return open_target(
        arguments.operator,
        reference=arguments.reference,
        tolerance=tolerance,
        cann=arguments.cann,
        include=arguments.include,
        define=chosen_macros(arguments),
    )


def _launch_recipe(arguments: argparse.Namespace, _: Limits) -> Recipe[Run]:
    launch = open_target(arguments.operator)
    if arguments.input or arguments.tensor or arguments.prefix or arguments.seed:
        raise InputError(
            "A launch file gives its own tensors: leave out --input, --tensor, --prefix and --seed."
        )
    names = [knob.name for knob in launch.knobs()]
    given = {name: text for name in ("shape", "dtype") if (text := getattr(arguments, name)) is not None}
    for name in given.keys() - set(names):
        raise InputError(
            f"{launch.name} has no parameter {name} for --{name}. --set takes {', '.join(names)}."
        )
    return _with_knobs(launch, given)


_WITH_OPTIONS: dict[Kind, Callable[[argparse.Namespace, Limits], Recipe[Run]]] = {
    "operator": _operator_recipe,
    "launch": _launch_recipe,
    "folder": _folder_recipe,
    "sample": _sample_recipe,
    "saved": _saved_recipe,
}


def _data(arguments: argparse.Namespace, operator: Operator, limits: Limits) -> tuple[Any, ...] | None:
    sources, names, count = arguments.input, arguments.tensor, len(operator.inputs)
    if not sources:
        if names or arguments.prefix:
            raise InputError("--tensor and --prefix choose from a file. Name that with --input.")
        return None
    if max(len(sources), len(names)) != count or {len(sources), len(names)} - {0, 1, count}:
        need = "one --input and at most one --tensor"
        if count > 1:
            need = f"{count} tensors: give --input {count} times, or once with --tensor {count} times"
        raise InputError(f"{operator.name} takes {need}.")
    stored = [
        pick_tensor(list_source(sources[index % len(sources)]), names[index % len(names)] if names else None)
        for index in range(count)
    ]
    return tuple(_read(tensor, operator, limits, arguments.prefix) for tensor in stored)


def _read(tensor: StoredTensor, operator: Operator, limits: Limits, prefix: bool) -> NDArray[Any]:
    problem = operator.shape_problem(tensor.shape)
    usable = operator.usable_prefix(tensor.size) if problem else None
    if usable is None:
        return tensor.read(limits)
    if not prefix:
        raise InputError(f"{problem} Add --prefix to use the first {usable:,} elements of {tensor.name}.")
    return tensor.read(limits).reshape(-1)[:usable]
