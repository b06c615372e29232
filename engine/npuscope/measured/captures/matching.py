"""The built-in kernel that does what an operator of a capture did, as a row that calibration can rebuild."""

import math
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import pandas as pd

from npuscope.analysis.wording import listed
from npuscope.dtypes import DType
from npuscope.formats.shapes import shape_text
from npuscope.machine.architecture import CUBE_ONLY
from npuscope.measured.calibration.measurements import TIMES, Measurement
from npuscope.measured.calibration.rebuild import RELU, relu_tiling
from npuscope.measured.captures.clock import Clock, fitting_chips
from npuscope.measured.captures.ranking import CUBE_TIMES, NO_SHAPES, label, launch_us, streaming_us
from npuscope.measured.captures.tensors import Tensor, described, read_tensors
from npuscope.operators import Operator, find_operator
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip

KERNELS = {
    **dict.fromkeys(["OnesLike", "ZerosLike", "Fill"], "ones_like"),
    **dict.fromkeys(["Add", "AddV2"], "add"),
    "Relu": RELU,
    "AdjacentDifference": "adjacent_difference",
    "ReduceVar": "reduce_var_empty",
    **dict.fromkeys(["MatMul", "MatMulV2", "MatMulV3"], "matmul"),
}
"""By the operator's type in a capture."""
_BY_TYPE = {kind.lower(): kernel for kind, kernel in KERNELS.items()}


def match(operator: pd.Series, chip: Chip, source: str, l2: str | None = None) -> Measurement:
    """The kernel with an operator's type, shapes, dtypes and blocks. An InputError says why there is none."""
    try:
        kernel, tensor, dtype, settings = _request(operator)
        _check_blocks(kernel, tensor, dtype, settings, int(operator["blocks"]), chip)
    except InputError as error:
        row, reason = operator.name, error
        raise InputError(
            tr("No built-in kernel matches row {row}: {reason}", row=row, reason=reason)
        ) from None
    return measurement(
        operator,
        source,
        chip=chip,
        kernel=kernel,
        dtype=dtype,
        shape=tensor.shape,
        cores=int(operator["blocks"]),
        l2=l2 or likely_l2(operator, chip),
        settings=settings,
        # Scalar time is that of the device's own code, and says nothing of ours.
        times={name: time for name, time in measured_times(operator).items() if name != "scalar_us"},
        notes=f"Stands in for the device's {label(operator)}",
    )


def matches(
    operators: pd.DataFrame, chip: Chip, source: str, l2: str | None = None, most: int = 500
) -> dict[int, Measurement]:
    """By row, for the `most` operators of a known type that take the longest."""
    found = {}
    known = operators[operators["type"].str.lower().isin(_BY_TYPE)]
    for row in known.nlargest(most, "total_us").index:
        with suppress(InputError):
            found[int(row)] = match(operators.loc[row], chip, source, l2)
    return found


def options_like(
    operator: pd.Series, built_in: Operator, clock: Clock | None, chosen: str | None
) -> dict[str, str]:
    """The shape, dtype, cores and chip of a row, as far as it gives them and an operator takes them."""
    chips = filter(built_in.runs_on, fitting_chips(clock))
    chip = find_chip(chosen or next(chips, built_in.default_chip))
    options = {"chip": chosen or chip.name}
    if 0 < operator["blocks"] <= chip.cores:
        options["cores"] = str(operator["blocks"])
    if operator["inputs"]:
        inputs = read_tensors(operator["input_shapes"], operator["input_dtypes"])
        tensor = inputs[0] if operator["uses_cube"] else max(inputs, key=lambda each: each.bytes)
        if tensor.known_dtype in built_in.dtypes:
            options["dtype"] = tensor.dtype
        if not built_in.shape_problem(tensor.shape):
            options["shape"] = shape_text(tensor.shape)
    return options


def measured_times(operator: pd.Series) -> dict[str, float]:
    """As a sheet has them: where a task uses Cube cores, the times that both kinds have are theirs."""
    columns = {name: name for name in TIMES}
    if operator["uses_cube"]:
        columns |= {name if name == "cube_us" else name.removeprefix("cube_"): name for name in CUBE_TIMES}
    return {name: float(operator[own]) for name, own in columns.items() if not math.isnan(operator[own])}


