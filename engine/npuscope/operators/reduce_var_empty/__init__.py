"""The variance and mean of nothing: the branch of ReduceVar for an input with an empty axis."""

import math

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape, shape_text
from npuscope.machine.isa import Arch
from npuscope.operators.description import CORES, Job, Operator, Plan
from npuscope.operators.reduce_var_empty.tiling import reduce_var_tiling
from npuscope.recipe import Knob
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr


class ReduceVarEmpty(Operator):
    name = "reduce_var_empty"
    title = marked("Variance of an empty tensor")
    summary = marked(
        "Fills the variance and the mean with NaN, for an input that has an axis of length zero."
    )
    dtypes = (DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16)
    archs = (Arch.A5,)
    default_shape = (2048, 0, 2048)
    outputs = ("var", "mean")
    reads_data = False
    knobs = (
        CORES,
        Knob(
            "dims",
            marked("Reduced axes"),
            "axes",
            None,
            marked("Axes to reduce, such as 0,2. Blank: the empty ones. []: all."),
        ),
        Knob(
            "keepdim",
            marked("Keep axes"),
            "bool",
            False,
            marked("Whether reduced axes stay in the outputs, with length 1."),
        ),
        Knob(
            "is_mean_out",
            marked("Write the mean"),
            "bool",
            True,
            marked("Whether the kernel also fills the output mean."),
        ),
        Knob(
            "fill",
            marked("Fill value"),
            "float",
            math.nan,
            marked("What the outputs are filled with. Upstream uses NaN."),
        ),
    )

    def plan(self, job: Job) -> Plan:
        shape, mean = _output_shape(job), job.knobs["is_mean_out"]
        blocks, tiling = reduce_var_tiling(math.prod(shape), job.dtype.size, job.cores, job.ub_bytes, mean)
        outputs = dict.fromkeys(self.outputs if mean else ["var"], (shape, job.dtype))
        null_pointers = {name: None for name in self.outputs if name not in outputs}
        return Plan(blocks, tiling, outputs, {"fill": float(_fill(job)), **null_pointers})

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        filled = np.broadcast_to(_fill(job), _output_shape(job))
        return dict.fromkeys(self.plan(job).outputs, filled)

    def shape_problem(self, shape: Shape) -> str | None:
        if 0 in shape:
            return None
        return tr(
            "reduce_var_empty needs an axis of length 0, and the shape {shape} has none.",
            shape=shape_text(shape),
        )

    def nearest_shape(self, shape: Shape) -> Shape:
        return shape if 0 in shape else (*shape, 0)

    def usable_prefix(self, size: int) -> int | None:
        return None if size else 0


def _fill(job: Job) -> np.generic:
    with np.errstate(over="ignore"):
        return np.float32(job.knobs["fill"]).astype(job.dtype.numpy)


def _output_shape(job: Job) -> Shape:
    rank, dims = len(job.shape), job.knobs["dims"]
    if dims is None:
        dims = [axis for axis, length in enumerate(job.shape) if not length]
    named = {axis % rank for axis in dims if -rank <= axis < rank}
    if len(named) < len(dims):
        raise InputError(
            tr(
                "dims must name at most {rank} axes, none twice, each from {low} to {high}, for the "
                "shape {shape}; not {dims}.",
                rank=rank,
                low=-rank,
                high=rank - 1,
                shape=shape_text(job.shape),
                dims=",".join(map(str, dims)),
            )
        )
    reduced = named or range(rank)
    if job.knobs["keepdim"]:
        return tuple(1 if axis in reduced else length for axis, length in enumerate(job.shape))
    return tuple(length for axis, length in enumerate(job.shape) if axis not in reduced)
