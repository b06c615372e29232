"""Copies between a slice of GM and one of the UB: one DataCopyPad for each row."""

from collections.abc import Sequence

from npuscope.language.copies import data_copy_pad
from npuscope.language.params import DataCopyExtParams, DataCopyPadExtParams, SliceInfo
from npuscope.language.scalars import static_range
from npuscope.language.tensors import BaseTensor
from npuscope.machine.isa import BLOCK
from npuscope.support.translation import tr


def _along(axis: SliceInfo, width: int = 1) -> int:
    return max((axis.end_index - axis.start_index + 1 + axis.stride) // max(width + axis.stride, 1), 0)


def _rows(axes: Sequence[SliceInfo], rank: int) -> int:
    rows = 1
    for axis in static_range(1, rank):
        rows *= _along(axes[axis])
    return rows


def _start_of(row: int, tensor: BaseTensor, axes: Sequence[SliceInfo], rank: int, has_lengths: bool) -> int:
    start, pitch = axes[0].start_index, 1
    for number in static_range(1, rank):
        axis = axes[number]
        pitch *= axes[number - 1].shape_value if has_lengths else tensor.get_shape_info().shape(number - 1)
        start += pitch * (axis.start_index + row % _along(axis) * (1 + axis.stride))
        row //= _along(axis)
    return start


def copy_slices(
    dst: BaseTensor,
    src: BaseTensor,
    targets: Sequence[SliceInfo],
    sources: Sequence[SliceInfo],
    rank: int,
    loads: bool,
) -> None:
    rows, size = _rows(sources, rank), src.dtype.sizeof()
    assert _rows(targets, rank) == rows, tr(
        "The two slices of a copy must have 1 to 8 axes, and as many rows."
    )
    has_lengths, length = sources[0].shape_value != 0, sources[0].burst_len * BLOCK
    src_gap = sources[0].stride * size // (1 if loads else BLOCK)
    dst_gap = targets[0].stride * size // (BLOCK if loads else 1)
    params = DataCopyExtParams(_along(sources[0], length // size), length, src_gap, dst_gap)
    for row in range(rows):
        target = dst[_start_of(row, dst, targets, rank, has_lengths) :]
        source = src[_start_of(row, src, sources, rank, has_lengths) :]
        if loads:
            data_copy_pad(target, source, params, DataCopyPadExtParams(src.dtype))  # type: ignore[call-overload]
        else:
            data_copy_pad(target, source, params)  # type: ignore[call-overload]
