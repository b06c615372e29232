"""Run what a row of measurements names."""

import dataclasses
import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import parse_lengths, shape_text
from npuscope.formats.tensors import read_tensor
from npuscope.launch.kernel import load, run_kernel
from npuscope.measured.calibration.measurements import Measurement, builtin_table, located
from npuscope.operators import find_operator, profile
from npuscope.recipes.folder.opening import open_folder
from npuscope.recipes.launchfile import open_launch
from npuscope.recipes.saved import open_run
from npuscope.run import Run
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.integers import ceil_div
from npuscope.support.limits import Limits
from npuscope.support.translation import tr

_KERNEL_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)
_TENSOR_FILE = re.compile(r"(.+\.(?:npy|safetensors))(?::(.+))?", re.IGNORECASE)
_SHAPED = re.compile(r"(\w+)\[(.*)\]")
_LISTED = re.compile(r"(\w+)\((.*)\)")

RELU = "relu"
"""The measured Relu, which a row may name like an operator."""
_RELU_DTYPES = (DType.FLOAT16, DType.FLOAT32, DType.INT32)
_RELU_ALIGNMENTS = (512, 256, 32)


def rebuild(
    row: Measurement, progress: Callable[[float], None] | None = None, limits: Limits | None = None
) -> Run:
    """The row's run, without its tensors: all that timing needs, and small enough to keep many of."""
    with located(row.table, row.line):
        return without_tensors(_run(row, {"progress": progress, "limits": limits or Limits()}))


def without_tensors(run: Run) -> Run:
    return dataclasses.replace(run, trace=run.trace.without_tensors(), inputs={}, outputs={}, reference=None)


