"""Every call gives the same bytes and the same trace from Python and from Ascend C."""

import inspect
import textwrap

import numpy as np
import pytest

import cube_spellings
import npuscope
from call_spellings import (
    BASIC,
    COPIES_AND_MODES,
    ENDINGS,
    LIBRARY,
    ON_THE_950,
    ONLY_IN_PYTHON,
    RARER,
    REGISTERS,
)
from npuscope import asc
from npuscope.language.intrinsic import Instruction
from npuscope.machine.isa import Op
from traces import described, difference

ELEMENTS = 1024
VIEWS = [
    (f"{tensor}{suffix}" + "_" * (tensor + suffix == "as"), tensor, dtype, cpp)
    for tensor in "abdt"
    for suffix, dtype, cpp in [
        ("h", "float16", "half"),
        ("i", "int32", "int32_t"),
        ("u", "uint32", "uint32_t"),
        ("s", "int16", "int16_t"),
        ("b", "uint8", "uint8_t"),
    ]
]

PYTHON = """
import asc

@asc.jit
def k(source: asc.GlobalAddress, results: asc.GlobalAddress, more: asc.GlobalAddress, counts: asc.GlobalAddress):
    x, y, spare, meeting = asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor(), asc.GlobalTensor()
    x.set_global_buffer(source); y.set_global_buffer(results); spare.set_global_buffer(more); meeting.set_global_buffer(counts)
    pipe, whole, queue = asc.TPipe(), asc.TBuf(), asc.TQue(asc.TPosition.VECIN, 1)
    pipe.init_buffer(whole, 4096); pipe.init_buffer(queue, 2, 256)
    ub = whole.get(asc.float32)
    a, b, d, t = [whole.get_with_offset(256, 1024 * i, asc.float32) for i in range(4)]
    {views}
{rows}
"""  # noqa: E501
PYTHON_ROW = """asc.data_copy(ub, x, 1024); asc.pipe_barrier(asc.PipeID.PIPE_ALL)
{}
asc.pipe_barrier(asc.PipeID.PIPE_ALL); asc.reset_mask(); asc.data_copy(y[{}:], ub, 1024)
asc.pipe_barrier(asc.PipeID.PIPE_ALL)
"""
CPP = """
uint64_t BITS[] = {{0x5A5A, 0}};
template <typename T> __aicore__ T* at(const LocalTensor<T>& tensor) {{ return (T*)tensor.GetPhyAddr(); }}
__global__ __aicore__ void k(float* source, float* results, float* more, int32_t* counts) {{
    GlobalTensor<float> x, y, spare; GlobalTensor<int32_t> meeting;
    x.SetGlobalBuffer(source), y.SetGlobalBuffer(results), spare.SetGlobalBuffer(more), meeting.SetGlobalBuffer(counts);
    TPipe pipe; TBuf<> whole; TBufPool<TPosition::VECCALC> pool, inner, twin; TQue<TPosition::VECIN, 1> queue;
    pipe.InitBuffer(whole, 4096), pipe.InitBuffer(queue, 2, 256);
    auto ub = whole.Get<float>(), a = whole.GetWithOffset<float>(256, 0), b = whole.GetWithOffset<float>(256, 1024);
    auto d = whole.GetWithOffset<float>(256, 2048), t = whole.GetWithOffset<float>(256, 3072);
    {views}
{rows}
}}
"""  # noqa: E501
CPP_ROW = """DataCopy(ub, x, 1024); PipeBarrier<PIPE_ALL>();
{{ {}; }}
PipeBarrier<PIPE_ALL>(); ResetMask(); DataCopy(y[{}], ub, 1024); PipeBarrier<PIPE_ALL>();
"""


def sources(rows):
    python = "".join(PYTHON_ROW.format(row[0], ELEMENTS * i) for i, row in enumerate(rows))
    cpp = "".join(CPP_ROW.format(row[1], ELEMENTS * i) for i, row in enumerate(rows))
    python_views = "; ".join(f"{name} = {of}.reinterpret_cast(asc.{dtype})" for name, of, dtype, _ in VIEWS)
    cpp_views = " ".join(f"auto {name} = {of}.ReinterpretCast<{dtype}>();" for name, of, _, dtype in VIEWS)
    return (
        PYTHON.format(views=python_views, rows=textwrap.indent(python, "    ")),
        CPP.format(views=cpp_views, rows=cpp),
    )


