"""A product in tiles, call by call, with every choice of buffering open. Each call has a line of its own."""

from functools import cache
from types import SimpleNamespace

import numpy as np

from cube_bench import L0A, L0B, L0C, L1, cube
from machine_bench import Script, call, load, store
from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_ONLY, Mix, Pipe, event
from npuscope.machine.cube import CrossMode
from npuscope.machine.driver import execute
from npuscope.machine.isa import Op
from npuscope.machine.trace import Site
from npuscope.run import Run
from npuscope.timing.profile_file import chip as find_chip

F16, F32 = DType.FLOAT16, DType.FLOAT32
MIXED = Mix(1, 2)
LINES = ["a1", "b1", "a2", "b2", "c", "ub", "load_a", "load_b", "to_l0a", "to_l0b", "mmad", "fixpipe", "flag"]
LINES += ["cube_sets", "cube_waits", "vector_waits", "vector_load", "exp", "vector_store", "vector_sets"]


def line(name):
    return LINES.index(name) + 1


class Product(Script):
    sources = {"product": "\n".join(f"{name}()" for name in LINES)}  # noqa: RUF012
    sites = tuple(Site("product", line(name), name) for name in LINES)


def _at(name, record):
    record["site"] = LINES.index(name)
    return record


def _flag(op, source, target, number=0):
    return _at("flag", call(op, mode=event(source, target), count=number))


def _handed(source, target):
    return [_flag(op, source, target) for op in (Op.SET_FLAG, Op.WAIT_FLAG)]


