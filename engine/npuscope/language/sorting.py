"""Sorting, in descending order. Its results are 8-byte pairs of a score and a uint32 index."""

from collections.abc import Sequence

from npuscope.language.crosslane import gather_mask
from npuscope.language.datatypes import DataType, uint32
from npuscope.language.enums import PipeID
from npuscope.language.intrinsic import instruction
from npuscope.language.params import GatherMaskParams
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import LocalTensor
from npuscope.machine.call import Option
from npuscope.machine.isa import PAIR, Op
from npuscope.support.translation import tr

_SCORES = 32
"""In a repeat."""


@instruction(Op.SORT32)
def _sort32(dst: LocalTensor, src: LocalTensor, indices: LocalTensor, count: int) -> None: ...


@instruction(Op.SORT)
def _sort(
    dst: LocalTensor,
    src: LocalTensor,
    indices: LocalTensor,
    count: int,
    temp_buffer: LocalTensor,
    spoilt_bytes: int,
) -> None: ...


@instruction(Op.MRG_SORT)
def _merge(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int, length1: int) -> None: ...


@instruction(Op.MRG_SORT, options=Option.CONTINUED)
def _merge_on(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, count: int, length1: int) -> None: ...


def sort32(dst: LocalTensor, src0: LocalTensor, src1: LocalTensor, repeat_time: int) -> None:
    """Sort each 32 scores of `src0`, with their indices in `src1`."""
    _sort32(dst, src0, src1, _SCORES * repeat_time)


def sort(
    dst: LocalTensor,
    concat: LocalTensor,
    index: LocalTensor,
    tmp: LocalTensor,
    repeat_time: int,
    is_full_sort: bool = False,
) -> None:
    """As `sort32`; with `is_full_sort` the repeats are then merged, through `tmp`."""
    if is_full_sort:
        _sort(dst, concat, index, _SCORES * repeat_time, tmp, PAIR * _SCORES * repeat_time)
    else:
        sort32(dst, concat, index, repeat_time)


class MrgSortSrcList:
    """Two to four sorted lists."""

    def __init__(
        self,
        dtype: DataType,
        src1: LocalTensor,
        src2: LocalTensor,
        src3: LocalTensor | None = None,
        src4: LocalTensor | None = None,
    ) -> None:
        self.lists = [src1, src2, src2 if src3 is None else src3, src2 if src4 is None else src4]
        self.given = 2 if src3 is None else 3 if src4 is None else 4


class MrgSort4Info:
    """`valid_bit` has a bit for each list that takes part, and `element_lengths` counts their pairs."""

    def __init__(
        self,
        element_lengths: Sequence[int],
        if_exhausted_suspension: bool = False,
        valid_bit: int = 15,
        repeat_times: int = 1,
    ) -> None:
        self.element_lengths = element_lengths
        self.if_exhausted_suspension = if_exhausted_suspension
        self.valid_bit = valid_bit
        self.repeat_times = repeat_times


def mrg_sort(
    dst: LocalTensor,
    sort_list: MrgSortSrcList,
    element_count_list: Sequence[int] | MrgSort4Info | None = None,
    sorted_num: Sequence[int] | None = None,
    valid_bit: int = 15,
    repeat_time: int = 1,
    is_exhausted_suspension: bool = False,
    params: MrgSort4Info | None = None,
) -> None:
    """Merge sorted lists. The third argument is either `params`, or the first of its fields."""
    if sorted_num is not None:
        params = MrgSort4Info(element_count_list, is_exhausted_suspension, valid_bit, repeat_time)  # type: ignore[arg-type]
    elif params is None:
        params = element_count_list  # type: ignore[assignment]
    assert params is not None, tr("mrg_sort needs the lengths of its lists.")
    assert not params.if_exhausted_suspension, tr(
        "Only a kernel in Ascend C can stop a merge where the first list ends."
    )
    valid, lengths, lists = params.valid_bit, params.element_lengths, sort_list.lists
    assert valid in (3, 7, 15) and valid < 1 << sort_list.given, tr(
        "valid_bit is 3, 7 or 15, for two, three or four of the lists that are given."
    )
    per_pair, skipped = PAIR // dst.dtype.sizeof(), 0
    for _ in range(params.repeat_times):
        merged = lengths[0] + lengths[1]
        _merge(dst[skipped:], lists[0][skipped:], lists[1][skipped:], lengths[0], lengths[1])
        for number in (2, 3):
            if number < len(lengths) and valid >> number & 1:
                pipe_barrier(PipeID.PIPE_V)
                _merge_on(dst[skipped:], dst[skipped:], lists[number][skipped:], merged, lengths[number])
                merged += lengths[number]
        skipped += merged * per_pair


def concat(concat: LocalTensor, src: LocalTensor, tmp: LocalTensor, repeat_time: int) -> None:
    """These chips sort the scores as they are, so this only points `concat` at `src`."""
    concat.set_addr_with_offset(src, 0)


def extract(dst_value: LocalTensor, dst_index: LocalTensor, sorted: LocalTensor, repeat_time: int) -> None:
    """Part 32 pairs a repeat into their scores and their indices."""
    params = GatherMaskParams(1, repeat_time, 8, 0)
    gather_mask(dst_value, sorted, 3 if sorted.dtype.sizeof() == 2 else 1, False, 0, params)
    pipe_barrier(PipeID.PIPE_V)
    gather_mask(dst_index, sorted.reinterpret_cast(uint32), 2, False, 0, params)
