"""Drives the machine with call records alone, so that its tests need no front end."""

import numba
import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.call import CALL, Span, gm_address
from npuscope.machine.driver import execute
from npuscope.machine.frontend import Status, Target
from npuscope.machine.isa import Arch, Op
from npuscope.machine.step import step
from npuscope.machine.trace import Site

A2 = Target("910b", Arch.A2, 4, 196608, 196608)
A5 = Target("950", Arch.A5, 4, 262144, 253952)
UB = 32768
"""The part of UB that `on_ub` fills and reads back."""

_step = numba.njit(lambda cores: step(cores[0]))


class Script:
    """A front end whose program is a generator of calls. Each `yield` gets the result. Site n is line n."""

    sources = {}  # noqa: RUF012
    auto_sync = True
    sites = tuple(Site("script", line) for line in range(100))

    def __init__(self, program):
        self.program = program

    def start(self, core, block, blocks):
        def calls():
            yield from self.program(block)
            yield call(Op.EXIT)

        def statuses():
            program, result = calls(), None
            while True:
                core["call"] = program.send(result)
                while (status := _step(core)) != Status.OK:
                    yield status
                result = int(core["result"][0])

        return statuses().__next__


def call(op, dtype=DType.BOOL, **fields):
    record = np.zeros((), CALL)
    for name, number in dict(op=op, dtype=dtype, **fields).items():
        record[name] = (int(number) + (1 << 63)) % (1 << 64) - (1 << 63)
    return record


def load(tensor, nbytes, dst=0, offset=0):
    return call(Op.LOAD, DType.UINT8, address=gm_address(tensor, offset), dst=dst, count=nbytes)


def store(tensor, nbytes, src=0, offset=0):
    return call(Op.STORE, DType.UINT8, address=gm_address(tensor, offset), src0=src, count=nbytes)


def run(program, target=A2, blocks=1, options=None, **tensors):
    return execute(Script(program), tensors, blocks, target, **(options or {}))


def on_ub(ub, *calls, target=A2, **tensors):
    """Run calls on a UB with given contents. Returns the UB afterwards, and the execution."""

    def program(block):
        yield load(0, len(ub))
        for record in calls:  # noqa: UP028
            yield record
        yield store(0, len(ub))

    execution = run(program, target, ub=ub, **tensors)
    return execution.arrays["ub"], execution


def bits_of(scalar, dtype):
    return int(np.array(scalar, dtype.numpy).view(f"u{dtype.size}"))


def random_values(rng, dtype, count):
    """Half are random bit patterns or special values, and half ordinary numbers."""
    raw = rng.integers(0, 256, count * dtype.size, np.uint8).view(dtype.numpy)
    if dtype is DType.BOOL:
        return rng.integers(0, 2, count).astype(bool)
    if dtype.is_float:
        special = np.array([0, -0.0, np.inf, -np.inf, np.nan, 1, -1, 0.5, 1.5, 2.5, -2.5]).astype(dtype.numpy)
        ordinary = rng.normal(0, 30, count).astype(dtype.numpy)
    else:
        limits = np.iinfo(dtype.numpy)
        special = np.array([0, 1, 2, limits.min, limits.max], dtype.numpy)
        ordinary = rng.integers(-9, 10, count).astype(dtype.numpy)
    kind = rng.integers(0, 4, count)
    return np.where(kind == 0, raw, np.where(kind == 1, rng.choice(special, count), ordinary))


def assert_same(actual, expected, ulps=0):
    """Bit for bit, but any NaN equals any other."""
    assert actual.dtype == expected.dtype
    whole = f"i{actual.itemsize}"
    with np.errstate(invalid="ignore"):
        both_nan = (actual != actual) & (expected != expected)
    apart = np.abs(actual.view(whole).astype(object) - expected.view(whole).astype(object))
    wrong = np.flatnonzero((apart > ulps) & ~both_nan)
    assert not len(wrong), f"at {wrong[:5]}: {actual.ravel()[wrong[:5]]}, not {expected.ravel()[wrong[:5]]}"


class Coverage:
    """A random choice of the count, mask or bitwise form, and where it puts each operand's lanes."""

    def __init__(self, rng, lanes, span=None, whole_repeats=False):
        self.rng, self.lanes = rng, lanes
        self.span = Span(rng.integers(0, 3)) if span is None else span
        self.repeats = int(rng.integers(1, 4 if self.span else 12))
        self.active = np.ones((self.repeats, lanes), bool)
        self.fields = {"span": self.span}
        if self.span is Span.COUNT:
            self.fields["count"] = self.active.size - (0 if whole_repeats else int(rng.integers(0, lanes)))
            self.active.ravel()[self.fields["count"] :] = False
            return
        mask = np.arange(lanes) <= rng.integers(0, lanes + lanes // 4)
        low, high = mask.sum(), 0
        if self.span is Span.BITS:
            mask = (rng.random(lanes) < rng.random()) | (np.arange(lanes) == rng.integers(0, lanes))
            low, high = np.packbits(np.pad(mask, (0, 128 - lanes)), bitorder="little").view("<u8").tolist()
        self.fields |= {"repeats": self.repeats, "mask_low": low, "mask_high": high}
        self.active &= mask | whole_repeats

    def operand(self, name, base, bits, block=None):
        """The index of each lane's element, in a view of UB with elements of `bits`."""
        per_block = 256 // bits
        blocks = -(-self.lanes // per_block)
        repeat = blocks
        if self.span is Span.COUNT:
            block = 1
        else:
            lowest = int(name == "dst")
            block = int(self.rng.integers(lowest, 4)) if block is None else block
            repeat = int(self.rng.integers(lowest * blocks * block, blocks * block + 9))
        self.fields |= {name: base, f"{name}_block": block, f"{name}_repeat": repeat}
        r, j = np.indices(self.active.shape)
        return base * 8 // bits + (r * repeat + j // per_block * block) * per_block + j % per_block
