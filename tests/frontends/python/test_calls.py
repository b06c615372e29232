"""Calls, from their spelling to their result."""

import textwrap

import numpy as np
import pytest

from npuscope import asc
from npuscope.frontends.python.lowering.instructions import FIELD_OF
from npuscope.frontends.python.lowering.signatures import forms_of
from npuscope.language.intrinsic import Instruction
from npuscope.machine.call import Option
from npuscope.machine.isa import OPS, Op

GLOBALS = """
gx, gy = asc.GlobalTensor(), asc.GlobalTensor()
gx.set_global_buffer(x)
gy.set_global_buffer(y)
"""
X = np.random.default_rng(0).integers(-50, 50, 1024).astype(np.float16)


@pytest.fixture
def on_ub(kernel):
    """Runs `body` with X in `a` and zeros in `b` and `c`, and returns `b`. Nothing may be found wrong."""

    def run(body, chip="910b3"):
        lines = [
            "a, b, c = [asc.LocalTensorAuto(asc.half, 1024) for _ in range(3)]",
            "asc.data_copy(a, gx, 1024); asc.duplicate(b, 0, 1024); asc.duplicate(c, 0, 1024)",
            textwrap.dedent(body).strip(),
            "asc.data_copy(gy, b, 1024)",
        ]
        y = np.zeros_like(X)
        run = kernel(GLOBALS + "\n".join(lines), "x, y, one", "\nfrom asc import reg").launch(
            X, y, 1, chip=chip
        )
        assert "error" not in set(run.findings.severity), run.findings.message.tolist()
        return y

    return run


def placed(values, where=None):
    expected = np.zeros_like(X)
    expected[slice(np.size(values)) if where is None else where] = np.ravel(values)
    return expected


CASES = {
    "asc.sub(b, a, a[16:], 100)": placed(X[:100] - X[16:116]),
    "asc.abs(b, a, 10 * one, 2, asc.UnaryRepeatParams(1, 1, 8, 16))": placed(
        abs(X[np.r_[0:10, 256:266]]), np.r_[0:10, 128:138]
    ),
    "asc.adds(b, a, one, [5, 1 << 63], 1, asc.UnaryRepeatParams())": placed(X[[0, 2, 127]] + 1, [0, 2, 127]),
    "asc.max(b, a, a, 128, 1, asc.BinaryRepeatParams(1, 2, 0))": placed(
        np.maximum(X[:256].reshape(8, 32)[:, :16], X[:16])
    ),
    "asc.set_vector_mask(1, 2, asc.half); asc.muls(b, a, 2, 0, 1, asc.UnaryRepeatParams(), False)": placed(
        2 * X[[1, 64]], [1, 64]
    ),
    "asc.duplicate(b, 3, 16, 2, 1, 2)": placed([3] * 32, np.r_[0:16, 32:48]),
    "asc.create_vec_index(b, 5, 20)": placed(np.arange(5, 25)),
    "asc.axpy(b, a, 0.5, 64)": placed(X[:64] / 2),
    "asc.copy(b, a, 128, 2, asc.CopyRepeatParams(1, 1, 8, 0))": placed([X[:128]] * 2),
    "asc.data_copy(b, a, asc.DataCopyParams(2, 1, 3, 0))": placed(X[np.r_[0:16, 64:80]]),
    "pad = asc.DataCopyPadExtParams(asc.half, True, 1, 2, 7)\n"
    "asc.data_copy_pad(b, gx, asc.DataCopyExtParams(1, 6), pad)": (placed([7, *X[:3], *[7] * 12])),
    "asc.compare_scalar(c, a, 0, asc.CMPMODE.GT, 128)\n"
    "asc.select(b, c, a, -1, asc.SelMode.VSEL_TENSOR_SCALAR_MODE, 128)": placed(np.where(X > 0, X, -1)[:128]),
    "w = c.reinterpret_cast(asc.float32); asc.cast(w, a, asc.RoundMode.CAST_NONE, 99)\n"
    "asc.cast(b, w, asc.RoundMode.CAST_RINT, 99)": placed(X[:99]),
    "b.set_value(64, asc.gather_mask(b, a, 2, False, 0, asc.GatherMaskParams()))": placed([*X[1:128:2], 64]),
    "o = c.reinterpret_cast(asc.uint32); o.set_value(1, 10); asc.gather(b, a, o, 4, 2)": placed(X[[2, 7]]),
    "asc.brcb(b, a, 1, asc.BrcbRepeatParams())": placed(X[:8].repeat(16)),
    "asc.reduce_min(b, a, c, 300)": placed(X[:300].min()),
    "asc.whole_reduce_sum(b, a, 16, 3, 1, 1, 1)": placed(X[:48].reshape(3, 16).sum(1)),
    "asc.block_reduce_max(b, a, 2, 128, 1, 1, 8)": placed(X[:256].reshape(16, 16).max(1)),
    "asc.pair_reduce_sum(b, a, 1, 128, 1, 1, 8)": placed(X[:128:2] + X[1:128:2]),
    "asc.transpose(b, a)": placed(X[:256].reshape(16, 16).T),
    "way = asc.TransposeType.TRANSPOSE_NCHW2NHWC\n"
    "asc.transpose(b, a, c, asc.TransposeParamsExt(2, 16, 4, 8, way))": placed(
        X.reshape(2, 16, 32).transpose(0, 2, 1)
    ),
    "way = asc.TransposeType.TRANSPOSE_NHWC2NCHW\n"
    "asc.transpose(b, a, c, asc.TransposeParamsExt(2, 16, 4, 8, way))": placed(
        X.reshape(2, 32, 16).transpose(0, 2, 1)
    ),
    "o = asc.LocalTensorAuto(asc.uint32, 16)\nfor i in range(16): o.set_value(i, 32 * i)\n"
    "b.set_value(0, 2); b.set_value(1, -1)\n"
    "asc.bilinear_interpolation(b[128:], a, o, b, 128, 2, False, 1, 128, 1, c)": placed(
        [2, -1, *[0] * 126, *(2 * X[:128] - X[128:256])]
    ),
    "q = asc.LocalTensorAuto(asc.int8, 1024); asc.adv.quant(q, a, 0.25, 0.125, 1000, c[896:])\n"
    "asc.cast(b, q, asc.RoundMode.CAST_NONE, 1000)": placed(np.rint(X[:1000] * 0.25 + 0.125)),
    "asc.adv.sin(b, a)": placed(np.sin(X.astype(np.float64))),
    "asc.adv.sign(c, a, 100); asc.adv.power(b, a, c, 50, c[512:])": placed(
        X[:50].astype(np.float64) ** np.sign(X[:50])
    ),
    "t = a\nfor i in range(3 * one): t = t[16:] if i else t[32:]\nasc.abs(b, t, 8)": placed(abs(X[64:72])),
}


