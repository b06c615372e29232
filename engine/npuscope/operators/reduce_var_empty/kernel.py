"""Fills one buffer, and stores it over the core's chunks of the variance and the mean."""

from npuscope import asc

DEFAULT_BUFFER_BYTES = 65_536


class Split(asc.Struct):
    factorACntPerCore = asc.Field(asc.uint64, 0)
    factorATotalCnt = asc.Field(asc.uint64, 0)
    ubFactorA = asc.Field(asc.uint64, 0)
    outSize = asc.Field(asc.uint64, 0)
    basicBlock = asc.Field(asc.uint64, 0)


class Tiling(asc.Struct):
    reduceOpTiling = asc.StructField(Split)
    isMeanOut = asc.Field(asc.int64)


@asc.jit(auto_sync=False)
def reduce_var_empty(
    x: asc.GlobalAddress, var: asc.GlobalAddress, mean: asc.GlobalAddress, tiling: Tiling, fill: float
) -> None:
    split = tiling.reduceOpTiling
    var_gm, mean_gm = asc.GlobalTensor(), asc.GlobalTensor()
    var_gm.set_global_buffer(var)
    if mean is not None:
        mean_gm.set_global_buffer(mean)

    # Two buffers are reserved, but only one is ever allocated.
    pipe = asc.TPipe()
    fill_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    pipe.init_buffer(fill_queue, 2, split.basicBlock if split.basicBlock > 0 else DEFAULT_BUFFER_BYTES)
    if split.outSize == 0:
        return

    filled = fill_queue.alloc_tensor(var.dtype)
    asc.duplicate(filled, fill, split.ubFactorA)
    fill_queue.enque(filled)
    filled = fill_queue.deque(var.dtype)

    first_chunk = asc.number(asc.get_block_idx(), asc.int64) * split.factorACntPerCore
    for chunk in range(first_chunk, min(first_chunk + split.factorACntPerCore, split.factorATotalCnt)):
        start = split.ubFactorA * chunk
        burst = asc.DataCopyExtParams(1, min(split.ubFactorA, split.outSize - start) * var.dtype.sizeof())
        asc.data_copy_pad(var_gm[start:], filled, burst)
        if mean is not None and tiling.isMeanOut != 0:
            asc.data_copy_pad(mean_gm[start:], filled, burst)
    fill_queue.free_tensor(filled)
