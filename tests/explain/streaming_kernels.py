"""Kernels that load each row only when they need it, beside their twins that load a row ahead."""

from npuscope import asc

ROWS, WIDTH = 24, 4096


@asc.jit
def in_gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def hand_over(event: asc.ConstExpr[asc.HardEvent]):
    asc.set_flag(event, 7)
    asc.wait_flag(event, 7)  # flag


@asc.jit
def load(local, address, row):
    asc.data_copy(local, in_gm(address + row * WIDTH), WIDTH)


@asc.jit
def fetch(queue, address, row):
    local = queue.alloc_tensor(asc.float32)
    load(local, address, row)
    queue.enque(local)


@asc.jit
def scale_and_store(total, work, results, y, row):
    """The scalar pipe waits for the row's first element, and so cannot issue the next row's loads."""
    asc.mul(work, total, total, WIDTH)
    hand_over(asc.HardEvent.V_S)
    factor = work.get_value(0)
    result = results.alloc_tensor(asc.float32)
    asc.muls(result, total, factor, WIDTH)
    results.enque(result)
    result = results.deque(asc.float32)
    asc.data_copy(in_gm(y + row * WIDTH), result, WIDTH)
    results.free_tensor(result)


@asc.jit
def late(x, residual, y, spare: asc.ConstExpr[int], is_used: asc.ConstExpr[int]):
    """The residual borrows the work buffer. `spare` bytes of UB are reserved besides."""
    pipe = asc.TPipe()
    inputs, results = asc.TQue(asc.TPosition.VECIN, 1), asc.TQue(asc.TPosition.VECOUT, 1)
    totals, scratch = asc.TBuf(asc.TPosition.VECCALC), asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, 1, 4 * WIDTH)
    pipe.init_buffer(results, 1, 4 * WIDTH)
    pipe.init_buffer(totals, 4 * WIDTH)
    pipe.init_buffer(scratch, 4 * WIDTH + spare)
    total, work = totals.get(asc.float32), scratch.get(asc.float32)
    if is_used:
        asc.duplicate(work[WIDTH + spare // 4 - 8 :], 0.0, 8)
    for row in range(ROWS):
        first = inputs.alloc_tensor(asc.float32)
        load(first, x, row)  # x
        load(work, residual, row)  # residual
        inputs.enque(first)
        first = inputs.deque(asc.float32)
        asc.add(total, first, work, WIDTH)
        inputs.free_tensor(first)
        scale_and_store(total, work, results, y, row)
        hand_over(asc.HardEvent.V_MTE2)


@asc.jit
def ahead(x, residual, y, buffers: asc.ConstExpr[int]):
    pipe = asc.TPipe()
    inputs, residuals = asc.TQue(asc.TPosition.VECIN, 2), asc.TQue(asc.TPosition.VECIN, 2)
    results = asc.TQue(asc.TPosition.VECOUT, 1)
    totals = asc.TBuf(asc.TPosition.VECCALC)
    pipe.init_buffer(inputs, 2, 4 * WIDTH)
    pipe.init_buffer(residuals, 2, 4 * WIDTH)
    pipe.init_buffer(results, buffers, 4 * WIDTH)
    pipe.init_buffer(totals, 4 * WIDTH)
    total = totals.get(asc.float32)
    fetch(inputs, x, 0)
    fetch(residuals, residual, 0)
    for row in range(ROWS):
        if row + 1 < ROWS:
            fetch(inputs, x, row + 1)
            fetch(residuals, residual, row + 1)
        first, work = inputs.deque(asc.float32), residuals.deque(asc.float32)
        asc.add(total, first, work, WIDTH)
        inputs.free_tensor(first)
        scale_and_store(total, work, results, y, row)
        residuals.free_tensor(work)


@asc.jit
def by_flags(x, order, y, source: asc.ConstExpr[str]):
    """No queues. Its rows come in turn, in the order that `order` gives, or from its own last result."""
    data, result = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, WIDTH), scratch_at(4 * WIDTH)
    for row in range(ROWS):
        if source == "order":
            load(data, x, in_gm(order).get_value(row))
        elif source == "result":
            load(data, y, (row + ROWS - 1) % ROWS)
        else:
            load(data, x, row)
        hand_over(asc.HardEvent.MTE2_V)
        if source == "registers":
            with asc.reg.vector_function():
                left, values = WIDTH, asc.reg.RegTensor(asc.float32)
                for start in range(0, WIDTH, 64):
                    mask, left = asc.reg.update_mask(asc.float32, left)
                    asc.reg.load_aligned(values, data[start:])
                    asc.reg.abs(values, values, mask)
                    asc.reg.store_aligned(result[start:], values, mask)
        else:
            asc.abs(result, data, WIDTH)
        hand_over(asc.HardEvent.V_MTE3)
        asc.data_copy(in_gm(y + row * WIDTH), result, WIDTH)
        hand_over(asc.HardEvent.MTE3_MTE2)


@asc.jit
def scratch_at(address):
    return asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, address, WIDTH)
