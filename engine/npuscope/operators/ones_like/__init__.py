"""A tensor of ones: a kernel that only stores."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.machine.isa import Arch
from npuscope.operators.description import Job, Operator, Plan
from npuscope.operators.ones_like.tiling import ones_like_tiling
from npuscope.support.translation import marked


class OnesLike(Operator):
    name = "ones_like"
    title = marked("Ones like")
    summary = marked(
        "Fills one buffer with ones and stores it again and again, so that only the stores take time."
    )
    dtypes = (DType.FLOAT32, DType.FLOAT16, DType.BFLOAT16, DType.INT32, DType.INT8, DType.UINT8, DType.BOOL)
    archs = (Arch.A2,)
    default_shape = (3019, 3019)
    outputs = ("y",)
    reads_data = False

    def plan(self, job: Job) -> Plan:
        tiling = ones_like_tiling(job.size, job.dtype.size, job.cores, job.ub_bytes)
        blocks = max(1, tiling["formerNum"] + tiling["tailNum"])
        return Plan(blocks, tiling, {"y": (job.shape, job.dtype)})

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        return {"y": np.broadcast_to(np.ones((), job.dtype.numpy), job.shape)}
