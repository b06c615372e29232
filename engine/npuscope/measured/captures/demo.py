"""A capture to try the Device page on. No device made it: every row is one of our own predictions."""

import io
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import Any

import pandas as pd

from npuscope.dtypes import DType
from npuscope.measured.calibration.accuracy import timeline_times
from npuscope.measured.captures.capture import Capture
from npuscope.measured.captures.files import Bounds, File
from npuscope.measured.captures.reading import read_capture
from npuscope.operators import profile
from npuscope.output.profiler import TIME_COLUMNS
from npuscope.support.translation import marked

_CHIP = "910b3"
_STEP: list[tuple[str, int, str, tuple[int, ...], str, dict[str, Any]]] = [
    ("Add", 12, "add", (2048, 1024), "float16", {"tile": 512, "buffers": 1}),
    ("Add", 6, "add", (4096, 1024), "float16", {"tile": 16384}),
    ("Add", 8, "add", (1024, 1024), "float32", {"tile": 8192, "l2": "warm"}),
    ("Add", 4, "add", (512, 1024), "float32", {"cores": 4}),
    ("Add", 24, "add", (1024,), "float32", {"cores": 1}),
    ("OnesLike", 3, "ones_like", (2048, 2048), "float32", {}),
    ("OnesLike", 10, "ones_like", (2, 4096), "float32", {}),
    ("HansPdf", 1, "hans_pdf", (640, 1024), "bfloat16", {}),
    ("AtomicAdd", 2, "scatter_add", (40, 4, 50, 100), "float32", {}),
]
"""The type, the launches, and what to run. Some Adds are tiled badly, so that there is something to find."""


def demo_capture() -> Capture:
    text = pd.DataFrame(_rows()).to_csv(index=False, float_format="%.3f").encode()
    file = File(PurePosixPath(marked("Demo of predicted times")), len(text), lambda: io.BytesIO(text))
    return read_capture([file], Bounds())


def _rows() -> Iterator[dict[str, Any]]:
    for kind, launches, name, shape, dtype, knobs in _STEP:
        run = profile(name, shape=shape, dtype=dtype, chip=_CHIP, **knobs)
        times, blocks = timeline_times(run.timeline), run.trace.cores
        row = {"Op Name": f"demo_{name}", "OP Type": kind, "Task Type": "AI_VECTOR_CORE", "Block Num": blocks}
        for side, tensors in (("Input", run.inputs), ("Output", run.outputs)):
            arrays = [array for name, array in tensors.items() if side == "Output" or name not in run.outputs]
            row[f"{side} Shapes"] = ";".join(",".join(map(str, array.shape)) for array in arrays)
            row[f"{side} Data Types"] = ";".join(DType.parse(array.dtype).name for array in arrays)
        row |= {names[0]: time for names, time in zip(TIME_COLUMNS.values(), times, strict=True)}
        row |= {"aiv_total_cycles": round(times[1] * blocks * run.chip.mhz), "Predicted By": "npuscope"}
        yield from [row] * launches
