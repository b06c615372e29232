"""Element-wise addition: the textbook kernel with three queues."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.machine.isa import Arch
from npuscope.operators.add.tiling import add_tiling
from npuscope.operators.description import BUFFERS, CORES, Job, Operator, Plan
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked

_INSTRUCTIONS_PER_TILE = 16


class Add(Operator):
    name = "add"
    title = marked("Add")
    summary = marked(
        "z = x + y, tile by tile through three queues. With two buffers, copies overlap the arithmetic."
    )
    dtypes = (DType.FLOAT32, DType.FLOAT16, DType.INT32, DType.INT16)
    archs = (Arch.A2, Arch.A5)
    default_shape = (1024, 1024)
    inputs = ("x", "y")
    outputs = ("z",)
    knobs = (
        CORES,
        Knob(
            "tile",
            marked("Tile"),
            "int",
            4096,
            marked("Elements that one copy or Add handles."),
            low=1,
            step=256,
        ),
        BUFFERS,
    )

    def plan(self, job: Job) -> Plan:
        tiling = add_tiling(
            job.size, job.dtype, job.cores, job.ub_usable_bytes, job.knobs["tile"], job.knobs["buffers"]
        )
        blocks = max(1, ceil_div(job.size, tiling["block_length"]))
        # A plain int has 32 bits in a kernel.
        scalars = {name: np.int64(value) if value >> 31 else value for name, value in tiling.items()}
        return Plan(blocks, tiling, {"z": (job.shape, job.dtype)}, scalars=scalars)

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        with np.errstate(all="ignore"):
            return {"z": np.asarray(inputs["x"] + inputs["y"])}

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        return job.size // plan.tiling["tile_length"] * _INSTRUCTIONS_PER_TILE
