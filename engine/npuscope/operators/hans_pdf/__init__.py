"""The first phase of the HANS compressor: a histogram of every element's top byte."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.hans.codec import BINS, TILE, histogram, top_bytes
from npuscope.operators.description import CORES, VARIANT, Job, Plan
from npuscope.operators.hans_input import HansOperator
from npuscope.operators.hans_pdf.tiling import hans_tiling, tuned_tile_length
from npuscope.support.translation import marked

_INSTRUCTIONS_PER_PASS = 6
_INSTRUCTIONS_PER_TUNED_PASS = 7
_SAMPLED_TILES = 64


class HansPdf(HansOperator):
    name = "hans_pdf"
    title = marked("HANS exponent histogram")
    summary = marked(
        "Counts the top byte of every element, as the HANS compressor does before it encodes a tensor."
    )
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