@pytest.mark.parametrize("body", CASES, ids=lambda body: body[:32])
def test_a_call_gives_what_numpy_gives(on_ub, body):
    np.testing.assert_array_equal(on_ub(body), CASES[body])


def test_softmax_works_row_by_row(on_ub):
    body = """
    asc.muls(a, a, 0.0625, 1024)
    a.set_shape_info(asc.ShapeInfo(asc.array(asc.int32, (4, 256))))
    asc.adv.softmax(b, c, c[512:], a, asc.adv.SoftmaxTiling())
    """
    powers = np.exp(X.astype(float).reshape(4, 256) / 16)
    np.testing.assert_allclose(on_ub(body), (powers / powers.sum(1, keepdims=True)).ravel(), 5e-3, 1e-7)


def test_a_vector_function_masks_its_tail(on_ub):
    body = """
    with reg.vector_function():
        left, r, s, big = 200 * one, reg.RegTensor(asc.half), reg.RegTensor(asc.half), reg.MaskReg()
        for at in range(0, 256, 128):
            active, left = reg.update_mask(asc.half, left)
            reg.load_aligned(r, a[at:])
            reg.muls(s, r, 2, active)
            reg.compare_scalar(big, r, 10, asc.CMPMODE.GT, active)
            reg.select(r, s, r, big)
            reg.store_aligned(b[at:], r, active)
    """
    np.testing.assert_array_equal(on_ub(body, "950pr"), placed(np.where(X > 10, 2 * X, X)[:200]))


def test_every_parameter_of_every_instruction_fills_a_field():
    handled_by_name = {"mask", "is_set_mask", "repeat_params", "params", "dtype", "mode", "gather_mask_mode"}
    handled_by_name |= {"keep_subnormals", "round_en", "cal_index", "reduce_mode", "merge"}
    calls = [x for module in (asc, asc.reg) for x in vars(module).values() if isinstance(x, Instruction)]
    forms = [form for call in calls if call.op is not Op.CLEAN_CACHE for form, _ in forms_of(call.signature)]
    assert {name for form in forms for name in form.parameters} - handled_by_name <= set(FIELD_OF)


def operations(run):
    return [OPS[op] for op in run.trace.forms["op"][run.trace.form]]


