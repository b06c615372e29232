"""Fixpipe: results leave L0C, and are converted and laid out anew on the way."""

from types import SimpleNamespace

from npuscope.dtypes import DType
from npuscope.machine.architecture import Memory
from npuscope.machine.cube import SIDE, Arrangement, Quant
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.matrices import parameters, place_matrices, set_layout, set_shape, take_route
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, Arch, RoundMode, Saturation, dtypes_named
from npuscope.machine.layouts import Axis, Layout
from npuscope.machine.spaces import address_in
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

_TYPES = {
    Quant.F322F16: ("f32", "f16"),
    Quant.F322BF16: ("f32", "bf16"),
    Quant.DEQF16: ("i32", "f16"),
    Quant.QF322B8_PRE: ("f32", "i8 u8"),
    Quant.REQ8: ("i32", "i8 u8"),
    Quant.QF322FP8_PRE: ("f32", "e4m3"),
    Quant.QF322HIF8_PRE: ("f32", "hif8"),
    Quant.QF322HIF8_PRE_HYBRID: ("f32", "hif8"),
    Quant.QS322BF16_PRE: ("i32", "bf16"),
    Quant.QF322F16_PRE: ("f32", "f16"),
    Quant.QF322BF16_PRE: ("f32", "bf16"),
    Quant.QF322F32_PRE: ("f32", "f32"),
}
_ROUNDING = {Quant.QF322HIF8_PRE: RoundMode.CAST_ROUND, Quant.QF322HIF8_PRE_HYBRID: RoundMode.CAST_HYBRID}
_BY_ROWS, _BY_COLUMNS = 1, 2
"""Values of `dual`."""


def _conversion(draft: Draft, given: SimpleNamespace) -> bool:
    """Returns whether each column has a scale of its own."""
    form, quant = draft.form, member(Quant, given.quant, marked("quantisation mode"))
    source, by_column = member(DType, draft.call.src_dtype, marked("dtype")), quant.name.startswith("V")
    scalar_mode = Quant[quant.name.removeprefix("V")]
    if draft.target.arch is Arch.A2 and quant > Quant.VREQ8:
        raise draft.lacks(f"QuantMode_t::{quant.name}", tr(" It needs an Ascend 950, such as the 950pr."))
    taken, made = map(dtypes_named, _TYPES.get(scalar_mode, ("i32 f32", "i32 f32")))
    if (
        source not in taken
        or draft.dtype not in made
        or (quant is Quant.NoQuant and source is not draft.dtype)
    ):
        message = tr(
            "Fixpipe cannot turn {source} into {dtype} in the mode {mode}. Set quantPre to match.",
            source=source,
            dtype=draft.dtype,
            mode=quant.name,
        )
        raise Trap("misuse", message)
    form.src_dtype = form.read_as = source
    form.mode, form.accepts = _ROUNDING.get(scalar_mode, RoundMode.CAST_RINT), draft.state.saturate
    form.saturate, form.scaled, form.relu = (
        draft.saturates(Saturation.FLOATS),
        quant > Quant.F322BF16,
        given.relu,
    )
    return by_column


def _nz_width(draft: Draft, given: SimpleNamespace) -> int:
    """Channel split halves the fractals of float32, and those of bytes are merged in pairs."""
    splits = given.channel_split and draft.dtype is DType.FLOAT32
    return SIDE // 2 if splits else 2 * SIDE if draft.dtype.size == 1 else SIDE


