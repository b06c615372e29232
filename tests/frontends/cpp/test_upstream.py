"""Huawei's own headers, compiled unmodified, are the judge of our Python ports."""

from functools import cache
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope import tileop
from npuscope.dtypes import DType
from npuscope.launch.kernel import run_kernel
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import Atomic, Op
from npuscope.machine.trace import FORM_FIELDS
from paths import shared

HERE = Path(__file__).parent / "upstream"
REGISTERS = ("dst", "src0", "src1", "src2")
OPERANDS = [name for name in FORM_FIELDS if name not in ("site", "body")]

CASES = [
    *(("hans_pdf", (32768,), dtype, {}) for dtype in ("bf16", "f16", "f32")),
    ("hans_pdf", (1541, 64), "bf16", {}),
    ("hans_pdf", (1541, 64), "f32", {}),
    ("hans_pdf", (5, 32768 + 128), "f16", {"cores": 3}),
    *(("ones_like", (1000, 3), dtype, {}) for dtype in ("f32", "f16", "bf16", "i32", "u8", "bool")),
    *(("ones_like", (size,), "int8", {"cores": 7}) for size in (1, 31, 3_000_001)),
    ("ones_like", (3019, 3019), "f32", {}),
    *(("reduce_var_empty", (33, 0, 1001), dtype, {}) for dtype in ("f32", "f16", "bf16")),
    ("reduce_var_empty", (0,), "f32", {}),
    ("reduce_var_empty", (2047, 0, 1025), "f32", {"is_mean_out": False, "cores": 5, "fill": 1.5}),
    *(("adjacent_difference", (70_001,), dtype, {"cores": 2}) for dtype in ("f32", "bf16", "i8", "u64")),
    *(("adjacent_difference", (size,), "f16", {"out_dtype": "int64"}) for size in (1, 2, 129, 1 << 20)),
    ("adjacent_difference", (99_999,), "i64", {"out_dtype": "int64", "cores": 3}),
]


@cache
def source_of(name, entry=None):
    auto_sync = name not in ("reduce_var_empty", "adjacent_difference")
    return npuscope.load(HERE / f"{name}.cpp", entry, [shared("upstream")], auto_sync=auto_sync).source


def dataflow(trace, body):
    """A vector function's steps, with each register named after the step that last wrote it."""
    writers, steps = {}, []
    for number, step in enumerate(body):
        form = trace.forms[step["form"]]
        if form["op"] == Op.LOAD_UNALIGNED_PRE:
            writers[form["src1"]] = number
        sources = [writers.get(form[name]) for name in REGISTERS[1:]]
        writers[form["dst"]] = number if form["dst"] >= 0 else None
        fields = [form[name] for name in OPERANDS if name not in REGISTERS]
        steps.append((step["address"], step["value"], step["active"], *sources, *fields))
    return steps


@pytest.mark.parametrize(("name", "shape", "dtype", "knobs"), CASES, ids=str)
def test_a_port_issues_what_upstream_does(name, shape, dtype, knobs):
    port = npuscope.profile(name, shape=shape, dtype=dtype, **knobs)
    source = source_of(name)
    offered = {"mean": None, "tiling": port.tiling, "fill": knobs.get("fill", np.nan), **port.inputs}
    offered |= {output: np.full_like(array, 7) for output, array in port.outputs.items()}
    arguments = {each.name: offered[each.name] for each in source.parameters if each.name in offered}
    upstream = run_kernel(source, arguments, port.trace.cores, port.chip)

    for output, array in port.outputs.items():
        assert upstream.outputs[output].tobytes() == array.tobytes()
    ours, theirs = port.trace, upstream.trace
    assert ours.auto_sync == theirs.auto_sync
    assert np.array_equal(ours.first_row, theirs.first_row)
    for field in OPERANDS:
        assert np.array_equal(ours.forms[field][ours.form], theirs.forms[field][theirs.form]), field
    assert np.array_equal(ours.address, theirs.address)
    assert np.array_equal(ours.value, theirs.value)
    functions = ours.forms["op"][ours.form] == Op.VECTOR_FUNCTION
    bodies = zip(*(trace.forms["body"][trace.form[functions]] for trace in (ours, theirs)), strict=True)
    for mine, other in set(bodies):
        assert dataflow(ours, ours.bodies[mine]) == dataflow(theirs, theirs.bodies[other])
    assert upstream.time_us == pytest.approx(port.time_us, rel=0.15)


def test_tileop_numbers_agree_bit_for_bit():
    lower_halves = np.uint32([0, 1, 0x7FFF, 0x8000, 0x8001, 0xFFFF])
    x = (np.arange(1 << 16, dtype=np.uint32)[:, None] << 16 | lower_halves).ravel().view(np.float32)
    narrow, wide, whole = (np.zeros(len(x), dtype) for dtype in (ml_dtypes.bfloat16, np.float32, bool))
    npuscope.Kernel(source_of("tileop", "numbers")).launch(x, narrow, wide, whole, len(x))
    assert narrow.tobytes() == tileop.fp32_to_bf16_r(x).tobytes()
    assert wide.tobytes() == tileop.bf16_to_fp32(narrow).tobytes()
    assert np.array_equal(whole, tileop.is_integer(x))


@pytest.mark.parametrize("longest", [9, 1 << 20])
def test_tileop_offsets_agree(longest):
    shape, index = np.random.default_rng(longest).integers(1, longest, (2, 5), np.uint32)
    found = np.zeros(4, np.uint32)
    npuscope.Kernel(source_of("tileop", "offsets")).launch(shape, index, found)
    ranks = (2, 3, 4, 5)
    assert found.tolist() == [
        tileop.calc_linear_offset(shape[:n].tolist(), index[:n].tolist()) for n in ranks
    ]


@pytest.mark.parametrize("dtype", [DType.BFLOAT16, DType.INT16])
def test_tileop_masks_atomics_and_flags_agree(dtype):
    trace = npuscope.Kernel(source_of("tileop", "instructions")).launch(np.zeros(32, dtype.numpy)).trace
    rows = trace.forms[trace.form]
    masks = rows[rows["op"] == Op.DUPLICATE][["mask_high", "mask_low"]].tolist()
    assert [(high % 2**64, low % 2**64) for high, low in masks] == [
        tileop.continuous_mask(n) for n in range(1, 128)
    ]
    assert rows[rows["op"] == Op.STORE][["atomic", "atomic_dtype"]].tolist() == [(Atomic.ADD, dtype)]
    waits = rows[rows["op"] == Op.WAIT_FLAG][["source", "target", "flag"]].tolist()
    assert waits == [(Pipe.MTE3, Pipe.MTE2, 7), (Pipe.MTE3, Pipe.SCALAR, 7)]
