"""Attention as one mixed kernel: the Cube core multiplies, and its two vector cores take the softmax."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.criteria import Criteria, Tolerance
from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays, Shape
from npuscope.operators.description import CUBE_CORES, Job, Kinds, Plan
from npuscope.operators.flash_attention.tiling import (
    LONGEST_PITCH,
    WIDEST_HEAD,
    keys_of,
    steps_and_keys,
    tile,
    workspaces,
)
from npuscope.operators.llm import (
    ATTENTION_HEADS,
    DECODE,
    HIDDEN_SIZE,
    LONGEST_AXIS,
    PREFILL,
    PROMPT_TOKENS,
    SEQUENCES,
    LlmOperator,
)
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_HEAD = ATTENTION_HEADS, HIDDEN_SIZE // ATTENTION_HEADS
_REFERENCE_ROWS = 512
_SPREAD = {"k": 3.0, "v": 1.0}
"""Keys this large keep the weights far from even."""
_SAMPLE = 1 << 16
_STEPS = {DType.FLOAT16: 2.0**-10, DType.BFLOAT16: 2.0**-7}
"""From 1 to the next number."""


class FlashAttention(LlmOperator):
    name = "flash_attention"
    title = marked("Flash attention")
    summary = marked(
        "Attends each query to its keys, with the Cube core and both vector cores at work at once."
    )
    dtypes = (DType.FLOAT16, DType.BFLOAT16)  # type: ignore[assignment]
    named_shapes = {PREFILL: (1, PROMPT_TOKENS, *_HEAD), DECODE: (SEQUENCES, 1, *_HEAD)}  # noqa: RUF012
    inputs = ("q",)
    prepares = ("k", "v")
    outputs = ("y",)
    workspaces = ("scores_workspace", "weights_workspace", "values_workspace")
    knobs = (
        CUBE_CORES,
        Knob(
            "tile_q",
            marked("Queries per tile"),
            "choice",
            128,
            marked("The most queries that go through the keys together."),
            choices=(16, 32, 64, 128),
        ),
        Knob(
            "tile_kv",
            marked("Keys per step"),
            "choice",
            512,
            marked("How many keys the Cube core and the vector cores hand each other at a time."),
            choices=(64, 128, 256, 512),
        ),
        Knob(
            "lookahead",
            marked("Steps ahead"),
            "choice",
            1,
            marked("How far the scores run ahead of the values. At 0 the two kinds of core take turns."),
            choices=(0, 1, 2, 3),
        ),
        Knob(
            "kv_heads",
            marked("Key heads"),
            "int",
            None,
            marked("Heads of k and v, each shared by a group of query heads. By default none is shared."),
            low=1,
            step=1,
            is_tunable=False,
        ),
        Knob(
            "kv_length",
            marked("Keys per sequence"),
            "int",
            None,
            marked(
                "Keys in each sequence; the queries are its last tokens. By default as many as the queries, "
                "or 513 for a single one."
            ),
            low=1,
            high=LONGEST_AXIS,
            step=1,
            is_tunable=False,
        ),
        Knob(
            "causal",
            marked("Causal"),
            "bool",
            True,
            marked("A query sees no key that comes after it."),
            is_tunable=False,
        ),
    )

    def plan(self, job: Job) -> Plan:
        tiling = tile(job)
        tasks = ceil_div(tiling["length"], tiling["tile_q"]) * tiling["batch"] * tiling["heads"]
        blocks = max(1, min(tasks, job.cores))
        scalars = tiling | {"scale": job.shape[-1] ** -0.5}
        outputs = {"y": (job.shape, job.dtype)}
        return Plan(blocks, tiling, outputs, scalars, workspaces=workspaces(job, tiling, blocks))

    def prepared_kinds(self, job: Job) -> Kinds:
        return dict.fromkeys(self.prepares, ((job.shape[0], *keys_of(job), job.shape[3]), job.dtype))

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        kinds = enumerate(self.prepared_kinds(job).items(), 100)
        return {name: generate(*kind, "normal", seed, std=_SPREAD[name]) for seed, (name, kind) in kinds}

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        (batch, length, heads, head_dim), (kv_length, kv_heads) = job.shape, keys_of(job)
        y = np.empty(job.shape, job.dtype.numpy)
        for sequence, head in np.ndindex(batch, heads):
            k, v = (inputs[name][sequence, :, head * kv_heads // heads].astype(np.float32) for name in "kv")
            for first in range(0, length, _REFERENCE_ROWS):
                rows = np.s_[sequence, first : first + _REFERENCE_ROWS, head]
                scores = inputs["q"][rows].astype(np.float32) @ k.T / math.sqrt(head_dim)
                if job.knobs["causal"]:
                    scores[~np.tri(len(scores), kv_length, first + kv_length - length, dtype=bool)] = -np.inf
                weights = np.exp(scores - scores.max(1, keepdims=True))
                y[rows] = weights @ v / weights.sum(1, keepdims=True)
        return {"y": y}

    def criteria_for(self, job: Job, inputs: Arrays) -> Criteria:
        """The Cube takes the weights in 16 bits, so an error is in proportion to v, however small y is."""
        if (v := inputs.get("v")) is None:
            return self.criteria
        sizes, step = np.abs(v.flat[:: v.size // _SAMPLE | 1].astype(float)), _STEPS[job.dtype]
        return Criteria(
            {"y": Tolerance(2 * step, step / 4 * float(sizes[np.isfinite(sizes)].max(initial=0)))}
        )

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        steps, keys = steps_and_keys(plan.tiling)
        scores = keys * plan.tiling["tile_q"]
        return int(100 * steps + 40 * keys // plan.tiling["chunk"] + scores // 300)

    def shape_of_size(self, size: int, like: Shape) -> Shape:
        """More tokens make longer sequences, or where each has only one, more of them."""
        batch, length, heads, head_dim = self.nearest_shape(like)
        tokens = ceil_div(size, heads * head_dim)
        return (
            (tokens, 1, heads, head_dim)
            if length == 1
            else (batch, ceil_div(tokens, batch or 1), heads, head_dim)
        )

    def shape_problem(self, shape: Shape) -> str | None:
        if shape == self.nearest_shape(shape):
            return None
        return tr(
            "{name} takes q as batch × length × heads × head_dim, with a head_dim of 1 to {widest}, and at "
            "most {pitch:,} elements for each token.",
            name=self.name,
            widest=WIDEST_HEAD,
            pitch=LONGEST_PITCH,
        )

    def nearest_shape(self, shape: Shape) -> Shape:
        if len(shape) == 2 and shape[1] % _HEAD[1] == 0:
            shape = (shape[0], shape[1] // _HEAD[1], _HEAD[1])
        padded: Shape = (1, 1, 1, 1, *shape)
        *others, length, heads, head_dim = padded
        head_dim = max(1, min(head_dim, WIDEST_HEAD))
        return math.prod(others), length, max(1, min(heads, LONGEST_PITCH // head_dim)), head_dim

    def usable_prefix(self, size: int) -> int | None:
        return None
