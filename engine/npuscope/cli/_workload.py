"""The options that say what to run, and the run that they describe."""

from __future__ import annotations

import argparse
import os
import re
from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any

from npuscope.cli import _expectation, _folder, _output
from npuscope.cli._status import status_line
from npuscope.formats.shapes import parse_shape
from npuscope.frontends import cpp as native
from npuscope.support.errors import InputError, KernelFault, did_you_mean
from npuscope.support.limits import Limits

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from npuscope.formats.tensors import StoredTensor
    from npuscope.operators import Operator
    from npuscope.recipe import Recipe
    from npuscope.run import Run

_AMOUNT = re.compile(r"(\d+\.?\d*(?:e\d+)?) ?(?:([kmgt])(i)?)?b?")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "operator",
        metavar="OPERATOR|LAUNCH.toml|FOLDER|SAVED",
        help="a built-in operator such as add, a launch file, an operator folder, or a saved run",
    )
    add("--shape", action=_folder.ByTensor, help="of seeded inputs, such as 4096x4096")
    add("--dtype", action=_folder.ByTensor, help="of seeded inputs, such as bf16")
    add("--seed", type=int, default=0, help="of seeded inputs (default: 0)")
    add(
        "--input",
        action="append",
        default=[],
        metavar="FILE",
        help="a .safetensors or .npy file, a model's folder, or a Hugging Face model as OWNER/NAME; "
        "once for each of the operator's inputs, or once for all",
    )
    add("--tensor", action="append", default=[], metavar="NAME", help="which tensor, for each input")
    add("--prefix", action="store_true", help="use the longest start of the input that the operator takes")
    add("--chip", metavar="ID", help="such as 910b3 or 950pr, or a profile's path (default: the operator's)")
    add("--l2", type=str.lower, metavar="STATE", help="cold (the default), warm or dirty")
    add("--set", action="append", default=[], metavar="KNOB=VALUE", help="a knob, such as cores=8")
    add("--strict", action="store_true", help="make errors of what real kernels get away with")
    add_limit_argument(parser)
    _folder.add_arguments(parser)
    _expectation.add_arguments(parser)


def add_limit_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--limit",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help=f"such as instructions=200M or tensor_bytes=8GiB; the limits are {', '.join(vars(Limits()))}",
    )


def chosen_limits(arguments: argparse.Namespace) -> Limits:
    return Limits(**limit_changes(arguments.limit))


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


def recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe:
    """The operator, launch file, folder or saved run, with the knobs, chip and L2 that the options give."""
    _folder.refuse_blanks(arguments)
    if _is_saved_run(arguments.operator):
        _expectation.refuse_options(arguments)
        return _saved_recipe(arguments, limits).changed(chip=arguments.chip, l2=arguments.l2)
    if not (is_folder := native.names_folder(arguments.operator)):
        _folder.refuse_options(arguments)
        if not arguments.operator.lower().endswith(native.SUFFIXES):
            _expectation.refuse_options(arguments)
    if is_folder:
        chosen: Recipe = _folder.recipe(arguments, limits)
    elif arguments.operator.lower().endswith(native.SUFFIXES):
        chosen = _sample_recipe(arguments)
    elif arguments.operator.lower().endswith((".npy", ".safetensors")):
        raise InputError(f"{arguments.operator} holds data. Name an operator, and give the file as --input.")
    elif arguments.operator.lower().endswith(".toml") or _is_file(arguments.operator):
        chosen = _launch_recipe(arguments)
    else:
        chosen = _operator_recipe(arguments, limits)
    chosen = chosen.changed(chip=arguments.chip, l2=arguments.l2)
    return _with_knobs(chosen, _settings("--set", arguments.set, [knob.name for knob in chosen.knobs()]))


def _with_knobs(recipe: Recipe, settings: dict[str, Any]) -> Recipe:
    if settings and (unused := sorted(settings.keys() & set(recipe.unused_knobs()))):
        raise InputError(
            f"The parameter {unused[0]} is unused: neither the kernel nor anything in {recipe.name} reads "
            "it, so setting it would change nothing."
        )
    return recipe.changed(settings)


