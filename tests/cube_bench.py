"""Calls of the Cube core for `machine_bench`, and the fractal formats in plain NumPy."""

from dataclasses import replace

import numpy as np

import machine_bench as bench
from machine_bench import call
from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_ONLY, CubeSizes, Memory
from npuscope.machine.call import gm_address
from npuscope.machine.cube import arguments
from npuscope.machine.isa import Op
from npuscope.machine.replay import Replay
from npuscope.machine.spaces import IN_GM, address_in

A2 = replace(bench.A2, cube=CubeSizes(512 << 10, 64 << 10, 64 << 10, 128 << 10, 1024, 2048))
A5 = replace(bench.A5, cube=CubeSizes(512 << 10, 64 << 10, 64 << 10, 256 << 10, 4096, 4096))
L1, L0A, L0B, L0C, BIAS, FIXPIPE = (
    address_in(Memory[name]) for name in ("L1", "L0A", "L0B", "L0C", "BIAS", "FIXPIPE")
)


def cube(op, dtype, dst, src0=0, fields=None, **parameters):
    """A side that is a tuple is in GM: a tensor's number, and an offset."""
    fields = dict(fields or {})
    for name, side in (("dst", dst), ("src0", src0)):
        fields |= {name: IN_GM, "address": gm_address(*side)} if isinstance(side, tuple) else {name: side}
    return call(op, dtype, **fields, **arguments(op, **parameters))


def register(which, value):
    return call(Op.SET_CUBE_REGISTER, mode=which, value=value)


def to_l0(place, tensor, nbytes):
    """A tensor's bytes as they are, by way of the top of L1."""
    staged = L1 + (256 << 10)
    yield bench.load(tensor, nbytes, staged)
    yield cube(Op.LOAD_2D, DType.UINT8, place, staged, repeats=-(-nbytes // 512), src_stride=1)


def run(calls, target=A2, **tensors):
    calls = list(calls)
    return bench.run(lambda core: (each for each in calls), target, options={"mix": CUBE_ONLY}, **tensors)


def held(execution, memory, dtype, count, core=0):
    """What a memory starts with when the kernel has ended."""
    assert execution.trace.findings == ()
    replay = Replay(execution.trace)
    replay.run_to(len(execution.trace))
    return replay.local(core)[execution.trace.space.starts[memory] :][: count * dtype.itemsize].view(dtype)


def tiled(matrix, height, width, order):
    """Zero-padded fractals, each by rows. `order` is Z for fractals by rows, and N by columns."""
    padded = np.zeros(
        (-(-len(matrix) // height) * height, -(-matrix.shape[1] // width) * width), matrix.dtype
    )
    padded[: len(matrix), : matrix.shape[1]] = matrix
    parts = padded.reshape(len(padded) // height, height, -1, width)
    return parts.transpose((0, 2, 1, 3) if order == "Z" else (2, 0, 1, 3)).ravel()


def nz(matrix):
    return tiled(matrix, 16, 32 // matrix.itemsize, "N")


def zz(matrix):
    return tiled(matrix, 16, 32 // matrix.itemsize, "Z")


def zn(matrix):
    return nz(matrix.T)


def nibbles(numbers):
    codes = numbers.astype(np.uint8) & 15
    return codes[0::2] | codes[1::2] << 4


def small_numbers(rng, shape, dtype):
    """Whole numbers, so that sums are exact in any order."""
    return rng.integers(-7, 8, shape).astype(dtype.numpy)
