"""Rotary position embedding of queries or keys, as tokens × heads × a head's length."""

import math

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.machine.isa import BLOCK
from npuscope.operators.description import BUFFERS, CORES, Job, Kinds, Plan
from npuscope.operators.llm import (
    ATTENTION_HEADS,
    HIDDEN_SIZE,
    ROPE_THETA,
    RowBytes,
    RowOperator,
    phases,
    tile_rows,
)
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked


class RotaryEmbedding(RowOperator):
    name = "rotary_embedding"
    title = marked("Rotary embedding")
    summary = marked("Rotates the two halves of each head by angles that grow with its token's position.")
    named_shapes = phases(ATTENTION_HEADS, HIDDEN_SIZE // ATTENTION_HEADS)
    outputs = ("y",)
    prepares = ("cos", "sin")
    widest, width_step = 1024, 2
    instructions_per_tile, instructions_per_row = 50, 0
    knobs = (
        CORES,
        # Each row is two repeats.
        tile_rows(64, high=127),
        BUFFERS,
        Knob(
            "theta",
            marked("Theta"),
            "float",
            ROPE_THETA,
            marked("The base of the angles: pair i of n turns by theta^(−i/n) for each position."),
            low=1.0,
            high=1e12,
            step=10_000.0,
            is_tunable=False,
        ),
    )

    def pitch(self, width: int) -> int:
        """Each half is whole blocks in every dtype."""
        return ceil_div(width, BLOCK) * BLOCK

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        # A token's cosines and sines, of which a tile may need up to two more than its rows make up.
        angles = 4 * pitch
        return RowBytes(2 * pitch * job.dtype.size + ceil_div(angles, _heads(job)), 8 * pitch, 4 * angles)

    def plan(self, job: Job) -> Plan:
        return self.by_rows(job, {"y": (job.shape, job.dtype)}, heads=_heads(job))

    def prepared_kinds(self, job: Job) -> Kinds:
        tokens = job.size // (_heads(job) * job.shape[-1])
        return dict.fromkeys(self.prepares, ((tokens, job.shape[-1] // 2), DType.FLOAT32))

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        """Token t stands at position t."""
        (tokens, pairs), _ = self.prepared_kinds(job)["cos"]
        angles = np.outer(np.arange(tokens), job.knobs["theta"] ** -(np.arange(pairs) / pairs))
        return {"cos": np.cos(angles).astype(np.float32), "sin": np.sin(angles).astype(np.float32)}

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        a, b = np.split(inputs["x"].astype(np.float32).reshape(-1, _heads(job), job.shape[-1]), 2, -1)
        cos, sin = inputs["cos"][:, None], inputs["sin"][:, None]
        y = np.concatenate([a * cos - b * sin, b * cos + a * sin], -1)
        return {"y": y.astype(job.dtype.numpy).reshape(job.shape)}


def _heads(job: Job) -> int:
    """All axes between the first and the last."""
    return math.prod(job.shape[1:-1]) or 1
