"""Small kernels of the Cube on real numbers, call by call, with faults to switch on. Each call has a line."""

from dataclasses import replace
from functools import cache
from types import SimpleNamespace

import numpy as np

from cube_bench import BIAS, L0A, L0B, L0C, L1, cube
from machine_bench import Script, call, load, store
from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_ONLY, Mix, Pipe, event
from npuscope.machine.cube import Arrangement, CrossMode, Quant
from npuscope.machine.driver import execute
from npuscope.machine.isa import Op
from npuscope.machine.trace import Site
from npuscope.run import Run
from npuscope.timing.profile_file import chip as find_chip

F16, F32 = DType.FLOAT16, DType.FLOAT32
S, V, MTE1, MTE2, MTE3, M, FIX = (Pipe[x] for x in "SCALAR VECTOR MTE1 MTE2 MTE3 CUBE FIX".split())  # noqa: SIM905


def scripted(program, tensors, chip="910b1", mix=CUBE_ONLY, blocks=1, junk=(), outputs=("y",)):
    """`program(core)` gives (name, call) pairs. The source has a line for each name."""
    calls = [list(program(core)) for core in range(blocks * mix.size)]
    names = list(dict.fromkeys(name for each in calls for name, _ in each))

    def numbered(core):
        for name, record in calls[core]:
            record["site"] = names.index(name)
            yield record

    script, chip = Script(numbered), find_chip(chip)
    script.sources = {"script": "\n".join(names)}
    script.sites = tuple(Site("script", number + 1, name) for number, name in enumerate(names))
    execution = execute(script, tensors, blocks, chip.target, mix=mix)
    described = tuple(replace(each, junk=each.name in junk) for each in execution.trace.tensors)
    trace, results = replace(execution.trace, tensors=described), {x: execution.arrays[x] for x in outputs}
    return Run("script", chip, trace, inputs=tensors, outputs=results, fault=execution.fault)


def told(run):
    """Each finding as (kind, severity, the names of its lines)."""
    names = run.trace.sources["script"].split("\n")
    return [
        (each["kind"], each["severity"], *(names[x - 1] for x in (each["line"], each["other_line"]) if x))
        for each in run.findings.to_dict("records")
    ]


def handed(source, target):
    name = f"{source.word}_{target.word}"
    return [(name, call(op, mode=event(source, target))) for op in (Op.SET_FLAG, Op.WAIT_FLAG)]


def tensor(name, start, nbytes):
    return name, call(Op.DECLARE_TENSOR, dst=start, length=nbytes)


def signal(flag, pipe, mode=CrossMode.BLOCK):
    return f"set {flag}", call(Op.CROSS_SET, mode=mode, count=flag, repeats=pipe)


def wait(flag, pipe=S, mode=CrossMode.BLOCK):
    return f"wait {flag}", call(Op.CROSS_WAIT, mode=mode, count=flag, repeats=pipe)


