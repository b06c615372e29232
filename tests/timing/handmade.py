"""Traces written by hand, and a chip with round numbers on which a cycle is a nanosecond."""

import dataclasses

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory, Pipe
from npuscope.machine.call import Option, Span, gm_address
from npuscope.machine.isa import Op
from npuscope.machine.trace import ABSENT, BUFFER, FORM, STEP, Site, Tensor, Trace
from npuscope.machine.views import ADDRESS, OPERANDS, UNUSED, VIEW, Trait, View
from npuscope.timing.chip import FIGURES, OpCost
from npuscope.timing.profile_file import chip
from npuscope.timing.schedule import schedule

S, V, MTE2, MTE3, ALL = Pipe.SCALAR, Pipe.VECTOR, Pipe.MTE2, Pipe.MTE3, Pipe.ALL
FAST = 1e9
TENSOR_BYTES = 1 << 22

_FIGURES = {key: figure.low for key, figure in FIGURES.items()} | {
    "cores": 8,
    "mhz": 1000,
    "ub_bytes": 196608,
    "queue_depth": 32,
    "hbm_efficiency": 1,
    "l2_share": 1,
    "pure_write_cost": 1,
    "l2_bytes": 1 << 24,
    "alignment_bytes": 512,
    "bank_groups": 16,
    "function_window": 1000,
    **dict.fromkeys(["hbm_gb_s", "l2_gb_s", "l2_write_gb_s", "cube_l2_gb_s"], FAST),
    **dict.fromkeys(["read_gb_s", "hit_bytes_per_cycle", "write_gb_s", "write_bytes_per_cycle"], 1),
}
_OPS = (
    ("default", OpCost(10, 1, 1, 1)),
    ("exp", OpCost(10, 8, 4, 4)),
    ("load_aligned", OpCost(5, 0.5, 0.5, 0.5)),
    ("store_aligned", OpCost(5, 1, 1, 1)),
)


def plain_chip(base="910b1", **figures):
    """Everything is free but a vector call (10 + repeats), a flag or barrier off the scalar pipe (1),
    and a copy (a byte a nanosecond)."""
    return dataclasses.replace(chip(base), ops=_OPS).replace(**_FIGURES | figures)


def row(op, pipe, **fields):
    operands = dict.fromkeys(["dst", "src0", "src1", "src2"], ABSENT)
    return operands | {"op": op, "pipe": pipe, "dtype": DType.FLOAT32} | fields


def vector(repeats, op=Op.ABS, dst=0x20000, src0=0, src1=ABSENT, **fields):
    operands = {"dst": dst, "src0": src0, "src1": src1}
    shape = {"span": Span.LANES, "repeats": repeats, "lanes": 64, "active_lanes": 64 * repeats}
    for name in (name for name, address in operands.items() if address != ABSENT):
        shape |= {f"{name}_bytes": 256 * repeats, f"{name}_block": 1, f"{name}_repeat": 8}
    return row(op, V, **operands | shape | fields)


def _copy(op, pipe, size, at, tensor, bursts, pitch, **fields):
    extent = (bursts - 1) * (pitch or size) + size
    shape = {"bursts": bursts, "burst_bytes": size, "gm_pitch": pitch or size, "gm_high": extent}
    return row(op, pipe, address=gm_address(tensor, at), gm_bytes=bursts * size, **shape, **fields)


def load(size, at=0, tensor=0, bursts=1, pitch=0, bypass=False, dst=0, **fields):
    fields |= {"options": Option.BYPASS_L2 * bypass, "dst": dst, "dst_bytes": bursts * size}
    return _copy(Op.LOAD, MTE2, size, at, tensor, bursts, pitch, **fields)


def store(size, at=0, tensor=1, bursts=1, pitch=0, src0=0, **fields):
    fields |= {"writes_gm": 1, "src0": src0, "src0_bytes": bursts * size}
    return _copy(Op.STORE, MTE3, size, at, tensor, bursts, pitch, **fields)


def set_flag(source, target, flag=0, **fields):
    return row(Op.SET_FLAG, source, source=source, target=target, flag=flag, **fields)