def test_queues_and_buffers_are_known_by_their_variables(kernel):
    body = """
    pipe = asc.TPipe()
    through, spare = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 1), [asc.TBuf(), asc.TBuf()]
    pipe.init_buffer(que=through, num=2, len=1024)
    pipe.init_buffer(buf=spare[1], num=40)
    fixed = asc.LocalTensor(asc.half, asc.TPosition.VECCALC, 8192, 16)
    gx.set_l2_cache_hint(asc.CacheMode.CACHE_MODE_DISABLE)
    for start in range(0, 1024, 512):
        t = through.alloc_tensor(x.dtype)
        asc.data_copy(t, gx[start:], t.get_size())
        through.enque(t)
        assert through.has_tensor_in_que() and through.has_idle_buffer() and not through.vacant_in_que()
        t = through.deque(x.dtype)
        asc.data_copy(gy[start:], t, 512)
        through.free_tensor(t)
    """
    y = np.zeros_like(X)
    trace = kernel(GLOBALS + textwrap.dedent(body), "x, y").launch(X, y).trace
    np.testing.assert_array_equal(y, X)
    buffers = sorted((x["address"], x["bytes"], trace.sites[x["site"]].name) for x in trace.buffers)
    assert buffers == [
        (0, 1024, "through"),
        (1024, 1024, "through"),
        (2048, 64, "spare[1]"),
        (8192, 32, "fixed"),
    ]
    assert set(trace.forms["op"][trace.forms["options"] & Option.BYPASS_L2 > 0]) == {Op.LOAD}


def test_insert_sync_puts_flags_where_a_tensor_changes_pipe(kernel):
    body = """
    for start in range(0, 1024, 512):
        t = asc.LocalTensorAuto(x.dtype, 512)
        asc.data_copy(t, gx[start:], 512)
        asc.abs(t, t, 512)
        asc.data_copy(gy[start:], t, 512)
    """
    body, pair = GLOBALS + textwrap.dedent(body), [Op.SET_FLAG, Op.WAIT_FLAG]
    run = kernel(body, "x, y").launch(X, np.zeros_like(X))
    one_pass = [Op.LOAD, *pair, Op.ABS, *pair, Op.STORE]
    assert operations(run) == [*one_pass, *pair, *one_pass, Op.EXIT]
    assert len(run.trace.buffers) == 1
    bare = kernel(body, "x, y", decorator="asc.jit(insert_sync=False)").launch(X, np.zeros_like(X))
    assert Op.SET_FLAG not in operations(bare)


def test_cores_can_meet_by_polling_a_workspace(kernel):
    body = """
    places, me = asc.LocalMemAllocator(), asc.get_block_idx()
    if me == 3:
        return
    work = places.alloc(asc.TPosition.VECIN, asc.int32, 24)
    mine = places.alloc(asc.TPosition.VECIN, asc.int32, 8)
    asc.duplicate(mine, me + 1, 8)
    for turn in range(2):
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
        asc.data_copy(gy[24 * turn + 8 * me :], mine, 8)
        asc.sync_all(gx, work, 3)
        asc.data_copy(mine, gy[24 * turn + 8 * ((me + 1) % 3) :], 8)
    """
    y = np.zeros((2, 3, 8), np.int32)
    run = kernel(GLOBALS + textwrap.dedent(body), "x, y").launch(np.zeros(24, np.int32), y, cores=4)
    assert y[:, :, 0].tolist() == [[1, 2, 3], [2, 3, 1]]
    assert Op.SYNC_ALL not in operations(run)


def test_a_queue_fills_in_a_tensor_that_the_kernel_declared(kernel):
    body = """
    pipe, tile = asc.TPipe(), asc.LocalTensor(x.dtype)
    queue = asc.TQueBind(asc.TPosition.VECIN, asc.TPosition.VECOUT, 0)
    pipe.init_buffer(queue, 2, 32)
    for start in range(0, 24, 8):
        queue.alloc_tensor(tile)
        asc.data_copy(tile, gx[start:], tile.get_size())
        queue.enque(tile)
        queue.deque(tensor=tile)
        asc.data_copy(gy[start:], tile, 8)
        queue.free_tensor(tile)
    """
    x, y = np.arange(24, dtype=np.float32), np.zeros(24, np.float32)
    run = kernel(GLOBALS + textwrap.dedent(body), "x, y").launch(x, y)
    assert y.tolist() == x.tolist()
    assert run.findings.empty


@pytest.mark.parametrize("dtype", ["int8", "int16", "int32", "int64"])
def test_scatter_puts_each_element_at_its_offset(on_ub, dtype):
    size, count = np.dtype(dtype).itemsize, 200
    result = on_ub(
        f"""
        offsets = c.reinterpret_cast(asc.int32)
        asc.create_vec_index(offsets, {1 - count}, {count}); asc.muls(offsets, offsets, {-size}, {count})
        dst, src = b.reinterpret_cast(asc.{dtype}), a.reinterpret_cast(asc.{dtype})
        asc.scatter(dst, src, c.reinterpret_cast(asc.uint32), 32, {count} * one)
        """,
        "950pr",
    )
    assert result.tobytes() == (bytes(32) + X.view(dtype)[:count][::-1].tobytes()).ljust(X.nbytes, b"\0")
