"""Fills one buffer with ones, and stores it over the core's share of y."""

from npuscope import asc


class Tiling(asc.Struct):
    formerNum = asc.Field(asc.uint32)
    formerLength = asc.Field(asc.uint32)
    formerTileNum = asc.Field(asc.uint32)
    formerTileLength = asc.Field(asc.uint32)
    formerLastTileLength = asc.Field(asc.uint32)
    tailNum = asc.Field(asc.uint32)
    tailLength = asc.Field(asc.uint32)
    tailTileNum = asc.Field(asc.uint32)
    tailTileLength = asc.Field(asc.uint32)
    tailLastTileLength = asc.Field(asc.uint32)


@asc.jit
def ones_like(x: asc.GlobalAddress, y: asc.GlobalAddress, tiling: Tiling) -> None:
    # The first cores ("former") take one element more than the others ("tail").
    core = asc.number(asc.get_block_idx(), asc.int64)
    if core < tiling.formerNum:
        first = core * tiling.formerLength
        tiles, tile_length, last_length = (
            tiling.formerTileNum,
            tiling.formerTileLength,
            tiling.formerLastTileLength,
        )
    else:
        # Upstream's product has 32 bits, and wraps past 2³² elements.
        former_total = (tiling.formerNum * tiling.formerLength) & 0xFFFF_FFFF
        first = former_total + (core - tiling.formerNum) * tiling.tailLength
        tiles, tile_length, last_length = tiling.tailTileNum, tiling.tailTileLength, tiling.tailLastTileLength

    dtype = asc.int8 if y.dtype == asc.bit else y.dtype
    y_gm = asc.GlobalTensor()
    y_gm.set_global_buffer(y.reinterpret_cast(dtype) + first)
    pipe = asc.TPipe()
    ones_buffer = asc.TBuf(asc.TPosition.VECOUT)
    pipe.init_buffer(ones_buffer, tile_length * dtype.sizeof())
    ones = ones_buffer.get(dtype)

    if dtype.sizeof() == 1:
        # The chip has no 8-bit fill, so each lane holds two ones.
        asc.duplicate(ones.reinterpret_cast(asc.uint16), 0x0101, (tile_length + 1) // 2)
    elif dtype == asc.bfloat16:
        asc.duplicate(ones.reinterpret_cast(asc.uint16), 0x3F80, tile_length)
    else:
        asc.duplicate(ones, 1, tile_length)

    for tile in range(tiles):
        store(y_gm[tile_length * tile :], ones, tile_length if tile < tiles - 1 else last_length)


@asc.jit
def store(target: asc.GlobalTensor, ones: asc.LocalTensor, length: int) -> None:
    # Only the first store needs this wait for the fill.
    event = asc.get_tpipe_ptr().fetch_event_id(asc.HardEvent.V_MTE3)
    asc.set_flag(asc.HardEvent.V_MTE3, event)
    asc.wait_flag(asc.HardEvent.V_MTE3, event)

    size = length * ones.dtype.sizeof()
    if size % 32 == 0:
        asc.data_copy(target, ones, length)
    else:
        asc.data_copy_pad(target, ones, asc.DataCopyExtParams(1, size))