def _whole(size):
    return -(-size // 16) * 16


def _cube_core(block, t):
    a, b, c = 2 * _whole(t.m) * t.k, 2 * t.k * _whole(t.n), 4 * _whole(t.m) * _whole(t.n)
    places = {"a1": (L1, a, t.l1), "b1": (L1 + t.l1 * a, b, t.l1), "a2": (L0A, a, t.l0), "b2": (L0B, b, t.l0)}
    for name, (start, nbytes, slots) in (places | {"c": (L0C, c, t.l0c)}).items():
        for slot in range(slots):
            yield _at(name, call(Op.DECLARE_TENSOR, dst=start + slot * nbytes, length=nbytes))
    returns = [(Pipe.MTE1, Pipe.MTE2, t.l1), (Pipe.CUBE, Pipe.MTE1, t.l0)]
    returns.append((Pipe.FIX, Pipe.CUBE, t.l0c * (not t.unit_flag)))
    free = [(source, target, slot) for source, target, slots in returns for slot in range(slots)]
    yield from (_flag(Op.SET_FLAG, *each) for each in free)
    for tile in range(t.tiles):
        if t.mix.vectors and tile >= t.ahead:
            yield _at("cube_waits", call(Op.CROSS_WAIT, mode=CrossMode.BLOCK, count=1))
        sums = L0C + tile % t.l0c * c
        if not t.unit_flag:
            yield _flag(Op.WAIT_FLAG, Pipe.FIX, Pipe.CUBE, tile % t.l0c)
        for step in range(t.steps):
            one, zero = ((tile * t.steps + step) % slots for slots in (t.l1, t.l0))
            a1, b1 = L1 + one * a, L1 + t.l1 * a + one * b
            yield _flag(Op.WAIT_FLAG, Pipe.MTE1, Pipe.MTE2, one)
            yield _at("load_a", load(0, a, a1, (block * t.steps + step) * a))
            yield _at("load_b", load(1, b, b1, (tile * t.steps + step) * b))
            yield from _handed(Pipe.MTE2, Pipe.MTE1)
            yield _flag(Op.WAIT_FLAG, Pipe.CUBE, Pipe.MTE1, zero)
            yield _at("to_l0a", cube(Op.LOAD_2D, F16, L0A + zero * a, a1, repeats=a // 512, src_stride=1))
            yield _at("to_l0b", cube(Op.LOAD_2D, F16, L0B + zero * b, b1, repeats=b // 512, src_stride=1))
            yield _flag(Op.SET_FLAG, Pipe.MTE1, Pipe.MTE2, one)
            yield from _handed(Pipe.MTE1, Pipe.CUBE)
            shape = {"m": t.m, "k": t.k, "n": t.n, "unit_flag": t.unit_flag * (2 + (step == t.steps - 1))}
            fields = {"src_dtype": F16, "src1": L0B + zero * b}
            product = cube(
                Op.MMAD, F32, sums, L0A + zero * a, fields, from_zero=not step, b_dtype=F16, **shape
            )
            yield _at("mmad", product)
            yield _flag(Op.SET_FLAG, Pipe.CUBE, Pipe.MTE1, zero)
        yield from [] if t.unit_flag else _handed(Pipe.CUBE, Pipe.FIX)
        shape = {
            "m": t.m,
            "n": t.n,
            "src_stride": _whole(t.m),
            "dst_stride": t.n,
            "unit_flag": 3 * t.unit_flag,
        }
        result = 2, (block * t.tiles + tile) * c
        yield _at("fixpipe", cube(Op.FIXPIPE, F32, result, sums, {"src_dtype": F32}, layout=1, **shape))
        if not t.unit_flag:
            yield _flag(Op.SET_FLAG, Pipe.FIX, Pipe.CUBE, tile % t.l0c)
        if t.mix.vectors:
            yield _at("cube_sets", call(Op.CROSS_SET, mode=CrossMode.BLOCK, count=0, repeats=Pipe.FIX))
    yield from (_flag(Op.WAIT_FLAG, *each) for each in free)


def _vector_core(block, half, t):
    share = 4 * t.m * t.n // t.mix.vectors
    yield _at("ub", call(Op.DECLARE_TENSOR, dst=0, length=share))
    for tile in range(t.tiles):
        start = ((block * t.tiles + tile) * t.mix.vectors + half) * share
        yield _at("vector_waits", call(Op.CROSS_WAIT, mode=CrossMode.BLOCK, count=0))
        yield _at("vector_load", load(2, share, 0, start))
        yield from _handed(Pipe.MTE2, Pipe.VECTOR)
        for _ in range(t.passes):
            yield _at("exp", call(Op.EXP, F32, count=share // 4))
            yield _at("flag", call(Op.PIPE_BARRIER, mode=Pipe.VECTOR))
        yield from _handed(Pipe.VECTOR, Pipe.MTE3)
        yield _at("vector_store", store(3, share, 0, start))
        yield from _handed(Pipe.MTE3, Pipe.MTE2)
        if tile < t.tiles - t.ahead:
            yield _at("vector_sets", call(Op.CROSS_SET, mode=CrossMode.BLOCK, count=1, repeats=Pipe.MTE3))


_USUAL = {"m": 128, "k": 64, "n": 128, "tiles": 4, "steps": 4, "l1": 2, "l0": 2, "l0c": 2, "unit_flag": False}
_USUAL |= {"ahead": 1, "passes": 4}


@cache
def product_run(mix=CUBE_ONLY, blocks=2, chip="910b1", **choices):
    """Each block makes `tiles` results of `steps` Mmads. Vector cores take Exp of each, `ahead` behind."""
    t, chip = SimpleNamespace(mix=mix, **_USUAL | choices), find_chip(chip)

    def program(core):
        block, within = divmod(core, mix.size)
        calls = _vector_core(block, within - 1, t) if within else _cube_core(block, t)
        return (each for each in calls)

    m, n = _whole(t.m), _whole(t.n)
    tensors = {
        "a": np.zeros(blocks * t.steps * m * t.k, "f2"),
        "b": np.zeros(t.tiles * t.steps * t.k * n, "f2"),
    }
    tensors |= {name: np.zeros(blocks * t.tiles * m * n, "f4") for name in "cy"}
    execution = execute(Product(program), tensors, blocks, chip.target, mix=mix)
    assert execution.trace.findings == ()
    return Run("product", chip, execution.trace, startup="loop")
