"""Which cores a Python kernel runs on, and what each of them is told."""

import numpy as np
import pytest

from npuscope import SourceError, asc
from npuscope.asc.runtime import config
from npuscope.machine.architecture import Memory
from npuscope.recipes.launchfile import parse_launch

IN_L1 = "asc.TPipe().init_buffer(asc.TBuf(asc.TPosition.A1), 64)\n"
IN_UB = "asc.TPipe().init_buffer(asc.TBuf(), 64)\n"


@pytest.mark.parametrize(
    ("body", "mix"),
    [
        (IN_UB, (0, 1)),
        (f"if asc.ascend_is_aiv(): {IN_UB}", (0, 1)),
        (IN_L1, (1, 0)),
        (f"if asc.ascend_is_aic(): {IN_L1}", (1, 0)),
        (f"{IN_UB}asc.sync_all(is_aiv_only=False)\n{IN_L1}", (1, 2)),
        (f"if asc.ascend_is_aic(): {IN_L1}else: t = asc.LocalTensorAuto(asc.float16, 16)", (1, 2)),
    ],
)
def test_without_a_kernel_type_its_memories_decide(kernel, body, mix):
    run = kernel(body).launch()
    assert run.trace.mix == mix
    assert run.portability.feature.tolist() == ["the Cube without a kernel_type"] * mix[0]


@pytest.mark.parametrize(
    ("name", "mix"),
    [("MIX_AIV_1_0", (0, 1)), ("AIC_ONLY", (1, 0)), ("MIX_AIC_HARD_SYNC", (1, 0)), ("MIX_AIC_1_1", (1, 1))],
)
def test_a_kernel_type_in_pyascs_spelling(kernel, name, mix):
    decorator = f"asc.jit(kernel_type=config.KernelType.{name})"
    run = kernel("pass", top="\nimport asc.runtime.config as config", decorator=decorator).launch()
    assert run.trace.mix == mix and run.portability.empty


@asc.jit(kernel_type=config.KernelType.MIX_AIC_1_2)
def places(out: asc.GlobalAddress):
    g = asc.GlobalTensor()
    g.set_global_buffer(out + 16 * (asc.get_block_idx() + (0 if asc.ascend_is_aic() else 2)))
    g.set_value(0, 100 * asc.get_block_num() + 10 * asc.get_task_ratio() + asc.get_sub_block_idx())


def test_each_core_knows_its_place_and_a_launch_may_change_the_type():
    out = np.zeros((6, 16), np.int32)
    places[2](out)
    assert out[:, 0].tolist() == [210, 210, 220, 221, 220, 221]
    out[:] = 0
    places[2](out, kernel_type=config.KernelType.MIX_AIC_1_1)
    assert out[:, 0].tolist() == [210, 210, 210, 210, 0, 0]


def test_vector_cores_of_mixed_blocks_meet_by_polling(kernel):
    body = """
    g, words = asc.GlobalTensor(), asc.LocalTensor(asc.int32, asc.TPosition.VECCALC, 0, 32)
    g.set_global_buffer(counts)
    asc.sync_all(g, words, is_aiv_only=False)
    """
    made = kernel(body, "counts", decorator="asc.jit(kernel_type=asc.runtime.config.KernelType.MIX_AIC_1_2)")
    counts = np.zeros((4, 8), np.int32)
    assert len(made.launch(counts, cores=2).trace.handoffs) > 0 and counts[:, 0].tolist() == [1] * 4


def test_buffers_lie_in_the_memory_of_their_position(kernel):
    body = """
    pipe, pool, part = asc.TPipe(), asc.TBufPool(asc.TPosition.A1), asc.TBuf(asc.TPosition.A1)
    pipe.init_buffer(asc.TBuf(asc.TPosition.B1), 96)
    pipe.init_buf_pool(pool, 1024)
    pool.init_buffer(part, 64)
    pipe.init_buffer(asc.TQue(asc.TPosition.TSCM, 1), 1, 256)
    l0a = asc.LocalMemAllocator(asc.Hardware.L0A)
    first, second = [l0a.alloc(asc.TPosition.A2, asc.float16, 256) for _ in (0, 1)]
    """
    trace = kernel(body).launch(chip="950pr").trace
    assert sorted(trace.space.locate(each) for each in trace.buffers["address"]) == [
        (Memory.L1, 0), (Memory.L1, 96), (Memory.L1, 512 * 1024 - 256), (Memory.L0A, 0), (Memory.L0A, 512),
    ]  # fmt: skip


TENSORS = """g = asc.GlobalTensor(); g.set_global_buffer(x)
ub, c = asc.LocalTensor(x.dtype, asc.TPosition.VECIN, 0, 256), asc.LocalTensor(x.dtype, asc.TPosition.CO1, 0, 256)
"""  # noqa: E501


@pytest.mark.parametrize(
    ("call", "options", "words"),
    [
        ("pass", "kernel_type='mixed'", "AIV_ONLY, AIC_ONLY"),
        ("pass", "insert_sync=True", "insert_sync covers tensors in UB, and this one is at CO1"),
        ("asc.data_copy(ub, g, asc.Nd2NzParams(1, 16, 16, 0, 16, 16, 1, 0))", "", "from GM to L1"),
        (
            "asc.fixpipe(g, c, asc.FixpipeParamsV220(16, 16, 16, 16, asc.QuantModes.VREQ8))",
            "",
            "cbuf_workspace",
        ),
        ("asc.load_data(c, c, asc.LoadData3DParamsV2((0, 0)))", "", "four numbers"),
        ("asc.LoadData3DParamsV1()", "", "These take asc.LoadData3DParamsV2"),
        ("asc.adv.get_mdl_config()", "", "pyasc's Matmul object"),
        ("asc.mmad(c, g, c, asc.MmadParams())", "", "fm must be a LocalTensor"),
    ],
)
def test_refusals(kernel, call, options, words):
    with pytest.raises(SourceError, match=words):
        kernel(TENSORS + call, "x", decorator=f"asc.jit({options})").launch(np.zeros(256, np.float32))


@pytest.mark.parametrize(
    ("operator", "more", "mix"),
    [
        ("matmul", "x.shape = [20, 48]", (1, 0)),
        ("matmul", "x.shape = [20, 48]\nbias.fill = 2\n[parameters]\nbias = true\nn = 7", (1, 0)),
        ("flash_attention", "q.shape = [1, 20, 2, 64]", (1, 2)),
    ],
)
def test_a_launch_file_runs_the_cube_operators(operator, more, mix):
    run = parse_launch(f'version = 1\noperator = "{operator}"\n[tensors]\n{more}').run()
    assert run.verified and run.findings.empty and run.trace.mix == mix
