"""The Cube's copies, against reshapes in NumPy."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

from cube_bench import A2, A5, BIAS, L0A, L0B, L1, cube, held, nibbles, nz, register, run, tiled, zn, zz
from machine_bench import call, load, store
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.call import Span
from npuscope.machine.cube import CubeRegister
from npuscope.machine.isa import Op
from npuscope.machine.layouts import Axis, Layout

WIDTHS = [DType.INT8, DType.FLOAT16, DType.FLOAT32]


def numbers(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(1, 120, shape).astype(dtype.numpy)


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("op", [Op.ND_TO_NZ, Op.DN_TO_NZ])
def test_rows_become_fractals_and_are_padded_with_zeros(op, dtype):
    x = numbers((2, 70, 80), dtype)
    wanted = x[:, :32, :45] if op is Op.ND_TO_NZ else x[:, :45, :32].transpose(0, 2, 1)
    expected = np.concatenate([nz(matrix) for matrix in wanted])
    strides = {"src_matrix_stride": 70 * 80, "src_stride": 80, "dst_matrix_stride": len(expected) // 2}
    copy = cube(
        op, dtype, L1, (0,), matrices=2, rows=32, columns=45, dst_c0_stride=32, dst_n_stride=1, **strides
    )
    execution = run([copy], A2 if op is Op.ND_TO_NZ else A5, x=x)
    np.testing.assert_array_equal(held(execution, Memory.L1, x.dtype, len(expected)), expected)
    assert execution.trace.forms["gm_bytes"][execution.trace.form].sum() == wanted.nbytes


@pytest.mark.parametrize("transposes", [False, True])
def test_load_2d_picks_fractals_and_leaves_gaps(transposes):
    x = numbers((9, 16, 16), DType.FLOAT16)
    copy = cube(
        Op.LOAD_2D, DType.FLOAT16, L0B, L1, start=1, repeats=3, src_stride=3, dst_gap=1, transpose=transposes
    )
    found = held(run([load(0, x.nbytes, L1), copy], x=x), Memory.L0B, x.dtype, 5 * 256).reshape(5, 16, 16)
    np.testing.assert_array_equal(found[::2], x[1::3].transpose(0, 2, 1) if transposes else x[1::3])


def test_load_2d_goes_backwards_through_gm():
    x = numbers((6, 256), DType.FLOAT16)
    copy = cube(Op.LOAD_2D, DType.FLOAT16, L1, (0,), start=5, repeats=3, src_stride=2, descends=1)
    np.testing.assert_array_equal(held(run([copy], x=x), Memory.L1, x.dtype, 768), x[5::-2].ravel())


@pytest.mark.parametrize("dtype", WIDTHS)
@pytest.mark.parametrize("transposes", [False, True])
def test_the_950_loads_a_tile_of_a_matrix(dtype, transposes):
    x, width = numbers((96, 128), dtype), 32 // dtype.size
    tile = x[32:96, 32:64].T if transposes else x[32:96, 32:64]
    place = {"m_start": 2, "k_start": 32 // width, "m_step": 4, "k_step": 32 // width, "src_stride": 6}
    copy = cube(Op.LOAD_2D_V2, dtype, L0A, L1, dst_stride=len(tile) // 16, transpose=transposes, **place)
    execution = run([load(0, x.nbytes, L1), copy], A5, x=nz(x))
    np.testing.assert_array_equal(held(execution, Memory.L0A, x.dtype, tile.size), nz(tile))


@pytest.mark.parametrize("dtype", [*WIDTHS, DType.INT4])
def test_squares_are_transposed_whole(dtype):
    width = 256 // dtype.bits
    side, pack = max(width, 16), nibbles if dtype is DType.INT4 else np.asarray
    squares = numbers((5, side, side), DType.INT8 if dtype is DType.INT4 else dtype)
    x = pack(np.concatenate([tiled(square, 16, width, "Z") for square in squares]))
    expected = pack(np.concatenate([tiled(square.T, 16, width, "Z") for square in squares[1::2]]))
    gap = side * side * dtype.bits // 4096 - 1
    copy = cube(Op.LOAD_TRANSPOSED, dtype, L0B, L1, start=1, repeats=2, src_stride=2, dst_gap=gap)
    found = held(run([load(0, x.nbytes, L1), copy], x=x), Memory.L0B, x.dtype, len(expected))
    np.testing.assert_array_equal(found, expected)


def expanded(image, taps, stride, dilation, pads, fill):
    """A row for each place of the window. `image` is [plane, y, x, channel]."""
    padded = np.pad(image, ((0, 0), pads[2:], pads[:2], (0, 0)), constant_values=fill)
    reach = (taps - 1) * dilation + 1
    windows = sliding_window_view(padded, (reach, reach), (1, 2))[
        :, ::stride, ::stride, :, ::dilation, ::dilation
    ]
    return windows.transpose(1, 2, 0, 4, 5, 3).reshape(windows.shape[1] * windows.shape[2], -1)


@pytest.mark.parametrize("dtype", [DType.FLOAT16, DType.FLOAT32])
@pytest.mark.parametrize(
    "window", [(1, 1, 1, (0, 0, 0, 0)), (3, 1, 1, (1, 1, 1, 1)), (2, 2, 2, (3, 0, 1, 2))]
)
@pytest.mark.parametrize("way", ["a", "a transposed", "b"])
@pytest.mark.parametrize("target", [A2, A5], ids=["910B", "950"])
def test_load_3d_expands_a_feature_map(target, way, window, dtype):
    (_taps, _stride, _dilation, pads), width = window, 32 // dtype.size
    image, fill = numbers((64 // width, 14, 13, width), dtype), np.array(-3, dtype.numpy)
    part = expanded(image, *window, fill)[7:39, 16:64]
    rows = part if way == "a" else part.T
    expected = zn(part) if way == "b" else (zz if target is A2 else nz)(rows)
    shape = {"m_start": 7, "m_extension": 32, "k_start": 16, "k_extension": 48, "channels": 64}
    shape |= {
        f"{name}_{axis}": size
        for name, size in zip(("filter", "stride", "dilation"), window, strict=False)
        for axis in "wh"
    }
    calls = [
        load(0, image.nbytes, L1),
        register(CubeRegister.FMATRIX, 13 | 14 << 16 | int.from_bytes(bytes(pads), "little") << 32),
        register(CubeRegister.PADDING, int.from_bytes(fill.tobytes(), "little")),
        register(CubeRegister.L3D_RPT, 1 << 16 | len(rows) // 16 << 32),
        cube(Op.LOAD_3D, dtype, L0B if way == "b" else L0A, L1, transpose=way == "a transposed", **shape),
    ]
    found = held(
        run(calls, target, x=image), Memory.L0B if way == "b" else Memory.L0A, image.dtype, len(expected)
    )
    np.testing.assert_array_equal(found, expected)


def test_a_feature_map_goes_on_at_the_start_of_l1_past_the_boundary():
    x = numbers((64, 16), DType.FLOAT16)
    shape = dict.fromkeys(("filter_w", "filter_h", "stride_w", "stride_h", "dilation_w", "dilation_h"), 1)
    calls = [
        load(0, x.nbytes, L1),
        register(CubeRegister.FMATRIX, 32 | 1 << 16),
        register(CubeRegister.L1_3D_SIZE, x.nbytes),
        cube(
            Op.LOAD_3D, DType.FLOAT16, L0A, L1 + 48 * 32, m_extension=32, k_extension=16, channels=16, **shape
        ),
    ]
    np.testing.assert_array_equal(
        held(run(calls, x=x), Memory.L0A, x.dtype, 512), np.roll(x, 16, 0)[:32].ravel()
    )


def test_fill_counts_blocks_in_l1():
    fill = cube(Op.FILL_MATRIX, DType.UINT16, L1, fields={"value": 7}, repeats=2, blocks=2, dst_gap=1)
    x = np.zeros(96, np.uint16)
    found = run([load(0, 192, L1), fill, store(0, 192, L1)], x=x).arrays["x"]
    assert found.reshape(6, 16).tolist() == [[number] * 16 for number in (7, 7, 0, 7, 7, 0)]


def test_a_float16_bias_is_widened():
    x = numbers(64, DType.FLOAT16)
    move = call(
        Op.MOVE,
        DType.FLOAT32,
        src_dtype=DType.FLOAT16,
        dst=BIAS,
        src0=L1,
        span=Span.BURSTS,
        bursts=1,
        length=2,
    )
    np.testing.assert_array_equal(
        held(run([load(0, 128, L1), move], x=x), Memory.BIAS, np.dtype("f4"), 64), x
    )


@pytest.mark.parametrize(
    ("wrong", "words"),
    [
        (cube(Op.LOAD_2D, DType.FLOAT16, L0A, L1, repeats=129), "writes L0A bytes 0 to 66048"),
        (cube(Op.LOAD_2D, DType.FLOAT16, L0A + 32, L1, repeats=1), "past a 512-byte boundary"),
        (cube(Op.LOAD_2D, DType.FLOAT16, L0A, 0, repeats=1), "no LoadData from UB to L0A"),
        (cube(Op.LOAD_2D, DType.INT8, L0A, L1, repeats=1, transpose=1), "LoadDataWithTranspose"),
        (cube(Op.LOAD_2D, DType.FLOAT16, L1, (0,), start=1, repeats=1), "512 B past the end of x"),
        (call(Op.ABS, DType.FLOAT16, dst=L1, count=16), "a tensor in L1"),
    ],
)
def test_a_wrong_copy_is_named(wrong, words):
    assert words in run([wrong], x=np.zeros(512, np.uint8)).trace.findings[0].message


def test_a_cover_takes_in_every_element_and_ends_with_the_last():
    rng = np.random.default_rng(0)
    for _ in range(300):
        axes = [
            Axis.of(int(2 ** rng.integers(0, 3)), int(rng.integers(-40, 200)), int(rng.integers(0, 9)))
            for _ in "rc"
        ]
        layout, shape = Layout(*axes, 5, int(rng.integers(-300, 300))), (int(rng.integers(1, 4)), 8, 12)
        first, rounds, pitch, length = layout.cover(*shape)
        covered = first + np.arange(rounds)[:, None] * pitch + np.arange(length)
        offsets = layout.offsets(*shape)
        assert np.isin(offsets, covered).all()
        assert (offsets.min(), offsets.max()) == (covered.min(), covered.max())
