"""Schedules of the Cube core and of mixed blocks, worked by hand. A cycle is a nanosecond."""

import numpy as np
import pytest

import cube_bench
from cube_bench import L0A, L0B, L0C, L1, cube, register
from machine_bench import call, load, run
from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_ONLY, Mix, Pipe, event
from npuscope.machine.cube import CubeRegister, Quant
from npuscope.machine.isa import Atomic, Op
from npuscope.timing.profile_file import chip
from npuscope.timing.schedule import schedule
from npuscope.timing.timeline import Cause
from timing.handmade import ns, plain_chip

F16, F32 = DType.FLOAT16, DType.FLOAT32
PEAKS = {"cube_macs": 4096, "cube_float32_macs": 1024, "fixpipe_bytes_per_cycle": 128}
PEAKS |= {"l0a_bytes_per_cycle": 256, "l0b_bytes_per_cycle": 128}


def mmad(m, k, n, dtype=F16, **parameters):
    sums, fields = F32 if dtype.is_float else DType.INT32, {"src_dtype": dtype, "src1": L0B}
    return cube(Op.MMAD, sums, L0C, L0A, fields, m=m, k=k, n=n, b_dtype=dtype, **parameters)


def fixpipe(m, n, **parameters):
    shape = {"m": m, "n": n, "src_stride": m, "dst_stride": n, "layout": 1}
    return cube(Op.FIXPIPE, F16, (0,), L0C, {"src_dtype": F32}, quant=Quant.F322F16, **shape, **parameters)


def traced(*programs, mix=CUBE_ONLY, blocks=1):
    def program(core):
        return (each for each in programs[core % len(programs)])

    return run(program, cube_bench.A2, blocks, {"mix": mix}, x=np.zeros(1 << 20, np.uint8)).trace


def timed(*programs, mix=CUBE_ONLY, blocks=1, **figures):
    return schedule(traced(*programs, mix=mix, blocks=blocks), plain_chip(**PEAKS | figures))


@pytest.mark.parametrize(
    ("calls", "cycles"),
    [
        ([mmad(128, 64, 256)], 512),
        ([mmad(17, 17, 17)], 8),
        ([mmad(128, 128, 256, DType.INT8)], 512),
        ([mmad(128, 32, 256, F32)], 1024),
        ([register(CubeRegister.HF32, 1), mmad(128, 32, 256, F32)], 512),
    ],
)
def test_an_mmad_takes_its_whole_fractals_at_the_rate_of_their_type(calls, cycles):
    assert ns(timed(calls).busy[0, Pipe.CUBE]) == cycles


def test_eight_mmads_take_what_huawei_measured():
    """The reference gives 4,209 and 4,225 cycles for 128 × 512 × 256, and 2,172 for half of it."""
    for n, measured in ((256, 4217), (128, 2172)):
        timeline = schedule(traced([mmad(128, 64, n)] * 8), chip("910b1"))
        assert (timeline.end[7] - timeline.start[0]) * 1850 == pytest.approx(measured, abs=8)


def test_an_mmad_starts_during_the_latency_of_the_last():
    timeline = timed([mmad(128, 64, 256)] * 2, mmad_cycles=8, mmad_latency_cycles=60)
    assert (ns(timeline.start[:2]), ns(timeline.end[:2])) == ([0, 520], [580, 1100])


def test_l0a_and_l0b_share_a_pipe_at_their_own_rates():
    loads = [cube(Op.LOAD_2D, F16, to, L1, repeats=32, src_stride=1) for to in (L0A, L0B)]
    assert ns(timed(loads, l1_copy_cycles=3).end[:2]) == [67, 198]


@pytest.mark.parametrize(("width", "stride", "cycles"), [(64, 1, 2), (64, 2, 4), (4, 1, 6), (64, 3, 16)])
def test_a_window_that_skips_is_slower(width, stride, cycles):
    window = dict.fromkeys(("filter_w", "filter_h", "stride_h", "dilation_w", "dilation_h"), 1)
    shape = {"m_extension": 16, "k_extension": 16, "channels": 16, "stride_w": stride}
    calls = [
        register(CubeRegister.FMATRIX, width | 8 << 16),
        cube(Op.LOAD_3D, F16, L0A, L1, **shape, **window),
    ]
    assert ns(timed(calls).busy[0, Pipe.MTE1]) == cycles


def test_a_cube_core_reads_at_its_own_rate():
    timeline = timed([load(0, 1024, L1), load(0, 1024, L1)], cube_read_gb_s=2, cube_hit_bytes_per_cycle=8)
    assert ns(timeline.end[:2]) == [512, 640]


def test_each_row_of_a_copy_takes_longer_even_without_a_gap():
    shape = {"matrices": 1, "rows": 32, "columns": 16, "src_stride": 16, "dst_n_stride": 1}
    timeline = timed([cube(Op.ND_TO_NZ, F16, L1, (0,), **shape)], cube_read_gb_s=2, cube_burst_cycles=3)
    assert ns(timeline.end[0]) == 512 + 32 * 3


def test_a_flag_does_not_hold_up_the_next_mmad():
    flag = call(Op.SET_FLAG, mode=event(Pipe.CUBE, Pipe.MTE1))
    assert ns(timed([mmad(128, 64, 256), flag, mmad(128, 64, 256)], mmad_latency_cycles=60).start[:3]) == [
        0,
        572,
        512,
    ]


def test_with_unit_flags_a_result_leaves_while_it_is_made():
    steps = [mmad(128, 64, 256, unit_flag=2), mmad(128, 64, 256, unit_flag=3), fixpipe(128, 256, unit_flag=3)]
    timeline = timed(steps * 2)
    assert ns(timeline.start[:6]) == [0, 512, 512, 1024, 1536, 1536]
    assert (timeline.cause[2], timeline.blame[2]) == (Cause.UNIT_FLAG, 1)
    slow = timed(steps * 2, fixpipe_bytes_per_cycle=32)
    assert ns(slow.start[3]) == 512 + 2048 - 512


def test_a_cross_core_flag_leaves_when_its_pipe_is_done_and_takes_time():
    cube_core = [fixpipe(128, 128), call(Op.CROSS_SET, mode=2, count=1, repeats=Pipe.FIX)]
    vector_core = [call(Op.CROSS_WAIT, count=1)]
    timeline = timed(cube_core, vector_core, vector_core, mix=Mix(1, 2), cross_flag_ns=100)
    assert ns(timeline.core_end) == [257, 357, 357]
    assert (timeline.cause[3], timeline.blame[3]) == (Cause.CROSS_FLAG, 1)


def test_a_block_waits_until_all_cores_of_a_group_are_free():
    timeline = timed([mmad(128, 64, 256)], [], [], mix=Mix(1, 2), blocks=3, cores=4, block_launch_ns=10)
    assert ns(timeline.core_start) == [0] * 3 + [10] * 3 + [512] * 3
    assert timeline.placed.tolist() == [0, 1, 2, 3, 4, 5, 0, 1, 2]


def test_atomic_fixpipes_to_one_place_take_turns():
    calls = [call(Op.SET_ATOMIC, F16, mode=Atomic.ADD), fixpipe(128, 128), call(Op.SET_ATOMIC, mode=0)]
    assert ns(timed(calls, blocks=2, atomic_ns=44).core_end) == [300, 600]
