"""A 100-point sweep of add at 1 M elements: its time, what a second core gains, and its memory."""

import os
import sys
import tracemalloc
from concurrent.futures import Executor, ThreadPoolExecutor

from harness import Report, best_seconds

import npuscope


def sweep(points: int, executor: Executor | None = None) -> None:
    tiles = range(8192, 0, -12800 // points)[: points // 2]
    table = npuscope.sweep("add", {"tile": tiles, "buffers": [1, 2]}, shape=(1 << 20,), executor=executor)
    assert len(table) == points and table["verified"].all()


def peak_bytes(points: int, executor: Executor) -> int:
    tracemalloc.start()
    sweep(points, executor)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def main() -> int:
    report = Report()
    local = best_seconds(lambda: sweep(100))
    report.at_most("100 points, default executor", local, 5, "s", f"{os.cpu_count()} cores")
    with ThreadPoolExecutor(1) as one:
        report.at_least(
            "Over one single-threaded worker", best_seconds(lambda: sweep(100, one)) / local, 1.6, "×"
        )
        report.at_most(
            "Peak memory, 200 points over 20", peak_bytes(200, one) / peak_bytes(20, one), 1.5, "×"
        )
    return report.status


if __name__ == "__main__":
    sys.exit(main())