def wait_flag(source, target, flag=0, **fields):
    return row(Op.WAIT_FLAG, target, source=source, target=target, flag=flag, **fields)


def barrier(pipe, **fields):
    return row(Op.PIPE_BARRIER, S if pipe == ALL else pipe, target=pipe, **fields)


def sync_all(**fields):
    return row(Op.SYNC_ALL, S, **fields)


def _views(form, in_body):
    """What the decoder would say of a form's operands, as far as the scheduler looks."""
    op, dtype, views = Op(form["op"]), DType(form["dtype"]), []
    for name in OPERANDS[:ADDRESS]:
        traits = (Trait.WRITES if name == "dst" else Trait.READS) | Trait.BANKED * (form["repeats"] > 0)
        view = View(
            Memory.REGISTERS if in_body else Memory.UB, traits=traits, start=form[name], bits=dtype.bits
        )
        if name != "src2":
            view = view._replace(block=form[f"{name}_block"], pitch=32 * form[f"{name}_repeat"])
        views.append(view._replace(nbytes=form[f"{name}_bytes"]) if form[name] != ABSENT else UNUSED)
    placed = UNUSED
    if form["bursts"]:
        shape = {"rounds": form["bursts"], "pitch": form["gm_pitch"], "length": form["burst_bytes"]}
        placed = View(Memory.GM, nbytes=form["gm_high"], **shape)
    elif op in (Op.GET_VALUE, Op.SET_VALUE):
        placed = View(
            Memory.UB, traits=Trait.WRITES if op is Op.SET_VALUE else Trait.READS, nbytes=dtype.size
        )
    elif op is Op.STORE_BLOCKS:
        placed = View(Memory.UB, traits=Trait.WRITES | Trait.BANKED, block=form["dst_block"])
    return [*views, placed]


def trace_of(*programs, arch=0, auto_sync=False, exits=True, handoffs=(), bodies=()):
    """Each program is a core's rows. A body is a list of rows too."""
    programs = [[*program, *[row(Op.EXIT, S)] * exits] for program in programs]
    rows = [entry for program in programs for entry in program]
    forms = {}

    def form_of(entry):
        return forms.setdefault(tuple(int(entry.get(name, 0)) for name in FORM.names), len(forms))

    def column(name, dtype):
        return np.array([entry.get(name, 0) for entry in rows], dtype)

    form = np.array([form_of(entry) for entry in rows], np.int32)
    first_step = len(forms)
    steps = tuple(np.array([(0, 0, form_of(entry), 64) for entry in body], STEP) for body in bodies)
    table = np.array(list(forms), FORM)
    tensor = Tensor("t", DType.UINT8, (TENSOR_BYTES,), TENSOR_BYTES, None, True)
    return Trace(
        arch=arch,
        ub_bytes=196608,
        auto_sync=auto_sync,
        first_row=np.cumsum([0, *map(len, programs)]),
        form=form,
        address=column("address", np.int64),
        value=column("value", np.int64),
        scalar_ops=column("scalar_ops", np.uint32),
        float_ops=column("float_ops", np.uint32),
        forms=table,
        views=np.array(
            [_views(each, number >= first_step) for number, each in enumerate(table)], VIEW
        ).reshape(-1, len(OPERANDS)),
        bodies=steps,
        buffers=np.empty(0, BUFFER),
        turns=np.empty((0, 3), np.int64),
        handoffs=np.array(handoffs, np.int64).reshape(-1, 2),
        tensors=(tensor, tensor),
        sites=(Site("kernel.py", 1), Site("kernel.py", 2)),
        sources={},
        findings=(),
    )


def timed(*programs, l2="cold", startup="model", auto_sync=False, exits=True, handoffs=(), **figures):
    trace = trace_of(*programs, auto_sync=auto_sync, exits=exits, handoffs=handoffs)
    return schedule(trace, plain_chip(**figures), l2, startup)


def ns(microseconds):
    return np.round(np.asarray(microseconds) * 1e3, 2).tolist()
