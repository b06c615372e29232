"""Dynamic quantisation: activations as int8, with a scale for each token, before an int8 matmul."""

import numpy as np

from npuscope.criteria import Criteria, Tolerance
from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays
from npuscope.operators.description import BUFFERS, CORES, Job, Plan
from npuscope.operators.llm import HIDDEN_SIZE, LANES, RowBytes, RowOperator, phases, tile_rows
from npuscope.support.translation import marked


class DynamicQuant(RowOperator):
    name = "dynamic_quant"
    title = marked("Dynamic quantisation")
    summary = marked("Rounds each row to int8, with a scale that takes its largest magnitude to 127.")
    named_shapes = phases(HIDDEN_SIZE)
    outputs = ("y", "scale")
    # The last bit of a division decides which way a half rounds.
    criteria = Criteria({"y": Tolerance(atol=1)}, chooses_tolerance=True)
    instructions_per_tile, instructions_per_row = 42, 4
    knobs = (CORES, tile_rows(4), BUFFERS)

    def row_bytes(self, job: Job, pitch: int) -> RowBytes:
        return RowBytes(pitch * (job.dtype.size + 1) + 4, 4 * (2 * pitch + LANES + 9))

    def plan(self, job: Job) -> Plan:
        return self.by_rows(job, {"y": (job.shape, DType.INT8), "scale": (job.shape[:-1], DType.FLOAT32)})

    @np.errstate(all="ignore")
    def reference(self, job: Job, inputs: Arrays) -> Arrays:
        x = inputs["x"].astype(np.float32)
        scale = np.abs(x).max(-1, keepdims=True) * np.float32(1 / 127)
        y = np.rint(x / np.maximum(scale, np.finfo(np.float32).smallest_normal))
        return {"y": np.nan_to_num(y).astype(np.int8), "scale": scale[..., 0]}
