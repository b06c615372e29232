"""Cores add slabs of a tensor into a shared output: atomic contention and partial masks."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.machine.isa import REPEAT, Arch
from npuscope.operators.description import CORES, Job, Operator, Plan
from npuscope.operators.scatter_add.tiling import scatter_add_tiling
from npuscope.recipe import Knob
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_INSTRUCTIONS_PER_TILE = 11


class ScatterAdd(Operator):
    name = "scatter_add"
    title = marked("Scatter add")
    summary = marked(
        "Each core adds its slab of a tensor into a shared output, atomically and one masked tile at a time."
    )
    dtypes = (DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16, DType.INT32, DType.INT16, DType.INT8)
    archs = (Arch.A2,)
    default_shape = (48, 4, 50, 100)
    outputs = ("y",)
    accumulates = True
    knobs = (
        CORES,
        Knob(
            "overlap",
            marked("Overlap"),
            "float",
            1.0,
            marked("0: each core has its own addresses. 1: all cores add to the same ones."),
            low=0.0,
            high=1.0,
            step=0.05,
        ),
        Knob(
            "tile_rows",
            marked("Rows per tile"),
            "int",
            32,
            marked("Rows of a tile; each is one vector repeat."),
            low=1,
            high=128,
            step=1,
        ),
        Knob(
            "alpha",
            marked("Alpha"),
            "float",
            1.0,
            marked("The factor that x is scaled by before it is added."),
            low=-100.0,
            high=100.0,
            step=1.0,
        ),
    )

    def plan(self, job: Job) -> Plan:
        alpha = job.knobs["alpha"]
        if not (job.dtype.is_float or alpha.is_integer()):
            raise InputError(
                tr(
                    "alpha must be a whole number for {dtype}, such as {nearest}; not {alpha}.",
                    dtype=job.dtype,
                    nearest=round(alpha),
                    alpha=alpha,
                )
            )
        length, *inner = shape = job.shape or (1,)
        tiling = scatter_add_tiling(shape, job.cores, job.knobs["overlap"], job.knobs["tile_rows"])
        slabs = ceil_div(tiling["coreNum"], tiling["coresPerSlab"])
        out_shape = (min(length, slabs * tiling["slabLength"]), *inner)
        return Plan(tiling["coreNum"], tiling, {"y": (out_shape, job.dtype)}, {"alpha": alpha})

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        plan = self.plan(job)
        x, length = np.atleast_1d(inputs["x"]), plan.tiling["slabLength"]
        y = np.zeros(plan.outputs["y"][0], job.dtype.numpy)
        with np.errstate(all="ignore"):
            # In core order, as the machine applies atomics: sums of floats depend on it.
            for core in range(plan.blocks):
                slab = x[core * length :][:length]
                y[core // plan.tiling["coresPerSlab"] * length :][: len(slab)] += _scaled(slab, job)
        return {"y": y}

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        *planes, rows, columns = plan.tiling["slabShape"].values()
        lanes = REPEAT // {DType.BFLOAT16: 4, DType.INT8: 2}.get(job.dtype, job.dtype.size)
        tiles = math.prod(planes) * ceil_div(rows, plan.tiling["tileRows"]) * ceil_div(columns, lanes)
        return max(1, plan.blocks - 1) * tiles * _INSTRUCTIONS_PER_TILE


def _scaled(slab: NDArray[Any], job: Job) -> NDArray[Any]:
    alpha = np.float32(job.knobs["alpha"])
    if job.dtype is DType.INT8:
        # The product goes through float16, and the cast back saturates.
        return np.clip(slab * alpha, -128, 127).astype(np.int8)
    if job.dtype is DType.BFLOAT16 and abs(alpha) < np.finfo(np.float32).smallest_normal:
        # The kernel rounds alpha with Fp32ToBf16R, which flushes subnormals.
        alpha *= 0
    return slab * alpha.astype(job.dtype.numpy)
