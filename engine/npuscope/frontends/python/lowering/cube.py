"""The Cube's loads, its products and its registers. As in C++, working out their fields costs nothing."""

import ast
from typing import Any

from npuscope import language as asc
from npuscope.dtypes import DType
from npuscope.frontends.python.arithmetic import binary, to_bits, type_of
from npuscope.frontends.python.builder import Builder
from npuscope.frontends.python.bytecode import Code
from npuscope.frontends.python.lowering.calls import bypass_option, issue, only_if
from npuscope.frontends.python.lowering.dispatch import lowers
from npuscope.frontends.python.lowering.instructions import dtype_of, members_of, same_dtype
from npuscope.frontends.python.lowering.special import is_on_950, special_register
from npuscope.frontends.python.values import Number, Object, Refusal, Scalar, is_a
from npuscope.language import special
from npuscope.machine.architecture import Memory
from npuscope.machine.cube import SIDE, CubeRegister, Product, arguments
from npuscope.machine.isa import Op
from npuscope.machine.spaces import IN_GM, address_in
from npuscope.support.translation import tr

_FOLDS = {Code.AND: ast.BitAnd, Code.OR: ast.BitOr, Code.ADD: ast.Add, Code.MUL: ast.Mult}
_FOLDS |= {Code.SHIFT_LEFT: ast.LShift, Code.SHIFT_RIGHT: ast.RShift}
_WINDOW = "stride_w", "stride_h", "filter_w", "filter_h", "dilation_w", "dilation_h"
_EXTENT = "k_extension", "m_extension", "k_start", "m_start"


def _free(b: Builder, code: Code, left: Any, right: Any) -> Any:
    if isinstance(left, Scalar) or isinstance(right, Scalar):
        return b.unseen(code, left, right)
    return binary(b, _FOLDS[code], left, right)


def bit(b: Builder, value: Number) -> Number:
    return b.unseen(Code.NOT_EQUAL, value, 0) if isinstance(value, Scalar) else int(bool(value))


def _field(b: Builder, word: Number, first: int, bits: int) -> Number:
    return _free(b, Code.AND, _free(b, Code.SHIFT_RIGHT, word, first), (1 << bits) - 1)


def packed(b: Builder, *fields: tuple[Number, int]) -> Number:
    """A word of these values, each with its number of bits, from the lowest up."""
    word, shift = 0, 0
    for value, bits in fields:
        placed = _free(b, Code.SHIFT_LEFT, _free(b, Code.AND, value, (1 << bits) - 1), shift)
        word, shift = _free(b, Code.OR, word, placed), shift + bits
    return word


def set_register(b: Builder, register: CubeRegister, value: Number) -> None:
    issue(b, Op.SET_CUBE_REGISTER, mode=register, value=value)


def cube_call(b: Builder, op: Op, dst: Object, src: Object, more: Any = None, **parameters: Any) -> None:
    """`more` has the fields of the record that are no parameters of `op`."""
    fields = dict(more or {})
    if "dtype" not in fields:
        fields["dtype"] = same_dtype(b, op.label, {"dst": dst, "src": src})
    for name, tensor, access in (("dst", dst, asc.CacheRwMode.WRITE), ("src0", src, asc.CacheRwMode.READ)):
        fields[name] = b.read(tensor, "address")
        if is_a(tensor, asc.GlobalTensor):
            fields |= {name: IN_GM, "address": fields[name], "options": bypass_option(b, tensor, access)}
    issue(b, op, **fields, **arguments(op, **parameters))  # type: ignore[arg-type]


def _renamed(b: Builder, params: Object, **names: str) -> dict[str, Any]:
    return {parameter: b.read(params, member) for parameter, member in names.items()}


def copy_to_nz(b: Builder, dst: Object, src: Object, params: Object) -> None:
    names = "matrices rows columns src_matrix_stride src_stride dst_c0_stride dst_n_stride dst_matrix_stride"
    given = dict(zip(names.split(), members_of(b, params).values(), strict=True))
    cube_call(b, Op.ND_TO_NZ, dst, src, **given)


