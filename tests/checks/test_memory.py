"""Buffers, uninitialised bytes and unwritten outputs."""

import numpy as np
import pytest

JUNK = [("uninitialised", "error")]
HALF = """
t, out, bits = scratch(f32, 64), filled(f32, 64, 0.0), scratch(u8, 32)
words, RINT, NONE = bits.reinterpret_cast(u32), asc.RoundMode.CAST_RINT, asc.RoundMode.CAST_NONE
Pad, GT, BY_TENSOR = asc.DataCopyPadExtParams, asc.CMPMODE.GT, asc.SelMode.VSEL_TENSOR_TENSOR_MODE
asc.data_copy(t, x, 32)
drain()
"""
"""`t` has 32 sound elements, a ramp, and then 32 of junk."""
NO_BITS = "asc.duplicate(words, 0, 2)"
SOME_BITS = "asc.duplicate(t[32:], 0.0, 3); asc.compare_scalar(bits, t, 9.0, GT, 64)"
FLIP = "w = bits.reinterpret_cast(u16); asc.bitwise_not(w, w, 4)"
SELECT = "asc.select(out, bits, {}, out, BY_TENSOR, 64)".format
FILLER = "out.set_value(22, -0.0); out.set_value(23, 1.0); "
FILLER += "asc.data_copy_pad(t, x, exactly(21, f32), Pad(f32, True)); drain()"
ONE_BIT = (
    "kept, other = out.reinterpret_cast(asc.int16), t.reinterpret_cast(asc.int16); kept.set_value(80, 4)"
)
INTEGERS = (
    "i, j = reg.RegTensor(asc.int32), reg.RegTensor(asc.int32); "
    "reg.cast(i, r, RINT, every); reg.duplicate(j, 0)"
)
COMPARE = "reg.compare(m, r, zero, GT, every)"


def kinds(run):
    return [each for each in zip(run.findings.kind, run.findings.severity, strict=True) if each[1] != "note"]


@pytest.mark.parametrize(
    ("call", "says"),
    [
        ("asc.duplicate(a, 1.0, 64)", None),
        ("asc.duplicate(a, 1.0, 65)", "writes 4 B past the end of first, which has 256 B, into second"),
        ("asc.data_copy(a[8:], x, 64)", "writes 32 B past the end of first"),
        ("asc.duplicate(a, 1.0, 8, 2, 1, 8)", "writes 32 B past the end of first"),
        ("asc.abs(scratch(f32, 64), a[8:], 64)", "reads 32 B past the end of first"),
        ("asc.duplicate(b[8:], 1.0, 64)", "writes 32 B past the end of second, which has 256 B."),
        ("b.set_value(64, 1.0)", "from byte 256 of second, which has 256 B. That lies in no buffer"),
    ],
)
def test_an_operand_stays_in_its_buffer(body, call, says):
    run = body(f"""
        first, second = asc.TBuf(CALC), asc.TBuf(CALC)
        asc.TPipe().init_buffer(first, 256)
        asc.TPipe().init_buffer(second, 256)
        a, b = first.get(f32), second.get(f32)
        {call}
    """)
    assert [kind for kind, _ in kinds(run)] == ["out-of-bounds"] * bool(says)
    assert not says or says in run.findings.message[0]


def test_buffers_are_those_of_the_moment(body):
    text = "asc.TPipe().reset()\n".join(["asc.duplicate(scratch(f32, {}), 1.0, 64)\n"] * 2)
    assert [len(body(text.format(*sizes)).findings) for sizes in [(64, 128), (64, 8), (8, 64)]] == [0, 1, 1]


def test_a_register_store_stays_in_its_buffer(body, marks):
    text = """
        t, other = scratch(f32, 32), scratch(f32, 64)
        with reg.vector_function():
            r = reg.RegTensor(f32)
            reg.duplicate(r, 1.0)
            reg.store_aligned(t, r, reg.create_mask(f32))  # a
        emit(y, other, 32)
    """
    assert marks(body(text, size=32, chip="950pr")) == [("out-of-bounds", "error", "a", "")]


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
@pytest.mark.parametrize(("used", "expected"), [("kept", []), ("freed", [("misuse", "warning", "b", "a")])])
def test_a_tensor_is_not_used_after_it_is_freed(body, marks, chip, used, expected):
    text = f"""
        queue = asc.TQue(OUT, 2)
        asc.TPipe().init_buffer(queue, 2, 256)
        for _ in range(3):
            kept, freed = queue.alloc_tensor(f32), queue.alloc_tensor(f32)
            asc.duplicate(freed, 1.0, 64)
            queue.free_tensor(freed)  # a
            asc.duplicate({used}, 1.0, 64)  # b
            queue.free_tensor(kept)
    """
    assert marks(body(text, chip=chip)) == expected


