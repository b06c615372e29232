"""A matrix product on the Cube cores: a linear layer."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Arrays, Shape
from npuscope.operators.description import BUFFERS, CUBE_CORES, Job, Kinds, Plan
from npuscope.operators.llm import HIDDEN_SIZE, LONGEST_AXIS, LlmOperator, phases
from npuscope.operators.matmul.tiling import sizes, tile
from npuscope.recipe import Knob
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_SIDES = (16, 32, 64, 128, 256)


class Matmul(LlmOperator):
    name = "matmul"
    title = marked("Matrix product")
    summary = marked("Multiplies each row by a matrix of weights, on the Cube cores.")
    named_shapes = phases(HIDDEN_SIZE)
    outputs = ("y",)
    prepares = ("weight", "bias")
    knobs = (
        CUBE_CORES,
        Knob(
            "n",
            marked("Columns of the result"),
            "int",
            None,
            marked("The weights are k × n, where k is the input's last axis. By default n is k."),
            low=1,
            high=LONGEST_AXIS,
            step=1,
            is_tunable=False,
        ),
        Knob(
            "tile_m",
            marked("Rows per tile"),
            "choice",
            128,
            marked("The most rows in a tile of the result. The host takes fewer to keep more cores busy."),
            choices=_SIDES,
        ),
        Knob(
            "tile_n",
            marked("Columns per tile"),
            "choice",
            256,
            marked("The most columns in a tile of the result. The host takes fewer to keep more cores busy."),
            choices=_SIDES,
        ),
        Knob(
            "tile_k",
            marked("Depth of a product"),
            "choice",
            64,
            marked("How much of k one Mmad takes, if L0A and L0B hold it. Narrowed tiles go deeper."),
            choices=_SIDES,
        ),
        Knob(
            "l1_steps",
            marked("Products per load"),
            "choice",
            4,
            marked("How many Mmads one load from GM feeds, if L1 holds them."),
            choices=(1, 2, 4, 8),
        ),
        BUFFERS,
        Knob(
            "band",
            marked("Tiles down a band"),
            "choice",
            4,
            marked("Cores go down this many tiles before they move right, and so share their reads in L2."),
            choices=(1, 2, 4, 8, 16),
        ),
        Knob(
            "transpose_weight",
            marked("Transposed weights"),
            "bool",
            False,
            marked("The weights are n × k, as PyTorch keeps those of a linear layer."),
            is_tunable=False,
        ),
        Knob("bias", marked("Bias"), "bool", False, marked("Add a number to each column."), is_tunable=False),
    )

    def plan(self, job: Job) -> Plan:
        tiling = tile(job)
        tiles = ceil_div(tiling["m"], tiling["tile_m"]) * ceil_div(tiling["n"], tiling["tile_n"])
        switches = {"transpose_weight": job.knobs["transpose_weight"], "has_bias": job.knobs["bias"]}
        outputs = {"y": ((*job.shape[:-1], tiling["n"]), job.dtype)}
        return Plan(max(1, min(tiles, job.cores)), tiling, outputs, tiling | switches)

    def prepared_kinds(self, job: Job) -> Kinds:
        _, k, n = sizes(job)
        weight = {"weight": ((n, k) if job.knobs["transpose_weight"] else (k, n), job.dtype)}
        # The 910B's bias table cannot widen bfloat16.
        bias = DType.FLOAT32 if job.dtype is DType.BFLOAT16 else job.dtype
        return weight | ({"bias": ((n,), bias)} if job.knobs["bias"] else {})

    def prepare(self, job: Job, inputs: Arrays) -> Arrays:
        reach = {"weight": math.sqrt(3 / job.shape[-1]), "bias": 0.5}
        return {
            name: generate(*kind, "uniform", seed, low=-reach[name], high=reach[name])
            for seed, (name, kind) in enumerate(self.prepared_kinds(job).items(), 100)
        }

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        m, k, n = sizes(job)
        x, weight = (inputs[name].astype(np.float32) for name in ("x", "weight"))
        y = x.reshape(m, k) @ (weight.T if job.knobs["transpose_weight"] else weight)
        if job.knobs["bias"]:
            y += inputs["bias"].astype(np.float32)
        return {"y": y.astype(job.dtype.numpy).reshape(*job.shape[:-1], n)}

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        size = plan.tiling
        tiles = ceil_div(size["m"], size["tile_m"]) * ceil_div(size["n"], size["tile_n"])
        steps, slabs = ceil_div(size["k"], size["tile_k"]), ceil_div(size["k"], size["slab_k"])
        return int(tiles * (11 * steps + 10 * slabs + 6))

    def shape_problem(self, shape: Shape) -> str | None:
        if shape == self.nearest_shape(shape):
            return None
        return tr(
            "{name} needs a last axis of 1 to {most:,} elements, and at most that many rows.",
            name=self.name,
            most=LONGEST_AXIS,
        )

    def nearest_shape(self, shape: Shape) -> Shape:
        *others, k = shape or (1,)
        rows = others if math.prod(others) <= LONGEST_AXIS else [LONGEST_AXIS]
        return (*rows, max(1, min(k, LONGEST_AXIS)))

    def usable_prefix(self, size: int) -> int | None:
        """A flat tensor would be one row, whose square of weights is soon too large."""
        return min(size, 4 * HIDDEN_SIZE) or None
