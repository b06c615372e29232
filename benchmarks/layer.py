"""A decoder layer of real size, against NumPy's float32 products of the same layer. Times are CPU time."""

import resource
import sys
import time
from collections.abc import Callable

import numpy as np
from harness import Report

import npuscope

MODEL, LENGTH = "Llama-3.1-8B", 512


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def product_seconds(n: int, k: int) -> float:
    x, weight = np.ones((LENGTH, k), np.float32), np.ones((n, k), np.float32)
    return cpu_seconds(lambda: x @ weight.T)


def main() -> int:
    report = Report()
    npuscope.decoder_layer("SmolLM2-135M", length=64).compare()
    layer = npuscope.decoder_layer(MODEL, length=LENGTH)
    one, every = cpu_seconds(lambda: layer.compare("910b1")), cpu_seconds(layer.compare)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024
    weights = [each.shape for name, each in layer.wiring().given.items() if name.endswith("proj_weight")]
    baseline = sum(product_seconds(*shape) for shape in weights)
    report.figure(f"A layer of {MODEL} on {LENGTH} tokens, one chip", one / baseline, "×", f"{one:.1f} s")
    report.figure("The same on all five chips", every / baseline, "×", f"{every:.1f} s")
    report.figure("Peak memory of the process", peak / 1e9, "GB")
    return report.status


if __name__ == "__main__":
    sys.exit(main())
