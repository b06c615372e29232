"""What the tuned kernels gain in predicted time, and how long a whole model takes to survey."""

import sys
import time
from typing import Any

import ml_dtypes
import numpy as np
from harness import Report, bincount_seconds

import npuscope
from npuscope.formats.models import list_model

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
TENSORS = ("layers.0.self_attn.k_proj", "layers.0.mlp.up_proj", "embed_tokens")


def gain(operator: str, **request: Any) -> tuple[float, str, str]:
    upstream, tuned = (npuscope.profile(operator, variant=each, **request) for each in ("upstream", "tuned"))
    if not tuned.verified:
        raise SystemExit(f"The tuned {operator} is wrong.")
    return upstream.time_us / tuned.time_us, "×", f"{upstream.time_us:.4g} to {tuned.time_us:.3g} µs"


def main() -> int:
    report, tensors = Report(), list_model(MODEL)
    for name in TENSORS:
        ratio, unit, note = gain("hans_pdf", data=tensors[f"model.{name}.weight"].read())
        report.at_least(f"hans_pdf, {name}", ratio, 6, unit, note)
    noise = np.random.default_rng(0).integers(0, 1 << 16, 1 << 20, np.uint16).view(ml_dtypes.bfloat16)
    report.figure("hans_pdf, 1 M random bit patterns", *gain("hans_pdf", data=noise))
    for size in (1000, 1 << 17, 1 << 20, 1 << 23):
        report.figure(f"adjacent_difference, {size:,} float32", *gain("adjacent_difference", shape=size))

    start = time.perf_counter()
    total = npuscope.survey_model(MODEL).verdict().compressed_bytes
    seconds = time.perf_counter() - start
    note = f"{total:,} B; {seconds / bincount_seconds():.0f} × the bincount baseline"
    report.at_most("survey of SmolLM2-135M", seconds, 15, "s", note)
    return report.status


if __name__ == "__main__":
    sys.exit(main())
