"""Small kernels of known shape. Tests load this file as kernel source. A tile is 64 float32, one repeat."""

from npuscope import asc

TILE = 64
BYTES = 4 * TILE


@asc.jit
def in_gm(address):
    tensor = asc.GlobalTensor()
    tensor.set_global_buffer(address)
    return tensor


@asc.jit
def queue_of(pipe, position, buffers):
    queue = asc.TQue(position, buffers)
    pipe.init_buffer(queue, buffers, BYTES)
    return queue


@asc.jit
def fetch(queue, source, count):
    tile = queue.alloc_tensor(asc.float32)
    asc.data_copy(tile, source, count)
    queue.enque(tile)


@asc.jit
def scale_and_store(inputs, outputs, target, factor, count):
    tile, scaled = inputs.deque(asc.float32), outputs.alloc_tensor(asc.float32)
    asc.muls(scaled, tile, factor, count)
    inputs.free_tensor(tile)
    outputs.enque(scaled)
    scaled = outputs.deque(asc.float32)
    asc.data_copy(target, scaled, count)
    outputs.free_tensor(scaled)


@asc.jit
def scale(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int, factor: float = 2.0):
    pipe = asc.TPipe()
    inputs, outputs = queue_of(pipe, asc.TPosition.VECIN, 2), queue_of(pipe, asc.TPosition.VECOUT, 2)
    for tile in range(tiles):
        at = (asc.get_block_idx() * tiles + tile) * TILE
        fetch(inputs, in_gm(x + at), TILE)
        scale_and_store(inputs, outputs, in_gm(y + at), factor, TILE)


@asc.jit
def prefetching(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    """Tile t has 8 (t + 1) elements, and is loaded before tile t - 1 is computed."""
    pipe = asc.TPipe()
    inputs, outputs = queue_of(pipe, asc.TPosition.VECIN, 2), queue_of(pipe, asc.TPosition.VECOUT, 2)
    fetch(inputs, in_gm(x), 8)
    for tile in range(tiles):
        if tile + 1 < tiles:
            fetch(inputs, in_gm(x + (tile + 1) * TILE), 8 * (tile + 2))
        scale_and_store(inputs, outputs, in_gm(y + tile * TILE), 2.0, 8 * (tile + 1))


@asc.jit
def clearing(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    """As `prefetching`, but work on a tile begins with a fill that reads none of its data."""
    pipe, scratch = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    inputs, outputs = queue_of(pipe, asc.TPosition.VECIN, 2), queue_of(pipe, asc.TPosition.VECOUT, 2)
    pipe.init_buffer(scratch, BYTES)
    fetch(inputs, in_gm(x), 8)
    for tile in range(tiles):
        if tile + 1 < tiles:
            fetch(inputs, in_gm(x + (tile + 1) * TILE), 8 * (tile + 2))
        asc.duplicate(scratch.get(asc.float32), 0.0, 1)
        scale_and_store(inputs, outputs, in_gm(y + tile * TILE), 2.0, 8 * (tile + 1))


@asc.jit
def load_only(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    pipe = asc.TPipe()
    inputs = queue_of(pipe, asc.TPosition.VECIN, 2)
    for tile in range(tiles):
        fetch(inputs, in_gm(x + tile * TILE), TILE)
        inputs.free_tensor(inputs.deque(asc.float32))


@asc.jit
def store_only(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    """Each tile is filled, then stored to both tensors."""
    pipe = asc.TPipe()
    outputs = queue_of(pipe, asc.TPosition.VECOUT, 2)
    for tile in range(tiles):
        filled = outputs.alloc_tensor(asc.float32)
        asc.duplicate(filled, 1.0, 8 * (tile + 1))
        outputs.enque(filled)
        filled = outputs.deque(asc.float32)
        asc.data_copy(in_gm(x + tile * TILE), filled, TILE)
        asc.data_copy(in_gm(y + tile * TILE), filled, TILE)
        outputs.free_tensor(filled)


@asc.jit
def row_by_row(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    """Weights are loaded once, and each tile arrives in four copies."""
    pipe = asc.TPipe()
    weights = queue_of(pipe, asc.TPosition.VECIN, 1)
    inputs, outputs = queue_of(pipe, asc.TPosition.VECIN, 2), queue_of(pipe, asc.TPosition.VECOUT, 1)
    fetch(weights, in_gm(y), 8)
    weights.free_tensor(weights.deque(asc.float32))
    for tile in range(tiles):
        rows = inputs.alloc_tensor(asc.float32)
        for row in range(4):
            asc.data_copy(rows[16 * row :], in_gm(x + tile * TILE + 16 * row), 16)
        inputs.enque(rows)
        scale_and_store(inputs, outputs, in_gm(y + tile * TILE), 2.0, TILE)


@asc.jit
def first_core_only(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    if asc.get_block_idx() == 0:
        scale(x, y, tiles, 2.0)


@asc.jit
def nothing(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    pass


@asc.jit
def two_phases(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    pipe = asc.TPipe()
    early, idle, late = (
        asc.TBuf(asc.TPosition.VECCALC),
        asc.TBuf(asc.TPosition.VECCALC),
        asc.TBuf(asc.TPosition.VECCALC),
    )
    pipe.init_buffer(early, 1024)
    pipe.init_buffer(idle, 2048)
    asc.duplicate(early.get(asc.float32), 1.0, TILE)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    pipe.reset()
    pipe.init_buffer(late, 512)
    asc.data_copy(late.get(asc.float32), in_gm(x), TILE)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(in_gm(y), late.get(asc.float32), TILE)


@asc.jit
def reread(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    """Each tile of y is twice the tile of x before it, so in place it compounds."""
    pipe = asc.TPipe()
    inputs, outputs = queue_of(pipe, asc.TPosition.VECIN, 1), queue_of(pipe, asc.TPosition.VECOUT, 1)
    for tile in range(tiles - 1):
        fetch(inputs, in_gm(x + tile * TILE), TILE)
        scale_and_store(inputs, outputs, in_gm(y + (tile + 1) * TILE), 2.0, TILE)
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)


@asc.jit
def overflowing(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    pipe, huge = asc.TPipe(), asc.TBuf(asc.TPosition.VECCALC)
    queue_of(pipe, asc.TPosition.VECIN, 2)
    pipe.init_buffer(huge, 1 << 20)


@asc.jit
def overrunning(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    scale(x, y, 2 * tiles, 2.0)


@asc.jit
def stuck(x: asc.GlobalAddress, y: asc.GlobalAddress, tiles: int):
    asc.wait_flag(asc.HardEvent.MTE2_V, 3)  # never set
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
