"""Instructions under the names, lanes and colours of Huawei's simulator."""

import re
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.machine.architecture import CUBE_MEMORIES, Memory, Mix, Pipe
from npuscope.machine.isa import OPS, Atomic, Family, Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import DST, SRC0, View, bursts_of

_FLAG_COLOURS = {Op.SET_FLAG: "black", Op.WAIT_FLAG: "yellow"}

_MNEMONICS = {
    **dict.fromkeys((Op.LOAD, Op.LOAD_PAD), "MOV_OUT_TO_UB"),
    **dict.fromkeys((Op.STORE, Op.STORE_PAD), "MOV_UB_TO_OUT"),
    **dict.fromkeys((Op.GET_VALUE, Op.GET_GM_VALUE), "LD_XD_XN"),
    **dict.fromkeys((Op.SET_VALUE, Op.SET_GM_VALUE), "ST_XD_XN"),
    Op.MOVE: "MOV_UB_TO_UB",
    Op.PIPE_BARRIER: "BAR",
    Op.RECIPROCAL: "VREC",
    Op.FUSED_MUL_ADD: "VMADD",
    Op.MUL_ADD_DST: "VMLA",
    Op.LEAKY_RELU: "VLRELU",
    Op.SHIFT_LEFT: "VSHL",
    Op.SHIFT_RIGHT: "VSHR",
    Op.DUPLICATE: "VDUP",
    Op.CREATE_VEC_INDEX: "VCI",
    Op.CAST: "VCONV",
    Op.COMPARE: "VCMPV",
    Op.COMPARE_SCALAR: "VCMPVS",
    Op.SELECT: "VSEL",
    Op.GATHER_MASK: "VREDUCE",
    Op.TRANS_DATA_TO_5HD: "VNCHWCONV",
    Op.WHOLE_REDUCE_SUM: "VCADD",
    Op.WHOLE_REDUCE_MAX: "VCMAX",
    Op.WHOLE_REDUCE_MIN: "VCMIN",
    Op.BLOCK_REDUCE_SUM: "VCGADD",
    Op.BLOCK_REDUCE_MAX: "VCGMAX",
    Op.BLOCK_REDUCE_MIN: "VCGMIN",
    Op.PAIR_REDUCE_SUM: "VCPADD",
    Op.ND_TO_NZ: "MOV_OUT_TO_L1_MULTI_ND2NZ",
    Op.LOAD_2D_V2: "LOAD_2Dv2",
    Op.FIXPIPE: "FIX_L0C_TO_DST",
    Op.CROSS_SET: "SET_CROSS_CORE",
    Op.CROSS_WAIT: "WAIT_FLAG_DEVI",
}
_MEMORIES = {Memory.GM: "OUT", Memory.BIAS: "BT", Memory.FIXPIPE: "FB"}
_ONE_INSTRUCTION = (Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.GATHER, Family.SHUFFLE)


def _place(mix: Mix, core: int) -> tuple[int, int]:
    """A physical core's AI Core, and its place there: the Cube core, and then two vector cores."""
    return divmod(core, mix.size) if mix.cubes else (core // 2, 1 + core % 2)


def process(mix: Mix, core: int) -> str:
    number, within = _place(mix, core)
    return f"core{number}.veccore{within - 1}" if within else f"core{number}.cubecore0"


def process_order(mix: Mix, core: int) -> int:
    number, within = _place(mix, core)
    return 3 * number + 1 + within


def lane(pipe: int) -> str:
    return "FIXP" if pipe == Pipe.FIX else Pipe(pipe).name


def mnemonic(trace: Trace, index: int) -> str:
    """Of a form. A call that the chip has no one instruction for keeps its own name."""
    op, memories = OPS[trace.forms["op"][index]], trace.views["memory"][index]
    if op.family is Family.COPY and np.isin(memories, CUBE_MEMORIES).any():
        source, target = (Memory(memories[end] or Memory.GM) for end in (SRC0, DST))
        return f"MOV_{_MEMORIES.get(source, source.name)}_TO_{_MEMORIES.get(target, target.name)}"
    return _MNEMONICS.get(op) or ("V" if op.family in _ONE_INSTRUCTION else "") + op.name


def colour(form: Any) -> str:
    return _FLAG_COLOURS.get(OPS[form["op"]]) or Pipe(form["pipe"]).lane_colour


def arguments(trace: Trace, index: int, routed_bytes: int) -> dict[str, str]:
    """A form's `args`. There is no machine code, so `pc_addr` only numbers the calls of the source."""
    form, bursts = trace.forms[index], bursts_of(trace.views[index])
    site = trace.sites[form["site"]]
    found = {
        "code": f"{site.file}:{site.line}",
        "detail": _detail(form, bursts),
        "pc_addr": hex(4 * form["site"]),
    }
    if form["matrices"]:
        found["process_bytes"] = str(routed_bytes)
    elif OPS[form["op"]].family is Family.COPY:
        found["process_bytes"] = str(bursts.rounds * bursts.length)
    return found


def _word(pipe: int) -> str:
    return lane(pipe) if pipe > Pipe.ALL else Pipe(pipe).profiler.upper()


def _detail(form: Any, bursts: View) -> str:
    op = OPS[form["op"]]
    facts: dict[str, Any] = {"CALL": re.sub(r"\W.*", "", op.label)}
    if op in _FLAG_COLOURS:
        source, target = (_word(form[end]) for end in ("source", "target"))
        facts = {"PIPE": source, "TRIGGERPIPE": target, "FLAGID": form["flag"]}
    elif op is Op.PIPE_BARRIER:
        facts = {"PIPE": _word(form["target"])}
    elif op in (Op.CROSS_SET, Op.CROSS_WAIT):
        facts["FLAGID"] = form["flag"]
    elif op is Op.MMAD:
        facts |= {"DTYPE": str(DType(form["src_dtype"])), **{name.upper(): form[name] for name in "mkn"}}
    elif op.family not in (Family.SYNC, Family.FUNCTION):
        facts["DTYPE"] = str(DType(form["dtype"]))
    if bursts.rounds or (op.family is Family.COPY and not form["matrices"]):
        facts["BURSTS"] = bursts.rounds
        if form["atomic"] > Atomic.NONE:
            facts["ATOMIC"] = Atomic(form["atomic"]).name
    elif form["pipe"] == Pipe.VECTOR and form["total_lanes"] > 0:
        facts |= {"REPEATS": form["repeats"], "LANES": f"{form['active_lanes']}/{form['total_lanes']}"}
    return "".join(f"{name}:{value}," for name, value in facts.items())