@pytest.mark.parametrize(
    ("work", "sound"),
    [
        ("asc.add(out, t, t, 64)", 32),
        ("asc.add(out, t, t, 33)", 32),
        ("asc.add(out, t, t, 32)", 64),
        ("asc.add(out, t, t, [1 << 40 | 1, 0], 1, asc.BinaryRepeatParams())", 40),
        ("asc.abs(out, t, 64, 1, asc.UnaryRepeatParams(1, 0, 8, 8))", 64),
        ("asc.abs(out, t, 32, 1, asc.UnaryRepeatParams(1, 2, 8, 8))", 16),
        ("asc.axpy(t, out, 2.0, 64); asc.data_copy(out, t, 64)", 32),
        ("asc.abs(t, t, 64); asc.duplicate(t[32:], 0.0, 11); asc.abs(out, t, 64)", 43),
        ("h = scratch(f16, 64); asc.cast(h, t, RINT, 64); asc.cast(out, h, NONE, 64)", 32),
        (f"{NO_BITS}; bits.set_value(0, 255); {SELECT('t')}", 64),
        (f"{NO_BITS}; bits.set_value(5, 4); {SELECT('t')}", 42),
        (f"{SOME_BITS}; {SELECT('out')}", 35),
        (f"{SOME_BITS}; {FLIP}; {SELECT('out')}", 35),
        ("asc.block_reduce_sum(out, t, 1, 64, 1, 1, 8)", 4),
        ("asc.whole_reduce_sum(out[8:], t, 33, 1, 1, 1, 8)", 8),
        ("asc.reduce_sum(out[8:], t, scratch(f32, 8), 33)", 8),
        ("asc.reduce_max(out, t, out[16:], 32)", 16),
        ("asc.reduce_max(out, t, out, 32)", 1),
        ("asc.duplicate(t[32:], 0.0, 5); asc.brcb(out, t[32:], 1, asc.BrcbRepeatParams())", 40),
        ("asc.gather_mask(out, t, 1, False, 0, asc.GatherMaskParams(1, 1, 8, 0))", 16),
        (
            "o = scratch(asc.int32, 64); asc.create_vec_index(o, 20, 40); asc.muls(o, o, 4, 40); "
            "asc.gather(out, t, o.reinterpret_cast(u32), 0, 40)",
            12,
        ),
        ("asc.data_copy_pad(out, x, exactly(21, f32), Pad(f32, True))", 21),
        ("asc.mul(out, t, out, 64)", 32),
        (f"{FILLER}; asc.mul(out, t, out, 32)", 23),
        (f"{FILLER}; asc.add(t, t, scratch(f32, 8), 8); asc.mul(out, t, out, 32)", 0),
        (f"{ONE_BIT}; asc.bitwise_and(kept, other, kept, 128)", 40),
        (f"{ONE_BIT}; asc.mul(kept, kept, other, 128)", 40),
        (f"{ONE_BIT}; asc.bitwise_not(kept, kept, 128); asc.bitwise_or(kept, kept, other, 128)", 40),
        ("asc.data_copy_pad(out, x, exactly(21, f32), Pad(f32, True, 0, 3, 0))", 64),
        ("asc.data_copy_pad(out[8:], x, exactly(21, f32), Pad(f32, False, 1, 0, 0))", 8),
    ],
)
def test_junk_is_followed_to_the_element(body, work, sound):
    """The first `sound` elements of `out` may be stored, and not one more."""
    assert kinds(body(f"{HALF}{work}\nemit(y, out, {sound})", size=sound)) == []
    if sound < 64:
        run = body(f"{HALF}{work}\nemit(y, out, 64)")
        assert kinds(run) == JUNK
        assert f"from y[{sound}] on" in run.findings.message[0]


def test_junk_is_followed_through_a_transpose(body):
    text = "t, out = scratch(f16, 256), scratch(f16, 256)\nasc.duplicate(t, 1.0, 48)\nasc.transpose(out, t)\n"
    assert [len(body(f"{text}emit(y, out, {n})", size=n, dtype=np.float16).findings) for n in (3, 4)] == [
        0,
        1,
    ]


@pytest.mark.parametrize(
    ("work", "sound"),
    [
        ("reg.add(r, r, r, every)", 32),
        ("reg.add(r, r, r, half)", 64),
        ("reg.select(r, r, zero, half)", 64),
        ("reg.select(r, zero, r, half)", 32),
        (f"{COMPARE}; reg.select(r, zero, zero, m)", 32),
        (f"{COMPARE}; reg.mask_and(m, m, half, every); reg.select(r, zero, zero, m)", 64),
        (f"{COMPARE}; reg.mask_pack(m, m); reg.select(r, zero, zero, m)", 16),
        ("reg.load_unaligned_pre(u, t[3:]); reg.load_unaligned(r, u, t[3:])", 29),
        ("h = reg.RegTensor(f16); reg.cast(h, r, RINT, every); reg.cast(r, h, NONE, every)", 32),
        ("reg.reduce_sum(r, r, half)", 64),
        ("reg.mul(r, r, zero, every)", 32),
        (f"{INTEGERS}; reg.bitwise_and(i, i, j, every); reg.cast(r, i, RINT, every)", 64),
        ("reg.reduce_sum(r, r, every)", 0),
    ],
)
def test_junk_is_followed_through_registers(body, work, sound):
    text = f"""{HALF}with reg.vector_function():
    r, zero, m, u = reg.RegTensor(f32), reg.RegTensor(f32), reg.MaskReg(), reg.UnalignReg()
    every, half = reg.create_mask(f32), reg.create_mask(f32, reg.MaskPattern.H)
    reg.duplicate(zero, 0.0)
    reg.load_aligned(r, t)
    {work}
    reg.store_aligned(out, r, every)
emit(y, out, 64)"""
    run = body(text, chip="950pr")
    assert kinds(run) == JUNK * (sound < 64)
    assert sound == 64 or f"from y[{sound}] on" in run.findings.message[0]


