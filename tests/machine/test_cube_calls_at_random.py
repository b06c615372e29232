"""Calls of the Cube with random parameters: whatever is accepted keeps to its views, and can be saved."""

import random

import numpy as np
import pytest

from cube_bench import A2, A5, cube, register
from machine_bench import run
from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Mix
from npuscope.machine.call import Span
from npuscope.machine.cube import PARAMETERS, CubeRegister, Quant
from npuscope.machine.encode import calls_of
from npuscope.machine.footprint import operand_ranges
from npuscope.machine.isa import Op
from npuscope.machine.layouts import layout_of
from npuscope.machine.replay import Replay
from npuscope.machine.spaces import address_in
from npuscope.machine.state import Unit
from npuscope.machine.views import ADDRESS, DST, SRC0, views_of
from npuscope.output.saved.calls import forms_of

GM, UB, L1, L0A, L0B, L0C = (Memory[name] for name in ("GM", "UB", "L1", "L0A", "L0B", "L0C"))
TO_L0 = [(L1, L0A), (L1, L0B)]
ROUTES = {
    **dict.fromkeys(PARAMETERS, TO_L0),
    **dict.fromkeys((Op.ND_TO_NZ, Op.DN_TO_NZ), ((GM, L1),)),
    **dict.fromkeys((Op.LOAD_2D, Op.LOAD_2D_V2), (*TO_L0, (GM, L1), (GM, L0A))),
    Op.FILL_MATRIX: [(L1, L1), *TO_L0],
    Op.MMAD: [(L0A, L0C)],
    Op.FIXPIPE: [(L0C, GM), (L0C, L1), (L0C, UB)],
}
SWITCHES = ("transpose", "descends", "in_fractals", "relu", "channel_split", "sub_block", "k_aligned")
SWITCHES += ("from_bias", "from_zero", "no_gemv")


def random_calls(rng, op, target):
    pick = rng.choice
    given = {name: pick([0, 1, 1, 2, 3, 4, 16, 32, 48]) for name in PARAMETERS[op]}
    given |= {name: rng.randrange(2) for name in given.keys() & SWITCHES}
    dtype = source_type = pick(sorted(op.dtypes[target.arch]))
    if op is Op.MMAD:
        source_type = pick([DType.INT4, DType.INT8] if dtype is DType.INT32 else [*DType][DType.FLOAT16 :])
        given |= {"b_dtype": source_type, "kind": pick([0, 0, 1, 2]), "k": pick([1, 40, 64]), "unit_flag": 0}
    elif op is Op.FIXPIPE:
        source_type = pick([DType.INT32, DType.FLOAT32])
        given |= {"quant": pick([0, 0, 1, 2, *Quant]), "layout": rng.randrange(3), "dual": pick([0, 0, 1, 2])}
        given |= {"unit_flag": 0}
    elif op is Op.LOAD_3D:
        given |= {name: rng.randint(1, 3) for name in given if name[-2:] in ("_w", "_h")}
        given |= {"k_start": pick([0, 64]), "channels": pick([64, 128])}
    source, to = (
        (0, 4096) if end is GM else address_in(end, 1024 * rng.randrange(9)) for end in pick(ROUTES[op])
    )
    fields = {"src_dtype": source_type, "src1": address_in(L0B if op is Op.MMAD else L1), "span": Span.COUNT}
    return [
        register(
            CubeRegister.FMATRIX, rng.randint(1, 20) | rng.randint(1, 9) << 16 | pick([0, 0x01020001]) << 32
        ),
        register(
            CubeRegister.L3D_RPT,
            rng.randrange(3) | rng.randint(1, 2) << 16 | rng.randrange(2) << 24 | 4 << 32,
        ),
        register(CubeRegister.L1_3D_SIZE, pick([0, 0, 10240])),
        register(CubeRegister.ND_PARA, rng.randint(1, 3) | 2 << 16 | 600 << 32),
        register(CubeRegister.CHANNEL_PARA, 1 << 48),
        cube(op, dtype, to, source, fields | {"src2": address_in(Memory.BIAS)}, **given),
    ]


def check_layouts(trace, index):
    form, views = trace.forms[index], views_of(trace, index)
    sides = {Unit.RESHAPE: ("from", "to"), Unit.CONVERT: ("from", "to"), Unit.IMG2COL: ("to",)}
    for side in sides.get(form["unit"], ()):
        view = views[SRC0 if side == "from" else DST]
        view = view if view.memory else views[ADDRESS]
        offsets = layout_of(form, side).offsets(form["matrices"], form["m"], form["n"])
        assert offsets.min() == 0
        assert (offsets.max() + 1) * view.bits <= 8 * view.nbytes


def check_writes(trace, replay, row):
    form = trace.forms[trace.form[row]]
    holder, view = max(form["peer"] - 1, 0), views_of(trace, trace.form[row])[DST]
    replay.run_to(row)
    before = replay.local(holder).copy()
    replay.run_to(row + 1)
    for start, end in zip(*operand_ranges(trace, trace.form[row], DST, view), strict=True):
        before[start:end] = replay.local(holder)[start:end]
    assert np.array_equal(before, replay.local(holder))


@pytest.mark.parametrize(
    ("op", "target"),
    [(op, target) for op in PARAMETERS for target in (A2, A5) if op.dtypes[target.arch]],
    ids=lambda each: each.name,
)
def test_an_accepted_call_keeps_to_its_views(op, target):
    rng, accepted = random.Random(op), 0
    for _ in range(120 if op in (Op.FIXPIPE, Op.MMAD) else 30):
        calls, x = random_calls(rng, op, target), np.arange(1 << 16).astype(np.uint32)
        execution = run(
            lambda core, own=calls: (each for each in own[: 9 * (not core)]),
            target,
            1,
            {"mix": Mix(1, 2)},
            x=x,
        )
        if execution.fault:
            continue
        trace, replay = execution.trace, Replay(execution.trace)
        assert np.array_equal(forms_of(calls_of(trace.forms), target, (), ())[0], trace.forms)
        for row in range(min(trace.first_row[1] - 1, 2)):
            accepted += trace.forms["unit"][trace.form[row]] != Unit.NONE
            check_layouts(trace, trace.form[row])
            check_writes(trace, replay, row)
    assert (accepted > 0) != (op is Op.LOAD_SPARSE and target is A5)
