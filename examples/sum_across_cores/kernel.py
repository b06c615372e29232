"""The sum of a tensor. Each core sums its share, and then the cores combine their sums.

Cores share nothing but GM, so there are two ways: add to the total atomically, or leave
the sums in a workspace, meet at sync_all, and let core 0 finish.

Try: switch atomic, and compare the ends of the two timelines. Then delete sync_all.
"""

import asc

SLOT = 8  # float32 values in the 32-byte block that each core has in the workspace


@asc.jit
def sum_across_cores(
    x: asc.GlobalAddress,
    partial_sums: asc.GlobalAddress,
    total: asc.GlobalAddress,
    length: int,
    per_core: int,
    tile: int,
    atomic: asc.ConstExpr[bool],
):
    core = asc.number(asc.get_block_idx(), asc.int64)
    share = per_core
    if (core + 1) * per_core > length:
        share = length - core * per_core

    x_gm = asc.GlobalTensor()
    partial_gm = asc.GlobalTensor()
    total_gm = asc.GlobalTensor()
    x_gm.set_global_buffer(x + core * per_core, share)
    partial_gm.set_global_buffer(partial_sums)
    total_gm.set_global_buffer(total, 1)

    pipe = asc.TPipe()
    in_queue = asc.TQue(asc.TPosition.VECIN, 2)
    out_queue = asc.TQue(asc.TPosition.VECOUT, 1)
    sums = asc.TBuf(asc.TPosition.VECCALC)
    work = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(in_queue, 2, tile * 4)
    pipe.init_buffer(out_queue, 1, SLOT * 4)
    pipe.init_buffer(sums, tile * 4)
    pipe.init_buffer(work, 1024)
    sums_ub = sums.get(asc.float32)
    work_ub = work.get(asc.float32)

    # An add is cheaper than a reduction: add the tiles lane by lane, and reduce once.
    asc.duplicate(sums_ub, 0.0, tile)
    for start in range(0, share, tile):
        count = tile
        if start + count > share:
            count = share - start
        load(in_queue, x_gm[start:], count)
        x_ub = in_queue.deque(asc.float32)
        asc.add(sums_ub, sums_ub, x_ub, count)
        in_queue.free_tensor(x_ub)
    reduce(out_queue, sums_ub, work_ub, tile)

    if atomic:
        asc.set_atomic_add(asc.float32)
        store(total_gm, out_queue, 1)
        asc.set_atomic_none()
    else:
        store(partial_gm[core * SLOT :], out_queue, SLOT)
        asc.sync_all()
        if core == 0:
            values = asc.get_block_num() * SLOT
            load(in_queue, partial_gm, values)
            partial_ub = in_queue.deque(asc.float32)
            reduce(out_queue, partial_ub, work_ub, values)
            in_queue.free_tensor(partial_ub)
            store(total_gm, out_queue, 1)


@asc.jit
def load(queue: asc.TQue, source: asc.GlobalTensor, count: int):
    tensor = queue.alloc_tensor(asc.float32)
    burst = asc.DataCopyExtParams(1, count * 4, 0, 0, 0)
    no_padding = asc.DataCopyPadExtParams(asc.float32, False, 0, 0, 0)
    asc.data_copy_pad(tensor, source, burst, no_padding)
    queue.enque(tensor)


@asc.jit
def reduce(queue: asc.TQue, values: asc.LocalTensor, work: asc.LocalTensor, count: int):
    # The sum, then zeros up to a whole block.
    tensor = queue.alloc_tensor(asc.float32)
    asc.duplicate(tensor, 0.0, SLOT)
    asc.reduce_sum(tensor, values, work, count)
    queue.enque(tensor)


@asc.jit
def store(target: asc.GlobalTensor, queue: asc.TQue, count: int):
    tensor = queue.deque(asc.float32)
    asc.data_copy_pad(target, tensor, asc.DataCopyExtParams(1, count * 4, 0, 0, 0))
    queue.free_tensor(tensor)