@lowers(asc.init_const_value)
def _fill(b: Builder, dst: Object, init_const_value_params: Object) -> None:
    dtype, given = dtype_of(b, dst), members_of(b, init_const_value_params)
    sizes: Any = arguments(
        Op.FILL_MATRIX, repeats=given["repeat_times"], blocks=given["block_num"], dst_gap=given["dst_gap"]
    )
    value = to_bits(b, given["init_value"], dtype)
    issue(b, Op.FILL_MATRIX, dtype=dtype, dst=b.read(dst, "address"), value=value, **sizes)


def _run_of(b: Builder, params: Object) -> dict[str, Any]:
    given = _renamed(
        b, params, start="start_index", repeats="repeat_times", src_stride="src_stride", dst_gap="dst_gap"
    )
    return given | {"descends": bit(b, b.read(params, "addr_mode"))}


@lowers(asc.load_data)
def _load_data(b: Builder, dst: Object, src: Object, params: Object) -> None:
    given = members_of(b, params)
    if is_a(params, asc.LoadData2DParams):
        cube_call(b, Op.LOAD_2D, dst, src, transpose=bit(b, given["if_transpose"]), **_run_of(b, params))
    elif is_a(params, asc.LoadData2DParamsV2):
        tile = {name: given[name] for name in ("m_step", "k_step", "src_stride", "dst_stride")}
        tile |= {"m_start": given["m_start_position"], "k_start": given["k_start_position"]}
        cube_call(b, Op.LOAD_2D_V2, dst, src, transpose=bit(b, given["if_transpose"]), **tile)
    else:
        _load_3d(b, dst, src, given)


def _load_3d(b: Builder, dst: Object, src: Object, given: dict[str, Any]) -> None:
    transposes = bit(b, given["en_transpose"])
    if "ext_config" in given:
        shape = {name: _field(b, given["ext_config"], 16 * at, 16) for at, name in enumerate(_EXTENT)}
        shape |= {name: _field(b, given["filter_config"], 8 * at, 8) for at, name in enumerate(_WINDOW)}
    else:
        shape = {name: given[name.replace("start", "start_pt")] for name in _EXTENT}
        shape |= {name: given[name.replace("dilation", "dilation_filter")] for name in _WINDOW}
        _set_fmatrix(b, given["l1_h"], given["l1_w"], given["pad_list"], asc.FmatrixMode.FMATRIX_LEFT)
        _set_padding(b, given["pad_value"], dtype_of(b, dst))
        with only_if(b, is_on_950(b)):
            # Its header adds the rows of the result, in fractals, to what set_load_data_repeat has kept.
            rows = b.unseen(Code.SELECT, transposes, shape["k_extension"], shape["m_extension"])
            down = b.unseen(Code.DIVIDE, b.unseen(Code.ADD, rows, SIDE - 1), SIDE)
            kept = b.unseen(Code.LOAD, 0, special_register(b, "3D repeats"), 1)
            set_register(b, CubeRegister.L3D_RPT, packed(b, (kept, 32), (down, 16)))
    for axis in "wh":
        ninth = bit(b, given[f"filter_size_{axis}"])
        shape[f"filter_{axis}"] = packed(b, (shape[f"filter_{axis}"], 8), (ninth, 1))
    more = {"mode": bit(b, given["f_matrix_ctrl"])}
    cube_call(b, Op.LOAD_3D, dst, src, more, transpose=transposes, channels=given["channel_size"], **shape)


@lowers(asc.load_data_with_transpose)
def _load_transposed(b: Builder, dst: Object, src: Object, params: Object) -> None:
    given = _run_of(b, params) | _renamed(b, params, dst_frac_gap="dst_frac_gap")
    if is_a(params, asc.LoadData2dTransposeParamsV2):
        given |= {"src_frac_gap": b.read(params, "src_frac_gap"), "in_fractals": 1}
    cube_call(b, Op.LOAD_TRANSPOSED, dst, src, **given)


