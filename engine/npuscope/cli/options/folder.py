"""The recipe that the options give an operator folder."""

import argparse
import os
import re
from collections.abc import Sequence
from typing import Any

from npuscope.cli.options.pairs import any_pairs, chosen_macros, chosen_tolerance
from npuscope.cli.parser import NAMED
from npuscope.formats.sources import list_source
from npuscope.formats.tensors import pick_tensor
from npuscope.recipes.folder import OperatorFolder, given, open_folder
from npuscope.recipes.folder.definition import Port
from npuscope.recipes.folder.recipe import with_data
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits

_NUMBERS = re.compile(r"([-−+\d.,;，\s\[\]()]|\de|inf|nan|true|false)*", re.IGNORECASE)


def recipe(arguments: argparse.Namespace, limits: Limits) -> OperatorFolder:
    if arguments.prefix:
        raise InputError("--prefix is for built-in operators. An operator folder takes its inputs whole.")
    folder = open_folder(
        arguments.operator,
        shape=arguments.shape,
        dtype=arguments.dtype,
        attrs=any_pairs("--attr", arguments.attr),
        seed=arguments.seed,
        chip=arguments.chip,
        include=arguments.include,
        define=chosen_macros(arguments),
        cann=arguments.cann,
        reference=arguments.reference,
        tolerance=chosen_tolerance(arguments),
    )
    for what, name, text in arguments.by_tensor:
        folder = folder.changed(given.tensor_settings(folder.definition, what, {name: text}))
    return _with_inputs(folder, arguments, limits)


def _with_inputs(folder: OperatorFolder, arguments: argparse.Namespace, limits: Limits) -> OperatorFolder:
    """Each `--input` is `NAME=NUMBERS`, `NAME=FILE` or a file alone."""
    files: list[tuple[Port | None, str]] = []
    for text in arguments.input:
        named = None if os.path.exists(text) else NAMED.fullmatch(text)
        if not named:
            files.append((None, text))
            continue
        port, value = given.input_named(folder.definition, named[1]), named[2]
        if _NUMBERS.fullmatch(value) and not os.path.exists(value):
            folder = folder.changed({f"{port.name}.values": value})
        else:
            files.append((port, value))
    return with_data(folder, _read_files(folder, files, arguments.tensor, limits))


def _read_files(
    folder: OperatorFolder, files: list[tuple[Port | None, str]], tensors: Sequence[str], limits: Limits
) -> dict[str, Any]:
    """Files without a name go to the inputs in order, and a list takes every file that comes its way."""
    picks: Sequence[str | None] = tensors or [None] * len(files)
    if len(files) == 1:
        files = files * len(picks)
    if len(picks) != len(files):
        raise InputError("Give one --tensor for each file of --input, or one file with several --tensor.")
    inputs, taken = folder.definition.inputs, [port for port, _ in files]
    free = [port for port in inputs if port not in taken]
    data: dict[str, Any] = {}
    for (port, source), pick in zip(files, picks, strict=True):
        if port is None:
            if not free:
                names = ", ".join(each.name for each in inputs) or "none"
                raise InputError(f"No input of {folder.name} is left for {source}; it has {names}.")
            port = free[0] if free[0].is_list else free.pop(0)
        array = pick_tensor(list_source(source), pick).read(limits)
        data[port.name] = [*data.get(port.name, []), array] if port.is_list else array
    return data