def relu_tiling(shape: tuple[int, ...], dtype: DType, blocks: int) -> tuple[int, int]:
    """The elements of each core and of the last, at the widest alignment that leaves no block idle."""
    if dtype not in _RELU_DTYPES:
        raise InputError(
            tr("relu takes {names}, not {dtype}.", names=", ".join(map(str, _RELU_DTYPES)), dtype=dtype)
        )
    size = math.prod(shape)
    for unit in (alignment // dtype.size for alignment in _RELU_ALIGNMENTS):
        each = ceil_div(size, blocks * unit) * unit
        if size > each * (blocks - 1):
            return each, size - each * (blocks - 1)
    raise InputError(
        tr("relu cannot spread {size:,} elements over {blocks} blocks.", size=size, blocks=blocks)
    )


def _run(row: Measurement, options: dict[str, Any]) -> Run:
    if row.folder:
        return _folder(row, options)
    if file := _KERNEL_FILE.fullmatch(row.kernel):
        return _launch(row, row.table.parent / file[1], file[2], options)
    if row.kernel.lower() == RELU:
        return _relu(row, options)
    if "." not in row.kernel:
        return _profile(row, options)
    if row.shape is not None or row.dtype is not None or row.cores is not None:
        raise InputError(
            tr(
                "{kernel} gives its own tensors and cores. Leave shape, dtype and cores empty, and put "
                "a launch file's parameters under settings.",
                kernel=row.kernel,
            )
        )
    if row.kernel.lower().endswith(".toml"):
        launch = open_launch(row.table.parent / row.kernel).changed(chip=row.chip, **_state(row))
        return launch.changed(row.settings).run(**options)
    saved = open_run(row.table.parent / row.kernel, limits=options["limits"])
    return dataclasses.replace(saved.retime(row.chip), **_state(row))


def _state(row: Measurement) -> dict[str, Any]:
    return {"l2": row.l2, "startup": row.startup}


def _folder(row: Measurement, options: dict[str, Any]) -> Run:
    if (path := row.folder_path) is None:
        raise InputError(
            tr(
                "there is no folder {folder} beside the table. Name its checkout with --folder.",
                folder=row.folder,
            )
        )
    folder = open_folder(
        path, shape=row.shape, dtype=row.dtype, chip=row.chip, cann=row.checkouts.cann, **_state(row)
    )
    ports = folder.definition.inputs
    if len(row.inputs) > len(ports):
        raise InputError(
            tr(
                "{operator} has {most} inputs, not {count}.",
                operator=folder.name,
                most=len(ports),
                count=len(row.inputs),
            )
        )
    knobs: dict[str, Any] = {"case": "none"} if any(row.inputs) and folder.has_cases else {}
    for port, given in zip(ports, row.inputs, strict=False):
        if given:
            knobs |= {f"{port.name}.shape": shape_text(given.shape), f"{port.name}.dtype": str(given.dtype)}
    run = folder.changed(knobs | {name: text.strip("[]") for name, text in row.settings.items()}).run(
        **options
    )
    if row.cores not in (None, run.trace.blocks):
        raise InputError(
            tr(
                "the device ran {theirs} blocks, and the folder's tiling gives {ours}, so it is not the same "
                "kernel. Use the version that the device ran, or delete the row.",
                theirs=row.cores,
                ours=run.trace.blocks,
            )
        )
    return run


def _relu(row: Measurement, options: dict[str, Any]) -> Run:
    if row.shape is None or row.dtype is None or row.settings:
        raise InputError(tr("relu takes a shape, a dtype and cores, and no settings."))
    cores = row.cores or row.chip.cores
    settings = {"tiling": f"int32{relu_tiling(row.shape, row.dtype, cores)}"}
    tiled = dataclasses.replace(row, cores=cores, settings=settings)
    return _launch(tiled, builtin_table().with_name("queues.py"), RELU, options)


def _profile(row: Measurement, options: dict[str, Any]) -> Run:
    operator = find_operator(row.kernel)
    knobs: dict[str, Any] = {name.lower(): text for name, text in row.settings.items()}
    known = [*operator.inputs, *(knob.name for knob in operator.knobs)]
    for name in knobs:
        if name not in known:
            raise InputError(
                tr(
                    "{operator} takes the settings {known}, not {name}.",
                    operator=operator.name,
                    known=", ".join(known),
                    name=name,
                )
            )
    data = tuple(_value(row, knobs.pop(name)) for name in operator.inputs if name in knobs)
    if row.cores is not None:
        knobs["cores"] = row.cores
    inputs: dict[str, Any] = {"data": data} if data else {"shape": row.shape, "dtype": row.dtype}
    return profile(operator.name, chip=row.chip, **_state(row), **options, **inputs, **knobs)


def _launch(row: Measurement, file: Path, entry: str | None, options: dict[str, Any]) -> Run:
    source = load(file, entry).source
    names = [parameter.name for parameter in source.parameters]
    for name in row.settings:
        if name not in names:
            raise InputError(
                tr(
                    "{source} has no parameter {name}.{hint}",
                    source=source.name,
                    name=name,
                    hint=did_you_mean(name, names),
                )
            )
    arguments = {name: _value(row, text) for name, text in row.settings.items()}
    for parameter in source.parameters:
        if parameter.kind == "tensor" and parameter.name not in arguments:
            if row.shape is None or row.dtype is None:
                raise InputError(
                    tr(
                        "the tensor {parameter} has no shape and dtype. Fill in those columns, or add "
                        "a setting such as {parameter}=float16[4096].",
                        parameter=parameter.name,
                    )
                )
            arguments[parameter.name] = _ones(row.shape, row.dtype)
    return run_kernel(source, arguments, row.cores or 1, row.chip, **_state(row), **options)


def _ones(shape: tuple[int, ...], dtype: DType) -> NDArray[Any]:
    if len(shape) > 32 or math.prod(max(length, 1) for length in shape) * dtype.size > Limits().tensor_bytes:
        raise InputError(
            tr(
                "a tensor may have at most {tensor_bytes:,} bytes. Run a fraction of it.",
                tensor_bytes=Limits().tensor_bytes,
            )
        )
    return np.broadcast_to(np.ones((), dtype.numpy), shape)


def _value(row: Measurement, text: str) -> Any:
    """A tensor as FILE[:NAME], DTYPE[SHAPE] or DTYPE(VALUES); a truth value; a number; or a word."""
    if found := _TENSOR_FILE.fullmatch(text):
        return read_tensor(row.table.parent / found[1], found[2])
    if found := _SHAPED.fullmatch(text):
        return _ones(parse_lengths(found[2]), DType.parse(found[1]))
    if found := _LISTED.fullmatch(text):
        try:
            values = [_value(row, each) for each in re.findall(r"[^\s,;(]+", found[2])]
            return np.array(values, DType.parse(found[1]).numpy)
        except (ValueError, TypeError, OverflowError):
            raise InputError(
                tr("{text} must list numbers that fit {found}.", text=text[:40], found=found[1])
            ) from None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, lambda text: int(text, 0), float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
