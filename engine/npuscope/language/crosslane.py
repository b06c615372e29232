"""Vector calls that combine or move lanes: reductions, gathers and transposes."""

from collections.abc import Sequence
from typing import Any, Protocol, overload

from npuscope.language.enums import GatherMaskMode
from npuscope.language.intrinsic import Instruction, Mask, instruction, kernel_only
from npuscope.language.params import (
    BrcbRepeatParams,
    GatherMaskParams,
    GatherRepeatParams,
    TransDataTo5HDParams,
)
from npuscope.language.tensors import LocalTensor
from npuscope.machine.call import Span
from npuscope.machine.isa import Op, ReduceOrder

# fmt: off


class Reduce(Protocol):
    """Reduce to `dst[0]`. With `cal_index`, max and min put the raw bits of the index in `dst[1]`."""

    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, count: int,
                 cal_index: bool = False) -> None: ...
    @overload
    def __call__(self, dst: LocalTensor, src: LocalTensor, shared_tmp_buffer: LocalTensor, mask: Mask,
                 repeat_time: int, src_rep_stride: int, cal_index: bool = False) -> None: ...


class WholeReduce(Protocol):
    """The extreme of each repeat, and its index, laid out as `order` says."""

    def __call__(self, dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: int, dst_rep_stride: int,
                 src_blk_stride: int, src_rep_stride: int, order: ReduceOrder = ReduceOrder.ORDER_VALUE_INDEX,
                 is_set_mask: bool = True) -> None: ...


class BlockReduce(Protocol):
    """One value for each 32-byte block. `repeat` comes before `mask`."""

    def __call__(self, dst: LocalTensor, src: LocalTensor, repeat: int, mask: Mask, dst_rep_stride: int,
                 src_blk_stride: int, src_rep_stride: int, is_set_mask: bool = True) -> None: ...


reduce_sum: Reduce = Instruction(Op.REDUCE_SUM, Reduce)
reduce_max: Reduce = Instruction(Op.REDUCE_MAX, Reduce)
reduce_min: Reduce = Instruction(Op.REDUCE_MIN, Reduce)
whole_reduce_max: WholeReduce = Instruction(Op.WHOLE_REDUCE_MAX, WholeReduce)
whole_reduce_min: WholeReduce = Instruction(Op.WHOLE_REDUCE_MIN, WholeReduce)
block_reduce_sum: BlockReduce = Instruction(Op.BLOCK_REDUCE_SUM, BlockReduce)
block_reduce_max: BlockReduce = Instruction(Op.BLOCK_REDUCE_MAX, BlockReduce)
block_reduce_min: BlockReduce = Instruction(Op.BLOCK_REDUCE_MIN, BlockReduce)


@instruction(Op.WHOLE_REDUCE_SUM)
def whole_reduce_sum(dst: LocalTensor, src: LocalTensor, mask: Mask, repeat_time: int, dst_rep_stride: int,
                     src_blk_stride: int, src_rep_stride: int, is_set_mask: bool = True) -> None:
    """The sum of each repeat. `dst_rep_stride` is in elements."""


@instruction(Op.PAIR_REDUCE_SUM)
def pair_reduce_sum(dst: LocalTensor, src: LocalTensor, repeat_time: int, mask: Mask, dst_rep_stride: int,
                    src_blk_stride: int, src_rep_stride: int, is_set_mask: bool = True) -> None:
    """The sums of neighbouring lanes. `dst_rep_stride` is in units of 128 bytes."""


@instruction(Op.GATHER_MASK)
def gather_mask(dst: LocalTensor, src0: LocalTensor, src1_pattern: LocalTensor | int, reduce_mode: bool,
                mask: int, params: GatherMaskParams,
                gather_mask_mode: GatherMaskMode = GatherMaskMode.DEFAULT) -> int:
    """Pack the elements that a bit tensor, or the built-in pattern 1 to 7, keeps. Returns how many.

    With `reduce_mode`, each repeat covers `mask` elements.
    """
    kernel_only()


@instruction(Op.GET_GATHERED)
def get_gather_mask_remain_count() -> int:
    """What the last `gather_mask` returned."""
    kernel_only()


@overload
def gather(dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int,
           count: int) -> None: ...
@overload
def gather(dst: LocalTensor, src: LocalTensor, src_offset: LocalTensor, src_base: int, mask: Mask,
           repeat_times: int, dst_rep_stride: int) -> None: ...
@instruction(Op.GATHER)
def gather(*arguments: Any, **keywords: Any) -> None:
    """`dst[i]` is the element `src_base + src_offset[i]` bytes into `src`."""


@instruction(Op.GATHER_BLOCKS, span=Span.BURSTS)
def gatherb(dst: LocalTensor, src0: LocalTensor, offset: LocalTensor, repeat_times: int,
            repeat_params: GatherRepeatParams) -> None:
    """Eight blocks a repeat, each from `offset[i]` bytes into `src0`."""


@instruction(Op.BRCB)
def brcb(dst: LocalTensor, src0: LocalTensor, repeat_times: int, repeat_params: BrcbRepeatParams) -> None:
    """Spread each of eight elements a repeat over a whole block."""


@overload
def trans_data_to_5hd(dst_list: Sequence[LocalTensor | int], src_list: Sequence[LocalTensor | int],
                      params: TransDataTo5HDParams) -> None: ...
@overload
def trans_data_to_5hd(dst: LocalTensor, src: LocalTensor, params: TransDataTo5HDParams) -> None: ...
def trans_data_to_5hd(*arguments: Any, **keywords: Any) -> None:
    """Transpose 16 blocks a repeat, named by 16 tensors or addresses, or by a uint64 tensor of addresses."""
    kernel_only()
