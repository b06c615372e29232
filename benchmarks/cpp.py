"""Ascend C: from an edit to its result, and HANS from C++ beside the Python kernel."""

import sys
import time
from pathlib import Path

import numpy as np
from harness import Report, best_seconds, weights

import npuscope
from npuscope.frontends.cpp.source import CppSource
from npuscope.launch.kernel import run_kernel

ROOT = Path(__file__).parents[1]
EXAMPLE = ROOT / "examples" / "ascend_c" / "tanh_residual" / "kernel.cpp"
UPSTREAM = ROOT.parent / "shared" / "upstream"
ELEMENTS, CORES = 1 << 20, 32


def launch_example(edited: bool) -> None:
    text = EXAMPLE.read_text("utf-8") + (f"long edit = {time.time_ns()};\n" if edited else "")
    x = weights(ELEMENTS, np.float16)
    tiling = {"length": ELEMENTS, "per_core": ELEMENTS // CORES, "tile": 4096, "buffers": 2, "a": 0.5}
    kernel = npuscope.Kernel(CppSource(EXAMPLE, text=text))
    kernel.launch(x, np.empty_like(x), tiling=tiling, cores=CORES).summary()


def hans(report: Report) -> None:
    x = weights(4096 * 4096)
    python = best_seconds(lambda: npuscope.profile("hans_pdf", data=x).summary())
    port = npuscope.profile("hans_pdf", data=x)
    source = npuscope.load(
        ROOT / "tests" / "frontends" / "cpp" / "upstream" / "hans_pdf.cpp", include=[UPSTREAM]
    ).source
    arguments = {"x": x, "pdf": np.zeros(256, np.int32), "tiling": port.tiling}
    cpp = best_seconds(lambda: run_kernel(source, arguments, port.trace.cores, port.chip).summary())
    note = f"{cpp:.2f} s and {python:.2f} s"
    report.at_most("HANS 4096 × 4096: C++ over Python", cpp / python, 2, "×", note)


def main() -> int:
    report = Report()
    report.at_most("An edited kernel, 1 M elements", best_seconds(lambda: launch_example(True)), 3, "s")
    report.figure("The same, unchanged", best_seconds(lambda: launch_example(False)), "s")
    if UPSTREAM.is_dir():
        hans(report)
    else:
        print("HANS from C++ is skipped: Huawei's headers are not beside the checkout.")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
