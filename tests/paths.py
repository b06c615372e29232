"""Where the tests find the checkout's files, and the reference material that may lie beside it."""

from pathlib import Path

import pytest

TESTS = Path(__file__).parent
ROOT = TESTS.parent
DOCS, EXAMPLES = ROOT / "docs", ROOT / "examples"
SHARED = ROOT.parent / "shared"

# Their licences keep these out of the repository.
_HOW_TO_GET = {
    "upstream": (
        "Huawei's headers. From github.com/hicann/ops-math, copy hans_pdf_statistic_base.h, ones_like.h, "
        "reduce_var_empty.h and adjacent_difference_kernel.h (each in an op_kernel folder), and from "
        "github.com/hicann/pypto tileop_common.h"
    ),
    "facts": (
        "Huawei's test values, from the unit tests of those operators in github.com/hicann/ops-math. "
        "Ask the maintainers for tiling_vectors.json and shapes.json"
    ),
    "profiler-samples": (
        "real profiler output, from the test data of github.com/Ascend/msinsight and from "
        "github.com/hicann/cann-learning-hub. Ask the maintainers for the four files"
    ),
    "measurements": (
        "the collection that profiles/measurements was drawn from. Ask the maintainers for structured.csv"
    ),
}


def shared(part):
    """A folder of reference material. Without it the test is skipped, and the summary says how to get it."""
    if not (SHARED / part).is_dir():
        pytest.skip(f"../shared/{part} is absent. It holds {_HOW_TO_GET[part]}.")
    return SHARED / part


def write(top, files):
    """Make a tree of files from their names and texts."""
    for name, text in files.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(text + "\n")
    return top
