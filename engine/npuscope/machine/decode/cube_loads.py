"""The copies that bring matrices to L1, and from there to the Cube."""

from npuscope.dtypes import DType
from npuscope.machine.architecture import Kinds, Memory, Pipe
from npuscope.machine.call import Span
from npuscope.machine.cube import FRACTAL, SIDE
from npuscope.machine.decode.copies import burst_parameters
from npuscope.machine.decode.draft import Draft, member
from npuscope.machine.decode.matrices import (
    parameters,
    place_matrices,
    reshape,
    set_layout,
    set_shape,
    take_route,
)
from npuscope.machine.frontend import Trap
from npuscope.machine.homes import tag_of
from npuscope.machine.isa import BLOCK, Arch, Op
from npuscope.machine.layouts import Axis, Layout
from npuscope.machine.spaces import address_in
from npuscope.machine.state import Unit
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import marked, tr

L0 = (Memory.L0A, Memory.L0B)
_BYTES = DType.UINT8
_INDEX_FRACTAL = FRACTAL // 4
_SCALES_A_MATRIX_BYTE = 16


def to_nz(draft: Draft) -> None:
    """Each matrix is a piece. Elements of 4 bits go in pairs."""
    wide = 16 if draft.target.arch is Arch.A2 else 40
    given = parameters(draft, columns=wide, src_matrix_stride=wide, src_stride=wide, dst_matrix_stride=wide)
    take_route(draft, (Memory.GM,), (Memory.L1,))
    form, dtype = draft.form, _BYTES if draft.dtype.bits < 8 else draft.dtype
    width = BLOCK // dtype.size
    form.pieces, shape = max(given.matrices, 1), (min(given.matrices, 1), given.rows, given.columns)
    if not set_shape(draft, shape, Unit.RESHAPE):
        return
    source = Layout.plain(given.src_stride)._replace(start=given.piece * given.src_matrix_stride)
    source = source if draft.op is Op.ND_TO_NZ else source.transposed()
    rows, columns = Axis.even(given.dst_n_stride * width), Axis.of(width, given.dst_c0_stride * width)
    target = Layout(rows, columns, given.piece * given.dst_matrix_stride)
    form.element_bits, form.right_pad = dtype.bits, -given.columns % width * dtype.size
    filled = 1, given.rows, ceil_div(given.columns, width) * width
    set_layout(draft, "from", place_matrices(draft, "src0", source, shape, dtype))
    set_layout(draft, "to", place_matrices(draft, "dst", target, filled, dtype))