def _parts(given: SimpleNamespace, width: int) -> list[tuple[int, int, int, int]]:
    """The rectangles that one matrix goes out in: their first row and column, their rows and columns."""
    m, n = given.m, given.n
    if given.dual == _BY_ROWS:
        return [(0, 0, m // 2, n), (m // 2, 0, m // 2, n)]
    if given.dual == _BY_COLUMNS:
        return [(0, 0, m, n // 2), (0, n // 2, m, n // 2)]
    if given.layout != Arrangement.NZ:
        return [(0, 0, m, n)]
    n = ceil_div(n, min(width, SIDE)) * min(width, SIDE)
    merged = n - n % width
    return [(0, 0, m, merged), (0, merged, m, n - merged)] if 0 < merged < n else [(0, 0, m, n)]


def fixpipe(draft: Draft) -> None:
    """Each matrix, and each of its parts, is a piece."""
    widths = {
        "n": 12,
        "dst_stride": 32,
        "unit_flag": 2,
        "relu": 1,
        "channel_split": 1,
        "dual": 2,
        "sub_block": 1,
    }
    given, form, on_a2 = parameters(draft, **widths), draft.form, draft.target.arch is Arch.A2
    _, target = take_route(draft, (Memory.L0C,), (Memory.GM, Memory.L1, Memory.UB))
    by_column, arrangement = _conversion(draft, given), member(Arrangement, given.layout, marked("layout"))
    if on_a2 and arrangement is Arrangement.COLUMN_MAJOR:
        raise draft.lacks("CO2Layout::COLUMN_MAJOR", tr(" It needs an Ascend 950, such as the 950pr."))
    given.dual *= target is Memory.UB
    halved = {0: 0, _BY_ROWS: given.m % 2, _BY_COLUMNS: given.n % (2 * SIDE)}
    if halved.get(given.dual, 1) or (given.dual and arrangement is Arrangement.COLUMN_MAJOR):
        message = tr(
            "Fixpipe shares out a result in NZ or ND, by an even mSize or an nSize that is a multiple of 32."
        )
        raise Trap("misuse", message)
    nd_para, channel_para, fpc = given.registers
    width = _nz_width(draft, given)
    parts, matrices = _parts(given, width), 1 if arrangement is Arrangement.NZ else nd_para & 0xFFFF
    form.pieces, (matrix, part) = max(matrices * len(parts), 1), divmod(given.piece, len(parts))
    row, column, *size = parts[part]
    shape = min(matrices, 1), size[0], size[1]
    if not set_shape(draft, shape, Unit.CONVERT):
        return
    form.unit_flag = given.unit_flag * (given.unit_flag > 1)
    if target is Memory.UB:
        form.peer = 2 + (part if given.dual else given.sub_block)

    row_step = SIDE * (channel_para >> 48 & 0xFFFF if arrangement is Arrangement.COLUMN_MAJOR else 1)
    source = Layout(Axis.even(row_step), Axis.of(SIDE, given.src_stride * SIDE))
    first = matrix * (nd_para >> 16 & 0xFFFF) * (SIDE * SIDE if on_a2 else SIDE)
    source = source._replace(start=first + source.rows.offset(row) + source.columns.offset(column))
    if arrangement is Arrangement.NZ:
        pitch = given.dst_stride * (BLOCK // draft.dtype.size if on_a2 else 1)
        own_width = min(width, shape[2])
        written = Layout(
            Axis.even(own_width), Axis.of(own_width, pitch), 0 if given.dual else column // width * pitch
        )
    else:
        written = Layout.plain(given.dst_stride)._replace(start=matrix * (nd_para >> 32 & 0xFFFFFFFF))
        written = written if arrangement is Arrangement.ROW_MAJOR else written.transposed()
    set_layout(draft, "from", place_matrices(draft, "src0", source, shape, DType(form.read_as)))
    set_layout(draft, "to", place_matrices(draft, "dst", written, shape, draft.dtype))
    if by_column:
        scales = address_in(Memory.FIXPIPE, ((fpc >> 8 & 0xFF) << 7) + 8 * column)
        draft.place("src1", 8 * shape[2], 8, scales, dtype=DType.UINT64, traits=Trait.UNBOUNDED)
    if form.atomic and DType(form.atomic_dtype).size != draft.dtype.size:
        message = tr(
            "Fixpipe stores {dtype}, but atomic mode is set for {other}.",
            dtype=draft.dtype,
            other=DType(form.atomic_dtype),
        )
        raise Trap("misuse", message)