@lowers(asc.load_data_with_sparse)
def _load_sparse(b: Builder, dst: Object, src: Object, idx: Object, load_data_params: Object) -> None:
    given = _renamed(b, load_data_params, start="start_index", repeats="repeat_times")
    cube_call(b, Op.LOAD_SPARSE, dst, src, {"src1": b.read(idx, "address")}, **given)


@lowers(asc.mmad, asc.mmad_with_sparse)
def _mmad(
    b: Builder,
    dst: Object,
    fm: Object,
    filter: Object,
    params: Any = None,
    bias: Any = None,
    mmad_params: Any = None,
) -> None:
    given = members_of(b, params or mmad_params)
    from_zero, keeps = bit(b, given["cmatrix_init_val"]), bit(b, given["is_bias"])
    if params and keeps != 0:
        # Given a bias, only the 950's header reads is_bias.
        from_zero = b.unseen(Code.LESS, b.unseen(Code.AND, keeps, is_on_950(b) if bias else 1), from_zero)
    operands = {"dtype": dtype_of(b, dst), "src_dtype": dtype_of(b, fm), "src1": b.read(filter, "address")}
    from_bias = 1 if bias else bit(b, given["cmatrix_source"])
    table = b.read(bias, "address") if bias else _free(b, Code.MUL, from_bias, address_in(Memory.BIAS))
    cube_call(
        b,
        Op.MMAD,
        dst,
        fm,
        operands | {"src2": table},
        **{name: given[name] for name in ("m", "k", "n", "unit_flag")},
        from_bias=from_bias,
        from_zero=from_zero,
        b_dtype=dtype_of(b, filter),
        kind=Product.DENSE if params else Product.SPARSE,
    )


@lowers(asc.set_fmatrix)
def _set_fmatrix(
    b: Builder, l1_h: Number, l1_w: Number, pad_list: Any, fmatrix_mode: asc.FmatrixMode
) -> None:
    if len(pad_list) != 4:
        raise Refusal(tr("pad_list has four numbers: left, right, top and bottom."))
    word = packed(b, (l1_w, 16), (l1_h, 16), *((each, 8) for each in pad_list))
    set_register(b, CubeRegister(CubeRegister.FMATRIX + fmatrix_mode), word)


def _set_padding(b: Builder, value: Number, dtype: DType) -> None:
    bits = to_bits(b, value, DType.INT8 if dtype is DType.INT4 else dtype)
    set_register(b, CubeRegister.PADDING, packed(b, (bits, 8), (bits, 8)) if dtype.bits <= 8 else bits)


@lowers(special.reset_load_registers)
def reset_load_registers(b: Builder) -> None:
    if b.on_cube:
        set_register(b, CubeRegister.L1_3D_SIZE, 0)
        set_register(b, CubeRegister.PADDING, 0)


@lowers(asc.set_load_data_padding_value)
def _set_padding_value(b: Builder, pad_value: Number) -> None:
    _set_padding(b, pad_value, DType.INT32 if isinstance(pad_value, int) else type_of(pad_value))


@lowers(asc.set_load_data_repeat)
def _set_repeat(b: Builder, param: Object) -> None:
    times, stride, mode = members_of(b, param).values()
    word = packed(b, (stride, 16), (times, 8), (mode, 8))
    b.emit(Code.STORE, b.operand(word), 0, special_register(b, "3D repeats"), 1)
    with only_if(b, is_on_950(b, False)):
        set_register(b, CubeRegister.L3D_RPT, word)


@lowers(asc.set_load_data_boundary)
def _set_boundary(b: Builder, boundary: Number) -> None:
    with only_if(b, is_on_950(b, False)):
        set_register(b, CubeRegister.L1_3D_SIZE, boundary)


lowers(asc.set_hf32_mode)(lambda b, hf32_mode: set_register(b, CubeRegister.HF32, bit(b, hf32_mode)))
lowers(asc.set_hf32_trans_mode)(
    lambda b, trans_mode: set_register(b, CubeRegister.HF32_TIES_TO_ZERO, bit(b, trans_mode))
)
lowers(asc.set_mm_layout_transform)(
    lambda b, mm_layout_mode: set_register(b, CubeRegister.ROW_MAJOR, bit(b, mm_layout_mode))
)