@pytest.mark.parametrize(
    ("work", "expected"),
    [
        ("t.get_value(31)", []),
        ("t.get_value(32)", JUNK),
        ("asc.gather_mask(out, out, words, True, 8, asc.GatherMaskParams())", [("uninitialised", "warning")]),
        ("bits.set_value(0, 7); asc.gather_mask(out, t, words, True, 8, asc.GatherMaskParams())", []),
        (
            "o = scratch(u32, 8); asc.shift_right(o, o, 31, 8); asc.shift_left(o, o, 2, 8); "
            "asc.gather(out, t, o, 0, 8)",
            JUNK,
        ),
    ],
)
def test_junk_that_steers_the_program(body, work, expected):
    assert kinds(body(HALF + work)) == expected


def test_each_core_starts_with_junk(body):
    run = body(
        "t = scratch(f32, 8)\nif core != 2:\n    asc.duplicate(t, 1.0, 8)\nemit(y[8 * core :], t, 8)", cores=8
    )
    assert kinds(run) == JUNK
    assert run.trace.core_of(run.findings.row[0]) == 2


def test_the_origin_of_junk_is_the_other_line(body, marks):
    run = body("""
        t, out = scratch(f32, 64), scratch(f32, 64)
        asc.data_copy_pad(t, x, exactly(61, f32), asc.DataCopyPadExtParams(f32))  # a
        drain()
        asc.abs(out, t, 64)
        drain()
        asc.data_copy(y, out, 64)  # b
    """)
    assert marks(run) == [("uninitialised", "error", "b", "a")]


def test_padding_in_scratch_is_only_a_warning(body):
    text = "t = scratch(f32, 64)\nasc.duplicate(t, 1.0, 1)\nemit(y[8 * core :], t, 8)\nasc.sync_all()\n"
    assert kinds(body(text, cores=8)) == JUNK
    assert kinds(body(text + "asc.data_copy(t, y, 64)", cores=8)) == [("uninitialised", "warning")]


def test_gaps_in_an_output(body):
    text = "asc.data_copy_pad(y, filled(f32, 64, 1.0), asc.DataCopyExtParams(8, 28, 0, 4))"
    run = body(text)
    assert kinds(run) == [("uninitialised", "warning")]
    assert "8 elements of y are never written, starting with y[7]" in run.findings.message[0]
    assert kinds(body(text, strict=True)) == JUNK


def test_an_output_that_no_instruction_names(body):
    assert "64 elements of y are never written" in body("drain()", outputs=["y"]).findings.message[0]


def test_padding_that_a_later_store_replaces_is_only_a_warning(body):
    text = "t = scratch(f32, 8)\nasc.duplicate(t, 1.0, 5)\nemit(y, t, 8)\nemit(y[5:], t, 5)"
    assert kinds(body(text, size=10)) == [("uninitialised", "warning")]


@pytest.mark.parametrize(
    ("count", "then", "expected"),
    [(8, "pass", []), (7, "t.set_value(6, 2.0)", JUNK), (8, "asc.abs(t, scratch(f32, 8), 8)", JUNK)],
)
def test_a_tensor_filled_value_by_value(body, count, then, expected):
    text = f"t = scratch(f32, 8)\nfor at in range({count}):\n    t.set_value(at, 1.0)\n{then}\nemit(y, t, 8)"
    assert kinds(body(text, size=8)) == expected


@pytest.mark.parametrize(
    "access",
    ["asc.duplicate(first[64:], 1.0, 8)", "first.set_value(70, 1.0)", "asc.data_copy(second[-8:], x, 8)"],
)
def test_an_operand_that_lies_wholly_in_another_buffer(body, marks, access):
    run = body(f"first, second = scratch(f32, 64), scratch(f32, 64)\n{access}  # a")
    assert marks(run) == [("out-of-bounds", "error", "a", "")]


@pytest.mark.parametrize(("last", "left"), [("pass", True), ("asc.reset_mask()", False)])
def test_a_mask_that_is_left_set(body, marks, last, left):
    run = body(f"asc.set_vector_mask(24, dtype=f32, mode=asc.MaskMode.NORMAL)  # a\n{last}")
    assert marks(run) == [("leftover", "warning", "a", "")] * left
