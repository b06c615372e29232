"""Every call of the Cube core gives the same bytes and the same trace from Python and from Ascend C."""

import numpy as np
import pytest

import npuscope
from cube_spellings import BOTH, ON_THE_910B, ON_THE_950, ROW, sources
from npuscope.machine.isa import Op
from traces import described, difference


def outcomes(kernel, rows, chip):
    """For each row of the table: what it leaves in GM, and the instructions of the three cores."""
    x = np.random.default_rng(0).integers(-4, 5, 1 << 15).astype(np.float16)
    scales = (np.float32(2) ** (np.arange(512, dtype=np.float32) % 5 - 6)).view(np.uint32).astype(np.uint64)
    y = np.zeros((rows, ROW), np.float32)
    trace = kernel.launch(x, scales, y, chip=chip).trace
    assert trace.mix == (1, 2)
    instructions = [[] for _ in range(rows + 1)]
    for first, end in zip(trace.first_row, trace.first_row[1:], strict=False):
        at = 0
        for row in range(first, end):
            instructions[at] += described(trace, trace.form[row], trace.address[row], trace.value[row])
            at += trace.forms[trace.form[row]]["op"] == Op.CLEAN_CACHE
    return list(zip([*map(bytes, y), b""], instructions, strict=True))


@pytest.mark.parametrize(("chip", "rows"), [("910b1", BOTH + ON_THE_910B), ("950pr", BOTH + ON_THE_950)])
def test_the_language_does_not_change_the_answer(load, tmp_path, chip, rows):
    python_text, cpp_text = sources(rows)
    (tmp_path / "kernel.py").write_text(python_text)
    python = outcomes(npuscope.load(tmp_path / "kernel.py"), len(rows), chip)
    cpp = outcomes(load(cpp_text), len(rows), chip)
    calls = [*(row[0] for row in rows), "the end"]
    found = [(call, difference(*pair)) for call, *pair in zip(calls, python, cpp, strict=True)]
    assert "\n".join(f"{call}: {fault}" for call, fault in found if fault) == ""
    assert len({result for result, _ in python}) > 0.7 * len(rows)
