"""Top-k gating: how a mixture of experts routes each token."""

import numpy as np

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Plan
from npuscope.operators.llm import EXPERTS, EXPERTS_PER_TOKEN, LANES, RowBytes, RowOperator, phases, tile_rows
from npuscope.recipe import Knob
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr

_HUGE = 1e38
"""As in the kernel."""


class TopKGating(RowOperator):
    name = "top_k_gating"
    title = marked("Top-k gating")
    summary = marked("Picks each token's k best experts from its logits, and weights them by a softmax.")
    named_shapes = phases(EXPERTS)
    inputs = ("logits",)
    outputs = ("weights", "experts")
    widest = 1024
    instructions_per_tile, instructions_per_row = 270, 0
    knobs = (
        CORES,
        tile_rows(32),
        BUFFERS,
        Knob(
            "top_k",
            marked("Experts a token"),
            "int",
            EXPERTS_PER_TOKEN,
            marked("How many experts each token goes to. Ties go to the lower number."),
            low=1,
            high=LANES,
            step=1,
            is_tunable=False,
        ),
        Knob(
            "renormalize",
            marked("Renormalise"),
            "bool",
            True,
            marked("Whether the softmax is over the chosen experts alone, or over all."),
            is_tunable=False,
        ),
    )

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        queued = (pitch + LANES) * job.dtype.size + 4 * LANES
        return RowBytes(queued, 4 * (3 * pitch + 2 * LANES + 25) + pitch // 8)

    def plan(self, job: Job) -> Plan:
        *tokens, experts = job.shape
        if (top_k := job.knobs["top_k"]) > experts:
            raise InputError(
                tr(
                    "top_k must be at most {experts}, the length of the last axis; not {top_k}.",
                    experts=experts,
                    top_k=top_k,
                )
            )
        outputs = {"weights": ((*tokens, top_k), job.dtype), "experts": ((*tokens, top_k), DType.INT32)}
        return self.by_rows(job, outputs, top_k=top_k, renormalize=job.knobs["renormalize"])

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        scores = np.fmax(inputs["logits"].astype(np.float32), -_HUGE).clip(max=_HUGE)
        experts = np.argsort(-scores, -1, kind="stable")[..., : job.knobs["top_k"]]
        terms = np.exp(scores - scores.max(-1, keepdims=True))
        best = np.take_along_axis(terms, experts, -1)
        weights = best / (best if job.knobs["renormalize"] else terms).sum(-1, keepdims=True)
        return {"weights": weights.astype(job.dtype.numpy), "experts": experts.astype(np.int32)}
