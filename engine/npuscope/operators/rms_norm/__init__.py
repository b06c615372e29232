"""RMSNorm of each head: what some models do to their queries and keys."""

import numpy as np

from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Kinds, Plan
from npuscope.operators.llm import (
    ATTENTION_HEADS,
    EPSILON,
    HIDDEN_SIZE,
    LANES,
    RowBytes,
    RowOperator,
    phases,
    tile_rows,
)
from npuscope.support.translation import marked


class RmsNorm(RowOperator):
    name = "rms_norm"
    title = marked("RMSNorm of heads")
    summary = marked("Divides each head by its root mean square and scales it by gamma.")
    named_shapes = phases(ATTENTION_HEADS, HIDDEN_SIZE // ATTENTION_HEADS)
    outputs = ("y",)
    prepares = ("gamma",)
    widest = 1024
    instructions_per_tile, instructions_per_row = 40, 0
    knobs = (CORES, tile_rows(64), BUFFERS, EPSILON)

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        return RowBytes(2 * pitch * job.dtype.size, 4 * (pitch + LANES + 9), once=4 * pitch)

    def plan(self, job: Job) -> Plan:
        return self.by_rows(job, {"y": (job.shape, job.dtype)}, epsilon=job.knobs["epsilon"])

    def prepared_kinds(self, job: Job) -> Kinds:
        return {"gamma": (job.shape[-1:], job.dtype)}

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        return {"gamma": generate(job.shape[-1:], job.dtype, "normal", mean=1, std=0.1)}

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        x, gamma = (inputs[name].astype(np.float32) for name in ("x", "gamma"))
        y = x / np.sqrt(np.mean(x * x, -1, keepdims=True) + job.knobs["epsilon"]) * gamma
        return {"y": y.astype(job.dtype.numpy)}
