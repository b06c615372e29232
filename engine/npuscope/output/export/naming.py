"""Instructions under the names, lanes and colours of Huawei's simulator."""

import re
from typing import Any

from npuscope.dtypes import DType
from npuscope.machine.architecture import Pipe
from npuscope.machine.isa import OPS, Atomic, Family, Op
from npuscope.machine.trace import Trace
from npuscope.machine.views import View, bursts_of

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
}
_ONE_INSTRUCTION = (Family.UNARY, Family.BINARY, Family.WITH_SCALAR, Family.GATHER, Family.SHUFFLE)


def process(core: int) -> str:
    """A physical vector core. Two of them belong to each AI Core."""
    return f"core{core // 2}.veccore{core % 2}"


def process_order(core: int) -> int:
    return 3 * (core // 2) + 2 + core % 2


def mnemonic(op: Op) -> str:
    """A call that the chip has no one instruction for keeps its own name."""
    return _MNEMONICS.get(op) or ("V" if op.family in _ONE_INSTRUCTION else "") + op.name


def colour(form: Any) -> str:
    return _FLAG_COLOURS.get(OPS[form["op"]]) or Pipe(form["pipe"]).lane_colour


def arguments(trace: Trace, index: int) -> dict[str, str]:
    """A form's `args`. There is no machine code, so `pc_addr` only numbers the calls of the source."""
    form, bursts = trace.forms[index], bursts_of(trace.views[index])
    site = trace.sites[form["site"]]
    found = {
        "code": f"{site.file}:{site.line}",
        "detail": _detail(form, bursts),
        "pc_addr": hex(4 * form["site"]),
    }
    if OPS[form["op"]].family is Family.COPY:
        found["process_bytes"] = str(bursts.rounds * bursts.length)
    return found


def _detail(form: Any, bursts: View) -> str:
    op = OPS[form["op"]]
    facts: dict[str, Any] = {"CALL": re.sub(r"\W.*", "", op.label)}
    if op in _FLAG_COLOURS:
        source, target = (Pipe(form[end]).profiler.upper() for end in ("source", "target"))
        facts = {"PIPE": source, "TRIGGERPIPE": target, "FLAGID": form["flag"]}
    elif op is Op.PIPE_BARRIER:
        facts = {"PIPE": Pipe(form["target"]).profiler.upper()}
    elif op.family not in (Family.SYNC, Family.FUNCTION):
        facts["DTYPE"] = str(DType(form["dtype"]))
    if op.family is Family.COPY:
        facts["BURSTS"] = bursts.rounds
        if form["atomic"] > Atomic.NONE:
            facts["ATOMIC"] = Atomic(form["atomic"]).name
    elif form["pipe"] == Pipe.VECTOR and form["total_lanes"] > 0:
        facts |= {"REPEATS": form["repeats"], "LANES": f"{form['active_lanes']}/{form['total_lanes']}"}
    return "".join(f"{name}:{value}," for name, value in facts.items())