def load_2d(draft: Draft) -> None:
    given = parameters(draft, repeats=8, transpose=1, descends=1)
    source, target = take_route(draft, (Memory.GM, Memory.L1), (Memory.L1, *L0))
    transposes = given.transpose and source is Memory.L1
    if draft.target.arch is Arch.A5:
        m_step = given.src_stride & 255 if source is Memory.GM else 1
        steps = m_step, given.repeats
        _load_tile(draft, (0, given.start), steps, given.src_stride, given.dst_gap + 1, transposes)
        return
    if transposes and draft.dtype.bits != 16:
        what = tr("transposing LoadData for {dtype}", dtype=draft.dtype)
        raise draft.lacks(what, tr(" Use LoadDataWithTranspose."))
    fractal, one = FRACTAL * 8 // draft.dtype.bits, Layout.fractals(draft.dtype.bits, 1, 1)
    # Huawei's header passes addrMode on only for this route.
    step = -given.src_stride if given.descends and target is Memory.L1 else given.src_stride
    written = (one.transposed() if transposes else one)._replace(batch=(given.dst_gap + 1) * fractal)
    read = one._replace(start=given.start * fractal, batch=step * fractal)
    reshape(draft, (given.repeats, SIDE, fractal // SIDE), read, written)


def load_2d_v2(draft: Draft) -> None:
    given = parameters(draft, m_start=32, k_start=32, src_stride=-32, transpose=1)
    source, _ = take_route(draft, (Memory.GM, Memory.L1), (Memory.L1, *L0))
    start, steps = (given.m_start, given.k_start), (given.m_step, given.k_step)
    _load_tile(
        draft, start, steps, given.src_stride, given.dst_stride, given.transpose and source is Memory.L1
    )


def _load_tile(
    draft: Draft,
    start: tuple[int, int],
    steps: tuple[int, int],
    src_stride: int,
    dst_stride: int,
    transposes: bool,
) -> None:
    """From NZ to NZ. All sizes are in fractals."""
    bits = draft.dtype.bits
    width = 8 * BLOCK // bits
    rows, columns = SIDE * steps[0], width * steps[1]
    if transposes and (rows % width or columns % SIDE):
        message = tr(
            "To transpose {dtype}, LoadData needs whole squares: mStep a multiple of {m}, and kStep of {k}.",
            dtype=draft.dtype,
            m=max(width // SIDE, 1),
            k=max(SIDE // width, 1),
        )
        draft.remark("misuse", "error", "squares", message)
    first = (start[1] * abs(src_stride) + start[0]) * SIDE * width
    target = Layout.fractals(bits, 1, dst_stride)
    source = Layout.fractals(bits, 1, src_stride)._replace(start=first)
    reshape(draft, (1, rows, columns), source, target.transposed() if transposes else target)


def load_transposed(draft: Draft) -> None:
    """Each repeat turns over a square, which may take several fractals."""
    given = parameters(draft, repeats=8, descends=1, in_fractals=1)
    bits = draft.dtype.bits
    take_route(draft, (Memory.L1,), L0 if draft.target.arch is Arch.A2 and bits > 4 else (Memory.L0B,))
    side, fractal = max(SIDE, 8 * BLOCK // bits), FRACTAL * 8 // bits
    unit = fractal if given.in_fractals else side * side
    # Huawei's header does not pass addrMode on.
    source = Layout.fractals(bits, given.src_frac_gap + 1, given.src_frac_gap + 1)
    source = source._replace(start=given.start * unit, batch=given.src_stride * unit)
    target = Layout.fractals(bits, given.dst_frac_gap + 1, given.dst_frac_gap + 1).transposed()
    reshape(draft, (given.repeats, side, side), source, target._replace(batch=(given.dst_gap + 1) * fractal))


def _beside(draft: Draft, memory: Memory, share: int) -> int:
    """The place in a side buffer that belongs to the call's `dst`."""
    return address_in(memory, (draft.call.dst - tag_of(draft.call.dst)) // share)


def _load_aside(
    draft: Draft, operand: str, shape: tuple[int, int], layouts: tuple[Layout, Layout], to: int
) -> None:
    if set_shape(draft, (1, *shape), Unit.RESHAPE):
        draft.form.element_bits, origin = 8, getattr(draft.call, operand)
        set_layout(draft, "from", place_matrices(draft, "src0", layouts[0], (1, *shape), _BYTES, origin))
        set_layout(draft, "to", place_matrices(draft, "dst", layouts[1], (1, *shape), _BYTES, to))
        draft.mark("dst", Trait.UNBOUNDED)


def load_sparse(draft: Draft) -> None:
    """The weights, and then their indices."""
    given = parameters(draft, repeats=8)
    take_route(draft, (Memory.L1,), (Memory.L0B,))
    if draft.target.arch is not Arch.A2:
        raise draft.lacks(draft.op.label)
    draft.require_in("src1", Memory.L1)
    draft.form.pieces, size = 2, _INDEX_FRACTAL if given.piece else FRACTAL
    target = Layout.plain(size)
    source = target._replace(start=given.start * size)
    if given.piece:
        indices = _beside(draft, Memory.SPARSE_INDICES, FRACTAL // size)
        draft.forget_home("src0")
        _load_aside(draft, "src1", (given.repeats, size), (source, target), indices)
    else:
        reshape(draft, (1, given.repeats, size), source, target)


def load_scales(draft: Draft) -> None:
    given = parameters(draft, x_step=8, y_step=8)
    _, target = take_route(draft, (Memory.L1,), L0)
    first = (given.x_start * given.src_stride + given.y_start) * BLOCK
    layouts = (
        Layout.plain(given.src_stride * BLOCK)._replace(start=first),
        Layout.plain(given.dst_stride * BLOCK),
    )
    scales = _beside(
        draft, Memory.SCALES_A if target is Memory.L0A else Memory.SCALES_B, _SCALES_A_MATRIX_BYTE
    )
    _load_aside(draft, "src0", (given.x_step, given.y_step * BLOCK), layouts, scales)


def fill(draft: Draft) -> None:
    given, form = parameters(draft, repeats=15, blocks=15, dst_gap=15), draft.form
    memory = draft.require_in("dst", Memory.L1, *L0)
    form.pipe, unit = (Pipe.MTE2, BLOCK) if memory is Memory.L1 else (Pipe.MTE1, FRACTAL)
    form.absent_from = Kinds.VECTOR
    length, pitch = given.blocks * unit, (given.blocks + given.dst_gap) * unit
    if set_shape(draft, (1, given.repeats, length), Unit.MOVE):
        form.bursts, form.burst_bytes, form.ub_pitch, form.arithmetic = (
            given.repeats,
            length,
            pitch,
            Op.PAD_PIECE,
        )
        place_matrices(draft, "dst", Layout.plain(pitch), (1, given.repeats, length), _BYTES)


def move(draft: Draft) -> None:
    """DataCopy between two local memories, of which one at least is the Cube's."""
    form, call, on_a2 = draft.form, draft.call, draft.target.arch is Arch.A2
    draft.keep_call()
    ends = (Memory.L1, Memory.UB), (Memory.L1, Memory.UB, Memory.BIAS, Memory.FIXPIPE)
    _, target = take_route(draft, *ends)
    unit = {Memory.BIAS: 64 if on_a2 else BLOCK, Memory.FIXPIPE: 128}.get(target, BLOCK)
    source_type = member(DType, call.src_dtype or draft.dtype, marked("dtype"))
    if target is Memory.UB:
        form.peer = 2 + (call.mode & 1)
    if call.span == Span.COUNT:
        bursts, length, src_gap, dst_gap = 1, call.count * source_type.size // unit, 0, 0
    else:
        bursts, length, src_gap, dst_gap = burst_parameters(draft)
    nbytes = length * unit
    src_pitch = nbytes + src_gap * BLOCK
    if target is not Memory.BIAS or source_type is draft.dtype is not DType.FLOAT16:
        reshape(
            draft, (1, bursts, nbytes), Layout.plain(src_pitch), Layout.plain(nbytes + dst_gap * unit), _BYTES
        )
        return
    if source_type not in (DType.FLOAT16, *([] if on_a2 else [DType.BFLOAT16])) or draft.dtype is DType.INT32:
        message = tr("The bias table cannot take {source} as {dtype}.", source=source_type, dtype=draft.dtype)
        raise Trap("misuse", message)
    shape, form.read_as, form.write_as, form.src_dtype = (
        (1, bursts, nbytes // 2),
        source_type,
        DType.FLOAT32,
        source_type,
    )
    if set_shape(draft, shape, Unit.CONVERT):
        read, written = Layout.plain(src_pitch // 2), Layout.plain(nbytes // 2 + dst_gap * unit // 4)
        set_layout(draft, "from", place_matrices(draft, "src0", read, shape, source_type))
        set_layout(draft, "to", place_matrices(draft, "dst", written, shape, DType.FLOAT32))
