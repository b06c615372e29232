"""Where a tensor changes: the step of `torch.unique` between the sort and the cumulative sum."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.machine.isa import Arch
from npuscope.operators.adjacent_difference.tiling import adjacent_difference_tiling, tuned_tiling
from npuscope.operators.description import CORES, VARIANT, Job, Operator, Plan
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked


class AdjacentDifference(Operator):
    name = "adjacent_difference"
    title = marked("Adjacent difference")
    summary = marked(
        "Marks each element that differs from the one before it, with the 950's register instructions."
    )
    dtypes = (
        *(DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16),
        *(DType.INT8, DType.INT16, DType.INT32, DType.INT64),
        *(DType.UINT8, DType.UINT16, DType.UINT32, DType.UINT64),
    )
    archs = (Arch.A5,)
    default_shape = (1024, 1024)
    outputs = ("y",)
    distribution = "runs"
    knobs = (
        CORES,
        Knob(
            "out_dtype",
            marked("Output dtype"),
            "dtype",
            "int32",
            marked("The type of the marks."),
            choices=("int32", "int64"),
        ),
        VARIANT,
    )

    def plan(self, job: Job) -> Plan:
        out = DType.parse(job.knobs["out_dtype"])
        if job.tuned:
            tiling = tuned_tiling(job.size, job.dtype.size, out.size, job.cores, job.ub_usable_bytes)
            blocks = max(1, ceil_div(job.size, tiling["coreLength"]))
            return Plan(blocks, tiling, {"y": (job.shape, out)}, kernel="tuned.py")
        tiling = adjacent_difference_tiling(job.size, job.dtype.size, out.size, job.cores, job.ub_bytes)
        return Plan(job.cores, tiling, {"y": (job.shape, out)})

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        x = np.ravel(inputs["x"])
        y = np.zeros(job.size, job.knobs["out_dtype"])
        with np.errstate(invalid="ignore"):
            y[1:] = x[1:] != x[:-1]
        return {"y": y.reshape(job.shape)}