def _whole(size):
    return -(-size // 16) * 16


def _to_nz(name, place, number, rows, columns, height, stride, start=0):
    shape = {"rows": rows, "columns": columns, "src_stride": stride, "dst_c0_stride": height}
    return name, cube(Op.ND_TO_NZ, F16, place, (number, 2 * start), matrices=1, dst_n_stride=1, **shape)


def _to_l0(t, a1, b1, down, deep, across):
    """A goes to ZZ, or on the 950 to NZ; and B, which L1 has as K × N in NZ, to ZN."""
    if t.chip == "950pr":
        steps = {"m_step": down, "k_step": deep, "src_stride": down, "dst_stride": down}
        yield "to_l0a", cube(Op.LOAD_2D_V2, F16, L0A, a1, **steps)
        steps = {"m_step": deep, "k_step": across, "src_stride": deep, "dst_stride": across}
        yield "to_l0b", cube(Op.LOAD_2D_V2, F16, L0B, b1, transpose=1, **steps)
        return
    for row in range(down):
        yield (
            "to_l0a",
            cube(Op.LOAD_2D, F16, L0A + 512 * deep * row, a1, start=row, repeats=deep, src_stride=down),
        )
    for row in range(deep):
        steps = {"start": row, "repeats": across, "src_stride": deep, "transpose": 1}
        yield "to_l0b", cube(Op.LOAD_2D, F16, L0B + 512 * across * row, b1, **steps)


def _sums(t):
    """In two halves of K, with a bias. No size is a whole number of fractals."""
    m, k, n = map(_whole, (t.m, t.k, t.n))
    a1, b1, bias1 = L1, L1 + 2 * m * k, L1 + 2 * m * k + 2 * k * n
    sizes = {"a1": (a1, 2 * m * k), "b1": (b1, 2 * k * n), "bias1": (bias1, 4 * n), "a2": (L0A, 2 * m * k)}
    sizes |= {"b2": (L0B, 2 * k * n), "bias2": (BIAS, 4 * n), "c": (L0C, 4 * m * n)}
    for name, (start, nbytes) in sizes.items():
        yield tensor(name, start, nbytes - t.by * (name == t.shrunk))
    yield "load_bias", load(2, 4 * n, bias1)
    for half in range(2):
        yield _to_nz("load_a", a1, 0, t.m - t.rows_left_out, t.k, m, 2 * t.k, half * t.k)
        yield _to_nz("load_b", b1, 1, t.k, t.n, k, t.n, half * t.k * t.n)
        yield from handed(MTE2, MTE1)
        if not half:
            yield "to_bias", call(Op.MOVE, F32, dst=BIAS, src0=bias1, count=n)
        yield from _to_l0(t, a1, b1, m // 16, k // 16, n // 16)
        yield from handed(MTE1, M)
        fields = {"src_dtype": F16, "src1": L0B, "src2": BIAS}
        shape = {"m": t.m, "k": t.k + t.deeper, "n": t.n, "from_bias": not half and t.starts}
        yield "mmad", cube(Op.MMAD, F32, L0C, L0A, fields, b_dtype=F16, **shape)
        yield from handed(M, MTE1) + handed(MTE1, MTE2) if not half else handed(M, FIX)


def _straight_out(t):
    yield from _sums(t)
    shape = {"m": t.m + t.taller, "n": t.n, "src_stride": _whole(t.m), "dst_stride": t.n, "layout": t.layout}
    shape |= {"dst_stride": t.m + t.taller} if t.layout == Arrangement.NZ else {}
    yield "fixpipe", cube(Op.FIXPIPE, F16, (3, 0), L0C, {"src_dtype": F32}, quant=Quant.F322F16, **shape)


def _through_ub(t, core):
    """On the 950: each vector core doubles half of the rows, twice over."""
    share, mode = 4 * t.m * t.n // 2, CrossMode.ONE_TO_ONE
    if core:
        yield tensor("ub", 0, share - t.by * (t.shrunk == "ub"))
        yield tensor("doubled", share, share)
    else:
        yield from _sums(t)
    for turn in range(2):
        if core:
            yield wait(0, t.waits_on, mode)
            yield "add", call(Op.ADD, F32, dst=share, src0=0, src1=0, count=share // 4)
            yield from [] if turn else [signal(1, V, mode)]
            yield from handed(V, MTE3)
            yield "store", store(3, share, share, (2 * turn + core - 1) * share)
            yield from handed(MTE3, V)
            continue
        yield from [wait(1, FIX, mode), wait(17, FIX, mode)] if turn else []
        shape = {"m": t.m, "n": t.n, "src_stride": _whole(t.m), "dst_stride": t.n, "layout": 1, "dual": 1}
        yield "fixpipe", cube(Op.FIXPIPE, F32, 0, L0C, {"src_dtype": F32}, **shape)
        yield from (signal(flag, t.sets_on, mode) for flag in (0, 16))


_SOUND = {"m": 20, "k": 24, "n": 40, "layout": Arrangement.ROW_MAJOR, "sets_on": FIX, "waits_on": V}
_SOUND |= {"shrunk": "", "by": 32, "rows_left_out": 0, "deeper": 0, "taller": 0, "starts": True}


@cache
def ragged_product(chip="910b1", through_ub=False, **changes):
    """y = a × b + bias, in whole numbers."""
    t, rng = SimpleNamespace(chip=chip, **_SOUND | changes), np.random.default_rng(0)
    tensors = {
        "a": rng.integers(-4, 5, (t.m, 2 * t.k)).astype("f2"),
        "b": rng.integers(-4, 5, (2 * t.k, t.n)).astype("f2"),
        "bias": rng.integers(-99, 99, _whole(t.n)).astype("f4"),
    }
    if through_ub:
        tensors["y"] = np.zeros((2, t.m, t.n), "f4")
        return scripted(lambda core: _through_ub(t, core), tensors, chip, Mix(1, 2))
    tensors["y"] = np.zeros((t.m + t.taller, _whole(t.n) if t.layout == Arrangement.NZ else t.n), "f2")
    return scripted(lambda _: _straight_out(t), tensors, chip)