def measurement(operator: pd.Series, source: str, **fields: Any) -> Measurement:
    """An operator's times, as those of the kernel that `fields` describe."""
    fields = {"dtype": None, "shape": None, "cores": None, "times": measured_times(operator)} | fields
    row = f"{label(operator)[:40]} (row {operator.name})"
    return Measurement(Path(source), 0, row, fraction=1.0, family=fields["kernel"], source=source, **fields)


def likely_l2(operator: pd.Series, chip: Chip) -> str:
    """A capture does not say what L2 held. It is taken for warm only where a task's reads outran HBM."""
    written = sum(
        tensor.bytes for tensor in read_tensors(operator["output_shapes"], operator["output_dtypes"])
    )
    read = operator["bytes"] - written
    outran = read > 0 and operator["task_us"] < launch_us(operator["blocks"], chip) + streaming_us(read, chip)
    return "warm" if outran and operator["bytes"] <= chip.l2_bytes else "cold"


def _request(operator: pd.Series) -> tuple[str, Tensor, DType, dict[str, str]]:
    if not operator["outputs"] or operator["note"] == NO_SHAPES:
        raise InputError(tr("the capture does not give its type and shapes."))
    kernel = _BY_TYPE.get(operator["type"].lower())
    if kernel is None:
        raise InputError(tr("they stand only for {kernels}.", kernels=listed(KERNELS)))
    inputs = read_tensors(operator["input_shapes"], operator["input_dtypes"])
    output = read_tensors(operator["output_shapes"], operator["output_dtypes"])[0]
    tensor = output if kernel == "ones_like" else inputs[0]
    if tensor.known_dtype is None:
        raise InputError(tr("{kernel} does not take {dtype}.", kernel=kernel, dtype=tensor.dtype))
    if kernel == "add" and (len(inputs) != 2 or any(each.bytes != output.bytes for each in inputs)):
        raise InputError(
            tr("add takes two tensors of one shape and dtype, not {described}.", described=described(inputs))
        )
    settings = {"out_dtype": output.dtype} if kernel == "adjacent_difference" else {}
    if kernel == "matmul":
        settings = _product_settings(inputs, output)
    return kernel, tensor, tensor.known_dtype, settings


def _product_settings(inputs: list[Tensor], output: Tensor) -> dict[str, str]:
    """A capture does not say which factor is transposed. The shapes tell, unless the weights are square."""
    shapes = [each.shape for each in (*inputs[:2], output)]
    if len(shapes) == 3 and all(len(shape) == 2 for shape in shapes) and output.dtype == inputs[0].dtype:
        (m, k), weight, (rows, n) = shapes
        if m == rows and weight in ((k, n), (n, k)):
            choices = {"transpose_weight": weight != (k, n), "bias": len(inputs) > 2}
            return {"n": str(n)} | {name: "true" for name, is_chosen in choices.items() if is_chosen}
    raise InputError(
        tr(
            "matmul takes m × k by k × n or n × k, in one dtype, not {described}.",
            described=described(inputs),
        )
    )


def _check_blocks(
    kernel: str, tensor: Tensor, dtype: DType, settings: Mapping[str, str], blocks: int, chip: Chip
) -> None:
    if not blocks:
        raise InputError(tr("the capture does not give its block count."))
    cores = CUBE_ONLY.at_once(chip.cores) if kernel == "matmul" else chip.cores
    if blocks > cores:
        raise InputError(
            tr(
                "it has {blocks} blocks, and {kernel} takes 1 to {cores} on the {chip}.",
                blocks=blocks,
                kernel=kernel,
                cores=cores,
                chip=chip.name,
            )
        )
    if kernel == RELU:
        relu_tiling(tensor.shape, dtype, blocks)
        return
    built_in = find_operator(kernel)
    ours = built_in.plan(built_in.job(tensor.shape, dtype, chip, {**settings, "cores": blocks})).blocks
    if ours != blocks:
        raise InputError(
            tr(
                "it has {blocks} blocks, and {kernel} would launch {ours} for {tensor}.",
                blocks=blocks,
                kernel=kernel,
                ours=ours,
                tensor=tensor,
            )
        )