def _is_file(argument: str) -> bool:
    """A bare word is an operator, whatever files lie about."""
    return "." in argument and os.path.isfile(argument)


def refuse_to_overwrite(arguments: argparse.Namespace, output: str, what: str, is_own: _output.IsOwn) -> None:
    from npuscope.operators import OPERATORS

    _output.spare_sources(output, {arguments.operator, *arguments.input} - OPERATORS.keys())
    _output.spare_others(output, arguments.force, what, is_own)


def _is_saved_run(argument: str) -> bool:
    from npuscope.operators import OPERATORS
    from npuscope.output.saved import is_saved_run

    return argument not in OPERATORS and is_saved_run(argument)


def _saved_recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe:
    from npuscope.recipes.saved import SavedRecipe, open_run

    _folder.refuse_options(arguments)
    for option in ("shape", "dtype", "seed", "input", "tensor", "prefix", "set", "shapes", "vary"):
        if getattr(arguments, option, None):
            raise InputError(
                f"{arguments.operator} is a saved run, which is not executed again, so it takes no "
                f"--{option}. Name the kernel itself, or change only --chip and --l2."
            )
    saved = open_run(arguments.operator, limits=limits)
    return SavedRecipe(saved=saved, chip=saved.chip, l2=saved.l2)


def _operator_recipe(arguments: argparse.Namespace, limits: Limits) -> Recipe:
    from npuscope.operators import find_operator
    from npuscope.operators.profiling import OperatorRecipe
    from npuscope.timing.chip import chip

    operator = find_operator(arguments.operator)
    return OperatorRecipe(
        operator_name=operator.name,
        chip=chip(operator.default_chip),
        shape=None if arguments.shape is None else parse_shape(arguments.shape),
        dtype=arguments.dtype,
        data=_data(arguments, operator, limits),
        seed=arguments.seed,
    )


def _sample_recipe(arguments: argparse.Namespace) -> Recipe:
    from npuscope.launch.references import Expectation
    from npuscope.recipes.sample import SampleRecipe
    from npuscope.timing.chip import chip

    if arguments.shape or arguments.dtype or arguments.input or arguments.seed:
        raise InputError(
            "A sample's main makes its own tensors: leave out --shape, --dtype, --input and --seed."
        )
    expectation = Expectation.of(arguments.reference, _expectation.tolerance(arguments))
    return SampleRecipe(file=arguments.operator, chip=chip("910b1"), expectation=expectation)


def _launch_recipe(arguments: argparse.Namespace) -> Recipe:
    from npuscope.recipes.launchfile import open_launch

    launch = open_launch(arguments.operator)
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


def _settings(option: str, pairs: Sequence[str], names: Collection[str]) -> dict[str, Any]:
    settings = {}
    spellings = {name.lower(): name for name in names}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        name = name.strip().replace("-", "_")
        name = name if name in names else spellings.get(name.lower(), name.lower())
        if not equals:
            raise InputError(f"{option} takes NAME=VALUE, not {pair!r}.")
        if name not in names:
            raise InputError(f"{option} takes {', '.join(names)}, not {name!r}.{did_you_mean(name, names)}")
        if not value.strip() and name.rpartition(".")[2] == "shape":
            raise InputError(f"{option} {name}= is blank. Give a shape, as in 4096x4096.")
        settings[name] = value.strip()
    return settings


def limit_changes(pairs: Sequence[str]) -> dict[str, Any]:
    """The checked values of the limits that `--limit` names."""
    defaults = vars(Limits())
    changes = {}
    for name, text in _settings("--limit", pairs, defaults).items():
        amount = _AMOUNT.fullmatch(text.lower().replace("_", ""))
        if not amount:
            raise InputError(f"The limit {name} must be a number such as 90, 200M or 8GiB, not {text!r}.")
        number, prefix, binary = amount.groups()
        value = float(number) * (1024 if binary else 1000) ** " kmgt".index(prefix or " ")
        changes[name] = value
    checked = Limits(**changes)
    return {name: getattr(checked, name) for name in changes}


def _data(arguments: argparse.Namespace, operator: Operator, limits: Limits) -> tuple[Any, ...] | None:
    from npuscope.formats.sources import list_source
    from npuscope.formats.tensors import pick_tensor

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