def outcomes(kernel, rows, chip):
    """For each row of the table: the bytes of UB after it, and its instructions."""
    x = np.random.default_rng(0).uniform(0.1, 0.9, ELEMENTS).astype(np.float32)
    y, spare = np.zeros((rows, ELEMENTS), np.float32), np.ones(128, np.float32)
    trace = kernel.launch(x, y, spare, np.zeros(8, np.int32), chip=chip).trace
    instructions = [[]]
    for row in zip(trace.form, trace.address, trace.value, strict=True):
        instructions[-1] += described(trace, *row)
        form = trace.forms[row[0]]
        if form["op"] == Op.STORE and form["gm_bytes"] == 4 * ELEMENTS:
            instructions.append([])
    return [(ub.tobytes(), each) for ub, each in zip(y, instructions[:-1], strict=True)], spare


TABLES = {
    "910b1-basic": BASIC + RARER,
    "950pr-basic": BASIC + RARER + ON_THE_950,
    "910b1-others": LIBRARY + COPIES_AND_MODES + ENDINGS,
    "950pr-others": LIBRARY + COPIES_AND_MODES + ENDINGS,
    "950pr-registers": REGISTERS,
}


@pytest.mark.parametrize("name", TABLES)
def test_the_language_does_not_change_the_answer(load, tmp_path, name):
    rows, chip = TABLES[name], name.partition("-")[0]
    python_text, cpp_text = sources(rows)
    (tmp_path / "kernel.py").write_text(python_text, "utf-8")
    python, python_gm = outcomes(npuscope.load(tmp_path / "kernel.py"), len(rows), chip)
    cpp, cpp_gm = outcomes(load(cpp_text), len(rows), chip)
    found = [(row[0], difference(*pair)) for row, *pair in zip(rows, python, cpp, strict=True)]
    assert "\n".join(f"{call}: {fault}" for call, fault in found if fault) == ""
    assert python_gm.tobytes() == cpp_gm.tobytes()


def test_some_cores_meet_in_the_same_way(load, tmp_path):
    (tmp_path / "kernel.py").write_text(
        "import asc\n@asc.jit\ndef k(counts):\n    g = asc.GlobalTensor()\n    g.set_global_buffer(counts)\n"
        "    if asc.get_block_idx() < 2:\n"
        "        asc.sync_all(g, asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 16), 2)\n"
    )
    cpp = load("""
        __global__ void k(int32_t* counts) {
            GlobalTensor<int32_t> g;
            g.SetGlobalBuffer(counts);
            if (GetBlockIdx() < 2) SyncAll(g, LocalTensor<int32_t>(TPosition::VECCALC, 0, 16), 2);
        }""")
    kernels = npuscope.load(tmp_path / "kernel.py"), cpp
    python, cpp = (kernel.launch(np.zeros(16, np.int32), cores=3).trace for kernel in kernels)
    assert len(python.handoffs) > 0
    assert python.forms["op"][python.form].tolist() == cpp.forms["op"][cpp.form].tolist()


def calls_of_asc():
    """How each is written: `asc.add(`, `asc.reg.add(`, or `.enque(` for a method."""
    for prefix, module in ("asc.", asc), ("asc.adv.", asc.adv), ("asc.reg.", asc.reg):
        for name in getattr(module, "__all__", dir(module)):
            value = getattr(module, name)
            is_ours = getattr(value, "__module__", "").startswith(module.__name__) or module is not asc.reg
            if isinstance(value, Instruction) or (inspect.isfunction(value) and is_ours):
                yield name, f"{prefix}{name}("
    kinds = (
        asc.GlobalTensor,
        asc.LocalTensor,
        asc.TQue,
        asc.TBuf,
        asc.TBufPool,
        asc.TPipe,
        asc.LocalMemAllocator,
    )
    for kind in kinds:
        yield from ((name, f".{name}(") for name, _ in inspect.getmembers(kind, inspect.isfunction))


def test_every_call_has_a_row():
    text = "".join(sources(rows)[0] for rows in TABLES.values())
    text += cube_spellings.sources(cube_spellings.BOTH + cube_spellings.ON_THE_910B)[0]
    calls = {spelling: name for name, spelling in calls_of_asc() if not name.startswith("_")}
    assert len(calls) > 180
    assert {name for spelling, name in calls.items() if spelling not in text} == ONLY_IN_PYTHON.keys()
