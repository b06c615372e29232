"""LoadData in three dimensions: a window slides over a feature map, and each place gives a row."""

from types import SimpleNamespace

from npuscope.machine.architecture import Memory
from npuscope.machine.cube import SIDE
from npuscope.machine.decode.cube_loads import L0
from npuscope.machine.decode.draft import Draft
from npuscope.machine.decode.matrices import (
    parameters,
    place_matrices,
    reshape,
    set_layout,
    set_shape,
    take_route,
)
from npuscope.machine.frontend import Trap
from npuscope.machine.isa import BLOCK, Arch
from npuscope.machine.layouts import Axis, Layout
from npuscope.machine.spaces import address_in
from npuscope.machine.state import Unit
from npuscope.machine.units.img2col import feature_map, output_size, repeats_of
from npuscope.machine.views import Trait
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_WIDTHS = {"stride_w": 6, "stride_h": 6, "filter_w": 9, "filter_h": 9, "dilation_w": 8, "dilation_h": 8}


def _destination(draft: Draft, given: SimpleNamespace, m: int, k: int) -> Layout:
    """Of the expanded matrix, and of its repeats."""
    bits, in_b = draft.dtype.bits, draft.memory("dst") is Memory.L0B
    width, transposes = 8 * BLOCK // bits, in_b or given.transpose
    rows, columns = (k, m) if transposes else (m, k)
    down, across = ceil_div(rows, SIDE), ceil_div(columns, width)
    if draft.target.arch is Arch.A5:
        layout = Layout.fractals(bits, 1, given.registers[1] >> 32 & 0xFFFF)
        layout = layout.transposed() if transposes else layout
        along_k = repeats_of(given.registers[1])[2]
        return layout._replace(batch=layout.columns.offset(k) if along_k else layout.rows.offset(m))
    if transposes and bits < 16:
        raise draft.lacks(
            tr("transposing LoadData for {dtype}", dtype=draft.dtype), tr(" Use LoadDataWithTranspose.")
        )
    if transposes and not in_b:
        across = ceil_div(columns, SIDE) * SIDE // width
    layout = Layout.fractals(bits, 1, down) if in_b else Layout.fractals(bits, across, 1)
    return (layout.transposed() if transposes else layout)._replace(batch=down * across * SIDE * width)


def load_3d(draft: Draft) -> None:
    given, form = parameters(draft, transpose=1, **_WIDTHS), draft.form
    _, target = take_route(draft, (Memory.L1,), L0)
    bits, (fmatrix, repeat, boundary) = draft.dtype.bits, given.registers
    width, transposes = 8 * BLOCK // bits, target is Memory.L0B or given.transpose
    across, down, left, right, top, bottom = feature_map(fmatrix)
    stride, times, along_k = repeats_of(repeat)
    # Whole fractals are written.
    m_unit = width if transposes else SIDE
    m, k = ceil_div(given.m_extension, m_unit) * m_unit, ceil_div(given.k_extension, width) * width
    if not min(across, down, given.channels, given.filter_w, given.filter_h, m, k, times):
        return
    if given.channels % width and given.filter_w * given.filter_h > 1:
        message = tr(
            "npuscope does not run LoadData on {channels} channels, which are no multiple of {width}: Huawei "
            "does not say how the last ones lie. Pad the channels.",
            channels=given.channels,
            width=width,
        )
        raise Trap("misuse", message)
    out_w = output_size(across + left + right, given.filter_w, given.dilation_w, given.stride_w)
    out_h = output_size(down + top + bottom, given.filter_h, given.dilation_h, given.stride_h)
    if min(out_w, out_h) <= 0 or given.k_start % width:
        message = tr(
            "LoadData needs strides above 0, a filter that fits the padded feature map, and a kStartPt that "
            "is a multiple of {width}.",
            width=width,
        )
        raise Trap("misuse", message)

    shape, written = (times, m, k), _destination(draft, given, m, k)
    form.window_stride, form.window_rows = given.stride_w, min(ceil_div(SIDE, out_w), out_h)
    pixels, planes = across * down, ceil_div(given.channels, width)
    last_m, last_k = (given.m_start + m, given.k_start + k)
    last_m, last_k = (
        last_m + (times - 1) * stride * SIDE * (1 - along_k),
        last_k + (times - 1) * stride * width * along_k,
    )
    is_plain = (out_w, out_h, given.filter_w, given.filter_h) == (across, down, 1, 1) and not fmatrix >> 32
    if is_plain and not boundary and last_m <= pixels and last_k <= planes * width:
        source = Layout(
            Axis.even(width), Axis.of(width, pixels * width), given.m_start * width + given.k_start * pixels
        )
        reshape(draft, shape, source._replace(batch=stride * width * (pixels if along_k else SIDE)), written)
        return
    set_shape(draft, shape, Unit.IMG2COL)
    form.element_bits, form.burst_bytes = bits, pixels * BLOCK
    set_layout(draft, "from", Layout(Axis.even(width), Axis.of(width, m * width), 0, m * k))
    set_layout(draft, "to", place_matrices(draft, "dst", written, shape, draft.dtype))
    if times * m * k * bits // 8 > draft.target.space.sizes[target]:
        message = tr(
            "{op} moves more than its memories hold. Check its sizes and strides.", op=draft.op.label
        )
        raise Trap("out-of-bounds", message)
    _place_feature_map(
        draft, pixels * min(planes, ceil_div(last_k // width, given.filter_w * given.filter_h)), boundary
    )


def _place_feature_map(draft: Draft, blocks: int, boundary: int) -> None:
    """A map that reaches past the boundary goes on at the start of L1."""
    form, l1 = draft.form, address_in(Memory.L1)
    start, nbytes = draft.call.src0 - l1, blocks * BLOCK
    if boundary and start + nbytes > boundary:
        if not 0 <= start < boundary or boundary % BLOCK or start % BLOCK:
            message = tr(
                "LoadData starts outside the boundary of {boundary} B that is set for it.", boundary=boundary
            )
            raise Trap("out-of-bounds", message)
        form.left_pad, form.right_pad = start, boundary
        draft.forget_home("src0")
        draft.place("src0", boundary, start=l1, traits=Trait.UNBOUNDED)
    else:
        draft.place("src0", nbytes)
