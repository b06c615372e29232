"""The size that the HANS codec gives a tensor, worked out exactly and without encoding it.

The codec ranks the top bytes by frequency and stores each block of 64 ranks at the bit width of its
largest. The other bytes of each element are stored as they are. docs/hans.md describes the format.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType

DTYPES = (DType.BFLOAT16, DType.FLOAT16, DType.FLOAT32)
BINS = 256
BLOCK = 64
"""Values that share a bit width in the codec. Cores get whole blocks."""
TILE = 4096
CORE_SHARE = 32_768
"""The host takes one core for this many values, so it is also the shortest input."""
HEADER_BYTES = 512
TAIL_BYTES = 8448
"""The coder's state, which ends each core's payload."""

BLOCKS_PER_TILE = TILE // BLOCK
WORD_BITS = 16
FLUSH_BYTES = 2 * BLOCK
WIDTH_BYTES_PER_TILE = 2 * BLOCKS_PER_TILE
SLACK_BYTES = 128
"""What the encoder wants free beyond a tile's record and the tail."""
# NumPy widens indices to 64 bits; pieces of this size keep that copy in the cache.
_PIECE = 1 << 16


@dataclass(frozen=True, eq=False)
class CompressedSize:
    """The bytes that the codec uses, part by part, when nothing spills. The PDF itself is not counted."""

    original: int
    mantissa: int
    """All but the top byte of each element, stored unchanged."""
    ranks: int
    """The packed ranks that were flushed."""
    widths: int
    tails: int
    """Each core's final coder state, and the header."""
    blocks_by_width: NDArray[np.int64]
    """How many blocks of 64 values take 0 to 8 bits a value."""
    flushes: tuple[NDArray[np.uint8], ...]
    """By core and tile: how many blocks write a word."""

    @property
    def values(self) -> int:
        return self.original - self.mantissa

    @property
    def total(self) -> int:
        return self.mantissa + self.ranks + self.widths + self.tails

    @property
    def ratio(self) -> float:
        return self.original / self.total

    def spilled(self, fixed_bytes: NDArray[np.int64]) -> NDArray[np.int64]:
        """For each size of `fixed`: the values that do not fit, and go to `var` as one raw byte each.

        A core codes tiles while its slot has room, and spills all from the first that it refuses.
        """
        cores = len(self.flushes)
        slot, spare = np.divmod(fixed_bytes - HEADER_BYTES, cores)
        spilled = np.zeros_like(slot)
        for core, span in enumerate(core_spans(self.values, cores)):
            records = WIDTH_BYTES_PER_TILE + FLUSH_BYTES * self.flushes[core].astype(np.int64)
            needed = records.cumsum() + SLACK_BYTES + TAIL_BYTES
            coded = np.searchsorted(needed, slot + spare * (core == cores - 1), side="right")
            spilled += np.maximum(span.stop - span.start - coded * TILE, 0)
        return spilled


def core_spans(size: int, cores: int) -> list[slice]:
    """The values that each core gets. The last core also takes the blocks left over."""
    used = min(size // CORE_SHARE, cores)
    starts = [core * (size // BLOCK // used) * BLOCK for core in range(used)]
    return [slice(start, end) for start, end in zip(starts, [*starts[1:], size], strict=True)]


def top_bytes(tensor: NDArray[Any]) -> NDArray[np.uint8]:
    """The most significant byte of each element, flattened. A view, if the tensor is contiguous."""
    width = tensor.dtype.itemsize
    top = 0 if tensor.dtype.byteorder == ">" else width - 1
    return np.ravel(tensor).view(np.uint8)[top::width]


def histogram(symbols: NDArray[np.uint8]) -> NDArray[np.int64]:
    counts = np.zeros(BINS, np.int64)
    for start in range(0, len(symbols), _PIECE):
        counts += np.bincount(symbols[start : start + _PIECE], minlength=BINS)
    return counts


def entropy_bits(pdf: NDArray[Any]) -> float:
    """The Shannon entropy of a histogram, in bits a symbol."""
    shares = pdf[pdf > 0] / pdf.sum()
    return float(shares @ np.log2(1 / shares))


def symbol_ranks(pdf: NDArray[Any]) -> NDArray[np.int64]:
    """Each symbol's place by falling count. Ties go to the lower byte."""
    return np.argsort(np.argsort(-pdf.astype(np.int64), kind="stable"))


def block_widths(symbols: NDArray[np.uint8], pdf: NDArray[Any]) -> NDArray[np.uint8]:
    """The bits a value that each block of 64 is coded with."""
    width_of = np.array([max(1, int(rank).bit_length()) for rank in symbol_ranks(pdf)], np.uint8)
    widths = np.empty(len(symbols) // BLOCK, np.uint8)
    for start in range(0, len(symbols), _PIECE):
        blocks = width_of.take(symbols[start : start + _PIECE]).reshape(-1, BLOCK)
        widths[start // BLOCK :][: len(blocks)] = blocks.max(axis=1)
    return widths


def compressed_size(tensor: NDArray[Any], cores: int, pdf: NDArray[Any] | None = None) -> CompressedSize:
    """For a tensor that `hans_pdf` takes, on up to `cores` cores. `pdf` defaults to the tensor's own."""
    symbols = top_bytes(tensor)
    widths = block_widths(symbols, histogram(symbols) if pdf is None else pdf)
    spans = core_spans(len(symbols), cores)
    flushes = []
    for span in spans:
        own = widths[span.start // BLOCK : span.stop // BLOCK]
        by_tile = np.pad(own, (0, -len(own) % BLOCKS_PER_TILE)).reshape(-1, BLOCKS_PER_TILE)
        # A block position flushes a word when it holds more than 16 bits, so its last word is in the tail.
        words = ((by_tile.cumsum(axis=0, dtype=np.int32) - 1) // WORD_BITS).sum(axis=1)
        flushes.append(np.diff(words, prepend=0).astype(np.uint8))
    return CompressedSize(
        original=tensor.nbytes,
        mantissa=tensor.nbytes - tensor.size,
        ranks=sum(int(own.sum()) for own in flushes) * FLUSH_BYTES,
        widths=sum(map(len, flushes)) * WIDTH_BYTES_PER_TILE,
        tails=HEADER_BYTES + len(spans) * TAIL_BYTES,
        blocks_by_width=np.bincount(widths, minlength=9),
        flushes=tuple(flushes),
    )
