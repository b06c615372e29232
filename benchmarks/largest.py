"""The longest runs: peak memory beyond their tensors, and how their time grows. It needs 40 GB of disk.

python benchmarks/largest.py [tensor] [instructions] [advice]
"""

import multiprocessing
import os
import re
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from harness import Report, run_parts, weights

import npuscope
from npuscope.live.parts import PARTS
from npuscope.live.question import Question
from npuscope.support.processes import exit_with

LARGEST_TENSOR = 152_064 * 3584
"""The embedding of a 7B model."""
FOR_300_M_INSTRUCTIONS = 1_073_807_360

Step = Callable[[npuscope.Run], object]


def _draw(run: npuscope.Run, start: float, end: float) -> object:
    return [part(run, Question(start, end, bins=1000, lanes=48, core=0)) for part in PARTS.values()]


STEPS: dict[str, Step] = {
    "verdict and tiles": lambda run: (run.verdict, run.tiles, run.lines),
    "the timeline, whole": lambda run: _draw(run, 0, run.time_us),
    "a first zoom to 1 µs": lambda run: _draw(run, run.time_us / 2, run.time_us / 2 + 1),
    "a later one": lambda run: _draw(run, run.time_us / 3, run.time_us / 3 + 1),
    "checks": lambda run: run.correctness,
    "critical path and roofline": lambda run: (run.critical_path, run.roofline, run.estimated_share),
    "barriers and advice": lambda run: (run.barriers, run.advice),
}
*AT_ONCE, ADVICE = STEPS


class Measured(NamedTuple):
    instructions: int
    seconds: dict[str, float]
    peak_bytes: int
    """Of the whole process, Python and its libraries included, less the input."""


def measure(elements: int, steps: list[str]) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), exit_with, (os.getpid(),)) as pool:
        return pool.submit(_measure, elements, steps).result()


def _measure(elements: int, steps: list[str]) -> Measured:
    def timed(name: str, work: Callable[..., Any], *arguments: Any) -> Any:
        began = time.perf_counter()
        answer = work(*arguments)
        seconds[name] = time.perf_counter() - began
        return answer

    def ran(x: Any) -> npuscope.Run:
        run = npuscope.profile("hans_pdf", x)
        run.summary()
        return run

    seconds: dict[str, float] = {}
    x = np.resize(weights(1 << 24), elements // 64 * 64)
    for data in (x[: 1 << 16], x):
        # This makes Linux forget the peak so far, which may be the compiler's.
        Path("/proc/self/clear_refs").write_text("5")
        run = timed("run", ran, data)
        for name in steps:
            timed(name, STEPS[name], run)
    peak = 1024 * int(re.findall(r"VmHWM:\s+(\d+)", Path("/proc/self/status").read_text())[0])
    return Measured(len(run.trace), seconds, peak - x.nbytes)


def tenfold(report: Report, title: str, elements: int) -> None:
    tenth, whole = measure(elements // 10, []), measure(elements, AT_ONCE)
    note = f"{whole.instructions:,} instructions"
    report.at_most(f"{title}: peak beyond the input", whole.peak_bytes / 1e9, 2, "GB", note)
    running = whole.seconds.pop("run")
    report.at_most("  its time, over a tenth's", running / tenth.seconds["run"], 11, "×", f"{running:.1f} s")
    for name, seconds in whole.seconds.items():
        report.figure(f"  {name}", seconds, "s")


def tensor(report: Report) -> None:
    tenfold(report, "545 M elements", LARGEST_TENSOR)


def instructions(report: Report) -> None:
    tenfold(report, "300 M instructions", FOR_300_M_INSTRUCTIONS)


def advice(report: Report) -> None:
    whole = measure(LARGEST_TENSOR, [ADVICE])
    note = f"{whole.seconds[ADVICE]:.0f} s"
    report.at_most("545 M elements, advised: peak beyond the input", whole.peak_bytes / 1e9, 2, "GB", note)


if __name__ == "__main__":
    sys.exit(run_parts(__doc__, tensor, instructions, advice))
