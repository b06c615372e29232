"""The engine's speed and memory, each beside its target.

python benchmarks/engine.py [hans] [memory] [scaling] [add] [adjacent] [matmul]
"""

import multiprocessing
import os
import re
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
from harness import Report, best_seconds, bincount_seconds, run_parts, weights

import npuscope
from npuscope.operators import profiling

ELEMENTS = 4096 * 4096


def seconds_for(operator: str, data: Any) -> float:
    return best_seconds(lambda: npuscope.profile(operator, data).summary())


def against_bincount(report: Report, name: str, seconds: float, target: float) -> None:
    baseline = bincount_seconds()
    report.at_most(
        name, seconds / baseline, target, "×", f"{seconds:.3f} s; bincount {1000 * baseline:.1f} ms"
    )


def hans(report: Report) -> None:
    x = weights(ELEMENTS)
    seconds = seconds_for("hans_pdf", x)
    against_bincount(report, "hans_pdf, 16 M bfloat16, over bincount", seconds, 6)
    with mock.patch.object(profiling, "run_kernel", partial(profiling.run_kernel, threads=1)):
        alone = seconds_for("hans_pdf", x)
    report.figure(f"  one thread, over {os.cpu_count()}", alone / seconds, "×", f"{alone:.3f} s")
    run = npuscope.profile("hans_pdf", x)
    report.figure("  instructions a second", len(run.trace) / seconds / 1e6, "M", f"of {len(run.trace):,}")


def memory(report: Report) -> None:
    peak, instructions = peak_memory(ELEMENTS)
    beyond = (peak - 2 * 2 * ELEMENTS) / instructions
    note = f"peak {peak / 1e6:.0f} MB, less two copies of the input"
    report.at_most("hans_pdf, peak memory an instruction", beyond, 64, "B", note)


def scaling(report: Report) -> None:
    x = weights(ELEMENTS)
    small, large = seconds_for("hans_pdf", x), seconds_for("hans_pdf", np.tile(x, 10))
    report.at_most("hans_pdf, ten times the elements: time", large / small, 11, "×", f"{large:.2f} s")
    (small, _), (large, instructions) = peak_memory(ELEMENTS), peak_memory(10 * ELEMENTS)
    note = f"{large / 1e9:.2f} GB for {instructions:,} instructions"
    report.at_most("hans_pdf, ten times the elements: memory", large / small, 12, "×", note)


def add(report: Report) -> None:
    for dtype, target in [("float32", 12), ("float16", 3)]:
        data = weights(4 * ELEMENTS, dtype, seed=0), weights(4 * ELEMENTS, dtype, seed=1)
        seconds, baseline = seconds_for("add", data), best_seconds(partial(np.add, *data))
        note = f"{seconds:.3f} s; np.add {1000 * baseline:.0f} ms"
        report.at_most(f"add, 64 M {dtype}, over np.add", seconds / baseline, target, "×", note)


def adjacent(report: Report) -> None:
    seconds = seconds_for("adjacent_difference", weights(ELEMENTS, np.float32))
    against_bincount(report, "adjacent_difference, 16 M float32, over bincount", seconds, 25)


def matmul(report: Report) -> None:
    """NumPy has every core, and so has npuscope."""
    x, weight = (weights(ELEMENTS, np.float16, seed).reshape(4096, 4096) for seed in (0, 1))
    baseline = best_seconds(partial(np.matmul, x.astype(np.float32), weight.astype(np.float32)))
    seconds = seconds_for("matmul", {"x": x, "weight": weight})
    note = f"{seconds:.2f} s; NumPy {baseline:.2f} s"
    report.at_most("matmul, 4096³ float16, over NumPy's float32", seconds / baseline, 5, "×", note)
    run = npuscope.profile("matmul", {"x": x, "weight": weight})
    assert [run.tiling[f"tile_{axis}"] for axis in "mnk"] == [128, 256, 64]
    start = time.perf_counter()
    assert run.verified
    report.figure("  checking its output, over the run", (time.perf_counter() - start) / seconds, "×")


@cache
def peak_memory(elements: int) -> tuple[int, int]:
    """Resident bytes that hans_pdf and its input add to a fresh, warm process; and its instructions."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(_measure_memory, elements).result()


def _measure_memory(elements: int) -> tuple[int, int]:
    def resident(field: str) -> int:
        return 1024 * int(re.findall(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[0])

    npuscope.profile("hans_pdf", shape=32768).summary()
    before = resident("VmRSS")
    x = np.tile(weights(ELEMENTS), elements // ELEMENTS)
    # This makes Linux forget the peak so far.
    Path("/proc/self/clear_refs").write_text("5")
    instructions = npuscope.profile("hans_pdf", x).summary()["instructions"]
    return resident("VmHWM") - before, instructions


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, hans, memory, scaling, add, adjacent, matmul))
