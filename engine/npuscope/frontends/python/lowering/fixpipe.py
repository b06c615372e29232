"""Results leave L0C: the instruction, and the registers and the barrier that Huawei's header puts first."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.frontends.python.arithmetic import binary
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.calls import issue, only_if
from npuscope.frontends.python.lowering.cube import bit, cube_call, packed, set_register
from npuscope.frontends.python.lowering.dispatch import Handover, lowers
from npuscope.frontends.python.lowering.instructions import dtype_of, members_of
from npuscope.frontends.python.lowering.special import is_on_950
from npuscope.frontends.python.values import Number, Object, Refusal, is_a
from npuscope.language import scaled_columns
from npuscope.machine.architecture import Pipe
from npuscope.machine.cube import CubeRegister, Quant
from npuscope.machine.isa import BLOCK, Op
from npuscope.support.translation import tr

_ONE_SCALE = asc.QuantModes.DEQF16, asc.QuantModes.QF322B8_PRE, asc.QuantModes.REQ8


def _quant(mode: Any) -> Quant:
    if not isinstance(mode, asc.QuantModes):
        raise Refusal(tr("quant_pre must be the same on all paths to this line."))
    return Quant[mode.name]


def _send(b: Builder, dst: Object, src: Object, given: dict[str, Any], **parameters: Any) -> None:
    sizes = {"n": given["n_size"], "m": given["m_size"]}
    sizes |= {name: given[name] for name in ("dst_stride", "src_stride")}
    dtypes = {"dtype": dtype_of(b, dst), "src_dtype": dtype_of(b, src)}
    cube_call(b, Op.FIXPIPE, dst, src, dtypes, quant=_quant(given["quant_pre"]), **sizes, **parameters)


def copy_from_l0c(b: Builder, dst: Object, src: Object, params: Object) -> None:
    """For NZ its stride counts blocks on both chips, and the 950's instruction takes elements."""
    given = members_of(b, params)
    switches = {"relu": "relu_pre", "channel_split": "channel_split", "layout": "nz2nd_en"}
    bits = {name: bit(b, given[member]) for name, member in switches.items()}
    in_elements = b.unseen(Code.LESS, bits["layout"], is_on_950(b))
    unit = b.unseen(Code.SELECT, in_elements, BLOCK // dtype_of(b, dst).size, 1)
    _send(b, dst, src, given | {"dst_stride": b.unseen(Code.MUL, given["dst_stride"], unit)}, **bits)


@lowers(scaled_columns.send_columns)
def _send_columns(
    b: Builder, dst: Object, src: Object, params: Object, as_rows: Number, columns: Number
) -> None:
    given = members_of(b, params) | {"n_size": columns}
    splits = bit(b, given["is_channel_split"]) if is_a(dst, asc.GlobalTensor) else 0
    switches = {"relu": bit(b, given["relu_en"]), "channel_split": splits, "layout": as_rows}
    _send(b, dst, src, given, unit_flag=given["unit_flag"], **switches)


@lowers(asc.fixpipe)
def _fixpipe(
    b: Builder, dst: Object, src: Object, params: Object, config: Any, cbuf_workspace: Any = None
) -> Handover | None:
    given = members_of(b, params)
    layout = b.read(config, "layout") if config else asc.CO2Layout.ROW_MAJOR
    if layout is not asc.CO2Layout.NZ and layout is not asc.CO2Layout.ROW_MAJOR:
        raise Refusal(tr("With FixpipeParamsV220, the layout is the constant NZ or ROW_MAJOR."))
    if _quant(given["quant_pre"]).name.startswith("V") != bool(cbuf_workspace):
        raise Refusal(tr("fixpipe takes cbuf_workspace with a quant_pre that starts with V, and only then."))
    # Into L1 the 910B writes NZ, whatever it is asked for, and its header puts no barrier first.
    in_full = is_a(dst, asc.GlobalTensor) or is_on_950(b)
    as_rows = layout is asc.CO2Layout.ROW_MAJOR and in_full
    if as_rows is not False:
        _set_matrices(b, given["nd_num"], given["src_nd_stride"], given["dst_nd_stride"])
    if cbuf_workspace:
        return Handover(scaled_columns.fixpipe_by_columns, [dst, src, cbuf_workspace, params, as_rows])
    if given["quant_pre"] in _ONE_SCALE:
        set_register(b, CubeRegister.QUANT_PRE, given["deq_scalar"])
    with only_if(b, in_full):
        issue(b, Op.PIPE_BARRIER, mode=Pipe.FIX)
    _send_columns(b, dst, src, params, as_rows, given["n_size"])
    return None


@lowers(asc.set_fixpipe_nz2nd_flag)
def _set_matrices(b: Builder, nd_num: Number, src_nd_stride: Number, dst_nd_stride: Number) -> None:
    set_register(b, CubeRegister.ND_PARA, packed(b, (nd_num, 16), (src_nd_stride, 16), (dst_nd_stride, 16)))


@lowers(asc.set_fix_pipe_config)
def _set_scales(b: Builder, pre: Object) -> None:
    place = binary(b, ast.RShift, b.read(pre, "address"), 7)
    set_register(b, CubeRegister.FPC, packed(b, (0, 8), (place, 8)))


lowers(asc.set_fix_pipe_pre_quant_flag)(lambda b, config: set_register(b, CubeRegister.QUANT_PRE, config))
