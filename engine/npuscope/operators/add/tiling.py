"""The host tiling of `add`."""

from npuscope.dtypes import DType
from npuscope.machine.isa import BLOCK
from npuscope.support.errors import InputError
from npuscope.support.integers import ceil_div
from npuscope.support.translation import tr

_QUEUES = 3


def add_tiling(size: int, dtype: DType, cores: int, ub_bytes: int, tile: int, buffers: int) -> dict[str, int]:
    """Equal shares of whole 32-byte blocks; the last core takes what is left."""
    per_block = BLOCK // dtype.size
    largest = ub_bytes // (_QUEUES * buffers * BLOCK) * per_block
    if tile > largest:
        raise InputError(
            tr(
                "{buffers} buffers of {tile:,} {dtype} do not fit the {ub_bytes:,} bytes of UB. The "
                "largest tile that fits is {largest}.",
                buffers=_QUEUES * buffers,
                tile=tile,
                dtype=dtype,
                ub_bytes=ub_bytes,
                largest=largest,
            )
        )
    share = max(1, ceil_div(size, cores * per_block)) * per_block
    return {"total_length": size, "block_length": share, "tile_length": tile, "buffer_num": buffers}
