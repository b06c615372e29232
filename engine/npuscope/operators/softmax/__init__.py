"""Softmax along the last axis: what turns attention scores into weights."""

import numpy as np

from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Plan
from npuscope.operators.llm import (
    ATTENTION_HEADS,
    DECODE,
    LANES,
    PREFILL,
    PROMPT_TOKENS,
    SEQUENCES,
    RowBytes,
    RowOperator,
    tile_rows,
)
from npuscope.recipe import Knob
from npuscope.support.translation import marked


class Softmax(RowOperator):
    name = "softmax"
    title = marked("Softmax")
    summary = marked("Turns each row of attention scores into weights that add up to one.")
    named_shapes = {  # noqa: RUF012
        PREFILL: (ATTENTION_HEADS, PROMPT_TOKENS, PROMPT_TOKENS),
        DECODE: (SEQUENCES, ATTENTION_HEADS, PROMPT_TOKENS + 1),
    }
    outputs = ("y",)
    instructions_per_tile, instructions_per_row = 36, 8
    knobs = (
        CORES,
        tile_rows(16),
        BUFFERS,
        Knob(
            "scale",
            marked("Score factor"),
            "float",
            1.0,
            marked("What the scores are multiplied by first."),
            low=0.0,
            high=1000.0,
            step=0.125,
            is_tunable=False,
        ),
    )

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        return RowBytes(2 * pitch * job.dtype.size, 4 * (pitch + LANES + 9))

    def plan(self, job: Job) -> Plan:
        return self.by_rows(job, {"y": (job.shape, job.dtype)}, scale=job.knobs["scale"])

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        scores = inputs["x"].astype(np.float32) * job.knobs["scale"]
        terms = np.exp(scores - scores.max(-1, keepdims=True))
        return {"y": (terms / terms.sum(-1, keepdims=True)).astype(job.dtype.numpy)}
