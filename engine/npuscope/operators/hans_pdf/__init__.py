"""The first phase of the HANS compressor: a histogram of every element's top byte."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape
from npuscope.hans.codec import BINS, BLOCK, CORE_SHARE, DTYPES, TILE, histogram, top_bytes
from npuscope.machine.isa import Arch
from npuscope.operators.description import CORES, VARIANT, Job, Operator, Plan
from npuscope.operators.hans_pdf.tiling import hans_tiling, tuned_tile_length
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_INSTRUCTIONS_PER_PASS = 6
_INSTRUCTIONS_PER_TUNED_PASS = 7
_SAMPLED_TILES = 64


class HansPdf(Operator):
    name = "hans_pdf"
    title = marked("HANS exponent histogram")
    summary = marked(
        "Counts the top byte of every element, as the HANS compressor does before it encodes a tensor."
    )
    dtypes = DTYPES
    archs = (Arch.A2,)
    default_shape = (1024, 1024)
    outputs = ("pdf",)
    knobs = (CORES, VARIANT)

    def plan(self, job: Job) -> Plan:
        tiling = hans_tiling(job.size, job.cores)
        blocks, outputs = tiling["processCoreDim"], {"pdf": ((BINS,), DType.INT32)}
        if not job.tuned:
            return Plan(blocks, tiling, outputs)
        tile = {"tile_length": tuned_tile_length(job.dtype.size, job.ub_usable_bytes)}
        return Plan(blocks, tiling | tile, outputs, scalars=tile, kernel="tuned.py")

    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        return {"pdf": histogram(top_bytes(inputs["x"])).astype(np.int32)}

    def estimate_instructions(self, job: Job, plan: Plan, sample: NDArray[Any]) -> int:
        length = plan.tiling.get("tile_length", TILE)
        starts = np.linspace(0, max(sample.size - length, 0), _SAMPLED_TILES, dtype=np.int64)
        tiles = [top_bytes(sample.flat[start : start + length]) for start in starts]
        if job.tuned:
            each = [len(np.unique(tile)) * _INSTRUCTIONS_PER_TUNED_PASS for tile in tiles]
        else:
            each = [(int(tile.max()) + 1) * _INSTRUCTIONS_PER_PASS for tile in tiles]
        return int(job.size / length * np.mean(each))

    def shape_problem(self, shape: Shape) -> str | None:
        size = math.prod(shape)
        if size < CORE_SHARE:
            return tr(
                "hans_pdf needs at least {least:,} elements, and this tensor has {size:,}.",
                least=CORE_SHARE,
                size=size,
            )
        if size % BLOCK:
            return tr(
                "hans_pdf needs a multiple of {block} elements, and this tensor has {size:,}; its "
                "first {usable_prefix:,} would do.",
                block=BLOCK,
                size=size,
                usable_prefix=self.usable_prefix(size),
            )
        return None

    def nearest_shape(self, shape: Shape) -> Shape:
        size = math.prod(shape)
        if not shape or not size:
            return (CORE_SHARE,)
        candidates = []
        for axis, length in enumerate(shape):
            others = size // length
            step = BLOCK // math.gcd(BLOCK, others)
            steps = max((length + (step - 1) // 2) // step, ceil_div(CORE_SHARE, others * step))
            candidates.append((*shape[:axis], steps * step, *shape[axis + 1 :]))
        return min(candidates, key=lambda candidate: abs(math.prod(candidate) - size))

    def usable_prefix(self, size: int) -> int | None:
        return size - size % BLOCK if size >= CORE_SHARE else None
