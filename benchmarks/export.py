"""Exports: their rate beside the obvious way, and the memory that they take beyond the run.

python benchmarks/export.py [MILLIONS OF INSTRUCTIONS, default 20]
"""

import json
import os
import sys
import time
import tracemalloc
from tempfile import TemporaryDirectory

import pyarrow as pa
from harness import Report, best_seconds, weights

import npuscope
from npuscope.output.export.cut import Cut
from npuscope.output.export.files import contents

ELEMENTS_PER_INSTRUCTION = 3.5


def hans(millions: float, **knobs: int) -> npuscope.Run:
    elements = int(millions * 1e6 * ELEMENTS_PER_INSTRUCTION) // 4096 * 4096
    run = npuscope.profile("hans_pdf", data=weights(elements), **knobs)
    _ = run.timeline, run.tile_map
    return run


def write(cut: Cut, format: str) -> None:
    """To no disk, whose speed is not ours."""
    table = "instructions" if format in ("csv", "parquet") else None
    with open(os.devnull, "wb") as file:
        for writer in contents(cut, format, table).values():
            writer(file)


def peak_mb(cut: Cut, format: str) -> float:
    """NumPy's and Python's peak, plus Arrow's peak so far in this process."""
    tracemalloc.start()
    write(cut, format)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return (peak + pa.default_memory_pool().max_memory()) / 1e6


def rates(report: Report) -> None:
    run = hans(0.3)
    with TemporaryDirectory() as folder:
        run.export(f"{folder}/trace.json")
        with open(f"{folder}/trace.json") as file:
            events = json.load(file)
    baselines = {
        "trace": ("json.dumps", lambda: json.dumps(events), 2),
        "csv": ("DataFrame.to_csv", lambda: run.instructions.to_csv(os.devnull), 4),
        "parquet": ("DataFrame.to_parquet", lambda: run.instructions.to_parquet(os.devnull), 0.8),
    }
    for format, (name, baseline, target) in baselines.items():
        ours = best_seconds(lambda: write(Cut.of(run), format))  # noqa: B023
        note = f"{len(run.trace) / ours / 1e6:.2f} M instructions/s"
        report.at_least(
            f"{format}, speed-up over {name}", best_seconds(baseline, 1) / ours, target, "×", note
        )


def memory(report: Report, millions: float) -> None:
    run = hans(millions)
    report.figure("A long run", len(run.trace) / 1e6, "M rows")
    fits = Cut.of(run, window=(0, run.time_us * min(3 / millions, 1)))
    for format in ("msprof", "trace", "csv", "parquet"):
        cut = fits if format == "trace" else Cut.of(run)
        began = time.perf_counter()
        peak = peak_mb(cut, format)
        note = f"{cut.issues.sum() / 1e6:.1f} M instructions in {time.perf_counter() - began:.1f} s"
        report.at_most(f"{format}, peak memory", peak, 100, "MB", note)
    del run, fits, cut
    peak = peak_mb(Cut.of(hans(3, cores=1)), "trace")
    report.at_most("trace near 1 GB of a single core, peak memory", peak, 300, "MB")


if __name__ == "__main__":
    report = Report()
    rates(report)
    memory(report, float(sys.argv[1]) if sys.argv[1:] else 20)
    sys.exit(report.status)
