"""SwiGLU: the activation between the two matmuls of an MLP or an expert."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Plan
from npuscope.operators.llm import EXPERTS_PER_TOKEN, INTERMEDIATE_SIZE, LANES, LlmOperator, phases
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked

_INSTRUCTIONS_PER_TILE = 30


class SwiGlu(LlmOperator):
    name = "swiglu"
    title = marked("SwiGLU")
    summary = marked("y = silu(gate) × up, fused so that each value is loaded or stored only once.")
    named_shapes = phases(INTERMEDIATE_SIZE, copies=EXPERTS_PER_TOKEN)
    inputs = ("gate", "up")
    outputs = ("y",)
    knobs = (
        CORES,
        Knob(
            "tile",
            marked("Tile"),
            "int",
            4096,
            marked("The most elements in a tile. The host takes fewer if the UB cannot hold them."),
            low=1,
            step=256,
        ),
        BUFFERS,
    )

    def plan(self, job: Job) -> Plan:
        buffers = job.knobs["buffers"]
        element_bytes = 3 * buffers * job.dtype.size + 2 * 4
        fitting = max(1, job.ub_usable_bytes // element_bytes // LANES) * LANES
        share = max(1, ceil_div(job.size, job.cores * LANES)) * LANES
        tiling = {
            "total_length": job.size,
            "block_length": share,
            "tile_length": min(job.knobs["tile"], fitting, share),
            "buffer_num": buffers,
        }
        return Plan(max(1, ceil_div(job.size, share)), tiling, {"y": (job.shape, job.dtype)}, tiling)

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        gate, up = (inputs[name].astype(np.float32) for name in self.inputs)
        return {"y": np.asarray(gate / (1 + np.exp(-gate)) * up).astype(job.dtype.numpy)}

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        return job.size // plan.tiling["tile_length"] * _INSTRUCTIONS_PER_TILE
