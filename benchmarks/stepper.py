"""A step of the stepper deep in runs of millions of instructions, and the memory that stepping keeps."""

import sys
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import numpy as np
from harness import Report, bincount_seconds, weights

import npuscope
from npuscope.charts.step import memory_map, value_table
from npuscope.machine.isa import Op
from npuscope.operators import OPERATORS
from npuscope.values.registers import pass_bounds, replay_steps
from npuscope.values.stepping.history import History
from npuscope.values.stepping.moves import Moves
from npuscope.values.stepping.operands import operand_groups
from npuscope.values.stepping.places import Buffers

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from app_driver import browsing, settle

ELEMENTS = 4096 * 4096
STEPS = 200

_UNTIL_REDRAWN = """async (_, before) => {
    const hosts = [...document.querySelectorAll('.st-key-sheet-step *')];
    const root = hosts.find((each) => each.shadowRoot).shadowRoot;
    const count = () => root.querySelector('.neighbours h4').textContent;
    while (count() === before) await new Promise(requestAnimationFrame);
}"""


def add_in_place() -> npuscope.Run:
    """The hard case: every copy is on a tensor that the launch changes."""
    x = weights(ELEMENTS, np.float32)
    kernel = npuscope.load(OPERATORS["add"].kernel_file, entry="add")
    return kernel.launch(x, x, x, ELEMENTS, ELEMENTS, 128, 2)


RUNS: dict[str, Callable[[], npuscope.Run]] = {
    "hans_pdf, 48 cores": lambda: npuscope.profile("hans_pdf", data=weights(ELEMENTS)),
    "hans_pdf, 1 core": lambda: npuscope.profile("hans_pdf", data=weights(ELEMENTS), cores=1),
    "add in place, 1 core": add_in_place,
    "adjacent_difference": lambda: npuscope.profile("adjacent_difference", data=weights(ELEMENTS), cores=1),
}


def step(run: npuscope.Run, history: History, row: int, way: int) -> tuple[int, float]:
    """All that the page works out for a row: the next row that way, and the seconds taken."""
    began = time.perf_counter()
    moment, buffers = history.at(row), Buffers(run.trace, row)
    for group in operand_groups(moment, buffers):
        value_table(moment, buffers, group, None)
    memory_map(moment, buffers)
    if moment.form["op"] == Op.VECTOR_FUNCTION:
        replay_steps(run.trace, row, 0, pass_bounds(run.trace, row)[1], history)
    moves = Moves(run.trace, run.tile_map, row, flags=False)
    goals = {each: (moves.instruction(each), moves.same_line(each), moves.tile(each)) for each in (-1, 1)}
    return goals[way][0] or row, time.perf_counter() - began


def walk(run: npuscope.Run, history: History, row: int, steps: int) -> list[float]:
    """The seconds of each step, going back and then forward again."""
    times = []
    for way in [-1] * steps + [1] * steps:
        row, seconds = step(run, history, row, way)
        times.append(seconds)
    return times


def seconds_in_a_browser() -> float:
    """The median time from an arrow key to the new values, going back from deep in HANS."""
    with browsing() as browser:
        page = browser.open("step", shape="4096x4096", at_row=4_000_000)
        count, times = page.locator(".neighbours h4"), []
        for _ in range(7):
            before, began = count.inner_text(), time.perf_counter()
            page.keyboard.press("ArrowLeft")
            count.evaluate(_UNTIL_REDRAWN, before)
            times.append(time.perf_counter() - began)
            settle(page)
    return float(np.median(times))


def main() -> int:
    report, baseline = Report(), bincount_seconds()
    for name, make in RUNS.items():
        run = make()
        deep = len(run.trace) - len(run.trace) // run.trace.cores // 10
        step(run, History(run.trace), 0, 1)
        history = History(run.trace)
        opening, *times = walk(run, history, deep, STEPS)
        note = f"{opening * 1e3:.0f} ms, to row {deep:,}"
        report.figure(f"{name}: first jump", opening / baseline, "×", note)
        for label, seconds, target in [("median", np.median(times), 1), ("slowest", max(times), 4)]:
            report.at_most(
                f"{name}: {label} step", seconds / baseline, target, "×", f"{seconds * 1e3:.1f} ms"
            )

        tracemalloc.start()
        history = History(run.trace)
        for row in np.random.default_rng(0).integers(deep // 2, deep, 3).tolist():
            walk(run, history, row, 3)
        kept, peak = (nbytes / 2**20 for nbytes in tracemalloc.get_traced_memory())
        tracemalloc.stop()
        report.at_most(f"{name}: memory kept", kept, 12, "MiB", f"{peak:.0f} MiB at its peak")
    seconds = seconds_in_a_browser()
    report.at_most(
        "a key press to the new values, in Chromium", seconds / baseline, 10, "×", f"{seconds:.2f} s"
    )
    return report.status


if __name__ == "__main__":
    sys.exit(main())
