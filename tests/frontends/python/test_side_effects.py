"""Arguments of the Python calls that change no result by themselves, or that the chip lacks."""

import numpy as np
import pytest

from npuscope import Error

FRAME = """
g = asc.GlobalTensor()
g.set_global_buffer(x)
pipe, queue, buffer = asc.TPipe(), asc.TQue(asc.TPosition.VECIN, 1), asc.TBuf()
pipe.init_buffer(queue, 2, 100)
pipe.init_buffer(buffer, 1024)
a = buffer.get(asc.float32)
d, t, past = a[64:], a[128:], asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 1280, 64)
for each in a, d, t, past:
    asc.data_copy(each, g, 64)
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
{}
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
asc.data_copy(g, {}, 64)
"""


@pytest.mark.parametrize(
    ("call", "shown", "spoilt"),
    [
        ("asc.adv.tanh(d, a, 64, t)", "t", True),
        ("asc.adv.tanh(d, a, 64, t)", "past", False),
        ("asc.adv.tanh(d, a, 64)", "past", True),
        ("asc.adv.tanh(d, a, 64)", "t", False),
        ("asc.adv.cos(d, a, 64, t, True)", "a", True),
        ("asc.adv.quant(d.reinterpret_cast(asc.int8), a, 1.0, 0.0, 64, t)", "t", True),
    ],
)
def test_a_library_call_leaves_junk_in_its_scratch(kernel, call, shown, spoilt):
    x = np.ones(64, np.float32)
    findings = kernel(FRAME.format(call, shown), "x").launch(x).findings
    assert ("uninitialised" in set(findings["kind"])) == (x != 1).any() == spoilt


def test_a_length_is_a_count_if_set_vector_mask_says_so(kernel):
    calls = (
        "asc.set_vector_mask(5, asc.float32, asc.MaskMode.COUNTER); asc.set_mask_count(); "
        "asc.adds(a, a, 1.0, 0, 1, asc.UnaryRepeatParams(), False); asc.set_mask_norm(); asc.reset_mask()"
    )
    x = np.zeros(64, np.float32)
    kernel(FRAME.format(calls, "a"), "x").launch(x)
    assert x.tolist() == [1] * 5 + [0] * 59


REGISTERS = (
    "with asc.reg.vector_function(): r, h, m = asc.reg.RegTensor(asc.float32), "
    "asc.reg.RegTensor(asc.float16), asc.reg.MaskReg(); asc.reg."
)


@pytest.mark.parametrize(
    ("call", "words"),
    [
        ("asc.adds(d, a, 1.0, 8, 1, asc.UnaryRepeatParams(), round_en=True)", "no round_en"),
        ("asc.reduce_sum(d, a, t, 64, True)", "no cal_index"),
        ("asc.gather_mask(d, a, 0, False, 0, asc.GatherMaskParams())", "patterns 1 to 7"),
        ("asc.adv.swiglu(past, past, a, 1.0, 64)", "not a source"),
        ("asc.sync_all(is_aiv_only=False)", "Cube cores"),
        ("asc.data_cache_clean_and_invalid(asc.CacheLine(0), g, asc.DcciDst.CACHELINE_UB)", "CACHELINE_UB"),
        (REGISTERS + "mul(r, r, r, m, merge=True)", "no parameter merge"),
        (REGISTERS + "copy(r, r, m, merge=False)", "always merges"),
        (REGISTERS + "cast(r, h, asc.RoundMode(0), m, asc.reg.RegLayout.TWO)", "ZERO and ONE"),
    ],
)
def test_what_the_chip_lacks_is_refused_by_name(kernel, call, words):
    with pytest.raises(Error, match=words):
        kernel(FRAME.format(call, "d"), "x").launch(np.ones(64, np.float32), chip="950pr")
