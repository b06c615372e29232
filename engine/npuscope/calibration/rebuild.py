"""Run what a row of measurements names."""

import dataclasses
import math
import re
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.calibration.measurements import Measurement, located
from npuscope.dtypes import DType
from npuscope.errors import InputError, did_you_mean
from npuscope.formats.shapes import parse_shape
from npuscope.formats.tensors import list_tensors, pick_tensor
from npuscope.launch import load, run_kernel
from npuscope.limits import Limits
from npuscope.operators import find_operator, profile
from npuscope.run import Run

_KERNEL_FILE = re.compile(r"(.+\.py)(?::(\w+))?", re.IGNORECASE)
_TENSOR_FILE = re.compile(r"(.+\.(?:npy|safetensors))(?::(.+))?", re.IGNORECASE)
_SHAPED = re.compile(r"(\w+)\[(.*)\]")
_LISTED = re.compile(r"(\w+)\((.*)\)")


def rebuild(row: Measurement, progress: Callable[[float], None] | None = None) -> Run:
    """The row's run, without its tensors: all that timing needs, and small enough to keep many of."""
    with located(row.table, row.line):
        file = _KERNEL_FILE.fullmatch(row.kernel)
        run = _launch(row, file[1], file[2], progress) if file else _profile(row, progress)
    tensors = tuple(dataclasses.replace(tensor, initial=None) for tensor in run.trace.tensors)
    trace = dataclasses.replace(run.trace, tensors=tensors)
    return dataclasses.replace(run, trace=trace, inputs={}, outputs={}, reference=None)


def _profile(row: Measurement, progress: Callable[[float], None] | None) -> Run:
    operator = find_operator(row.kernel)
    knobs: dict[str, Any] = {name.lower(): text for name, text in row.settings.items()}
    known = [*operator.inputs, *(knob.name for knob in operator.knobs)]
    for name in knobs:
        if name not in known:
            raise InputError(f"{operator.name} takes the settings {', '.join(known)}, not {name}.")
    data = tuple(_value(row, knobs.pop(name)) for name in operator.inputs if name in knobs)
    if row.cores is not None:
        knobs["cores"] = row.cores
    inputs: dict[str, Any] = {"data": data} if data else {"shape": row.shape, "dtype": row.dtype}
    return profile(operator.name, chip=row.chip, l2=row.l2, progress=progress, **inputs, **knobs)


def _launch(row: Measurement, file: str, entry: str | None, progress: Callable[[float], None] | None) -> Run:
    source = load(row.table.parent / file, entry).source
    names = [parameter.name for parameter in source.parameters]
    for name in row.settings:
        if name not in names:
            raise InputError(f"{source.name} has no parameter {name}.{did_you_mean(name, names)}")
    arguments = {name: _value(row, text) for name, text in row.settings.items()}
    for parameter in source.parameters:
        if parameter.kind == "tensor" and parameter.name not in arguments:
            if row.shape is None or row.dtype is None:
                raise InputError(
                    f"the tensor {parameter.name} has no shape and dtype. Fill in those columns, "
                    f"or add a setting such as {parameter.name}=float16[4096]."
                )
            arguments[parameter.name] = _ones(row.shape, row.dtype)
    return run_kernel(source, arguments, row.cores or 1, row.chip, l2=row.l2, progress=progress)


def _ones(shape: tuple[int, ...], dtype: DType) -> NDArray[Any]:
    if len(shape) > 32 or math.prod(max(length, 1) for length in shape) * dtype.size > Limits().tensor_bytes:
        raise InputError(f"a tensor may have at most {Limits().tensor_bytes:,} bytes. Run a fraction of it.")
    return np.broadcast_to(np.ones((), dtype.numpy), shape)


def _value(row: Measurement, text: str) -> Any:
    """A tensor as FILE[:NAME], DTYPE[SHAPE] or DTYPE(VALUES); a truth value; a number; or a word."""
    if found := _TENSOR_FILE.fullmatch(text):
        return pick_tensor(list_tensors(row.table.parent / found[1]), found[2]).read()
    if found := _SHAPED.fullmatch(text):
        return _ones(parse_shape(found[2]), DType.parse(found[1]))
    if found := _LISTED.fullmatch(text):
        try:
            values = [_value(row, each) for each in re.findall(r"[^\s,;(]+", found[2])]
            return np.array(values, DType.parse(found[1]).numpy)
        except (ValueError, TypeError, OverflowError):
            raise InputError(f"{text[:40]} must list numbers that fit {found[1]}.") from None
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    for parse in (int, lambda text: int(text, 0), float):
        try:
            return parse(text)
        except ValueError:
            continue
    return text
