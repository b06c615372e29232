"""RMSNorm with a residual: what comes before each attention and each MLP."""

import numpy as np

from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Kinds, Plan
from npuscope.operators.llm import EPSILON, HIDDEN_SIZE, LANES, RowBytes, RowOperator, phases, tile_rows
from npuscope.support.translation import marked


class AddRmsNorm(RowOperator):
    name = "add_rms_norm"
    title = marked("RMSNorm with a residual")
    summary = marked(
        "Adds the residual to x, then divides each row by its root mean square and scales it by gamma."
    )
    named_shapes = phases(HIDDEN_SIZE)
    inputs = ("x", "residual")
    outputs = ("y", "total")
    prepares = ("gamma",)
    instructions_per_tile, instructions_per_row = 50, 6
    knobs = (
        CORES,
        tile_rows(4),
        BUFFERS,
        EPSILON,
    )

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        return RowBytes(4 * pitch * job.dtype.size, 4 * (2 * pitch + LANES + 9), once=4 * pitch)

    def plan(self, job: Job) -> Plan:
        outputs = dict.fromkeys(self.outputs, (job.shape, job.dtype))
        return self.by_rows(job, outputs, epsilon=job.knobs["epsilon"])

    def prepared_kinds(self, job: Job) -> Kinds:
        return {"gamma": (job.shape[-1:], job.dtype)}

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        return {"gamma": generate(job.shape[-1:], job.dtype, "normal", mean=1, std=0.1)}

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        x, residual, gamma = (inputs[name].astype(np.float32) for name in ("x", "residual", "gamma"))
        total = x + residual
        y = total / np.sqrt(np.mean(total * total, -1, keepdims=True) + job.knobs["epsilon"]) * gamma
        return {"y": y.astype(job.dtype.numpy), "total": total.astype(job.dtype.numpy)}
