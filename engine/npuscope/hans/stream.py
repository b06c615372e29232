"""The bytes that the HANS codec writes, made with NumPy. docs/hans.md describes the format."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from npuscope.hans.codec import (
    BLOCK,
    BLOCKS_PER_TILE,
    FLUSH_BYTES,
    HEADER_BYTES,
    SLACK_BYTES,
    TAIL_BYTES,
    TILE,
    WIDTH_BYTES_PER_TILE,
    WORD_BITS,
    block_widths,
    core_spans,
    symbol_ranks,
    top_bytes,
)

MOST_CORES = 56
"""The header has room for no more."""

_MAGIC = 12_138
_PAYLOADS, _SPILLS = 8, 64
"""Where each core's word is in the header."""

Bytes = NDArray[np.uint8]


class Stream(NamedTuple):
    """What the encoder does not write is zero."""

    mantissa: Bytes
    fixed: Bytes
    var: Bytes


@dataclass(frozen=True)
class StreamSize:
    """The bytes of a stream that are in use, part by part. The PDF itself is not counted."""

    original: int
    mantissa: int
    ranks: int
    widths: int
    tails: int
    """With the header."""
    spilled: int

    @property
    def total(self) -> int:
        return self.mantissa + self.ranks + self.widths + self.tails + self.spilled

    @property
    def share(self) -> float:
        return self.total / self.original

    def break_even_gb_s(self, codec_us: float) -> float:
        """The link speed at which the bytes saved take as long to send as the codec takes to run."""
        return max(self.original - self.total, 0) / codec_us / 1e3


def host_bound(size: int, cores: int) -> int:
    """The room that Huawei's host takes to be enough for any `size` top bytes, on `cores` in use."""
    return size + size // BLOCK + TAIL_BYTES * cores + HEADER_BYTES


def fixed_bytes(size: ArrayLike, bytes_a_value: ArrayLike) -> NDArray[np.int64]:
    # Rounded first, so that 0.55 of a hundred is not taken for more than 55.
    return np.ceil(np.round(np.multiply(size, bytes_a_value), 3)).astype(np.int64)


def var_bytes(size: int, cores: int, room: int) -> int:
    """Enough for any data: all the values of each core whose slot would not hold them at 8 bits each."""
    spans = core_spans(size, cores)
    slot, spare = divmod(room - HEADER_BYTES, len(spans))

    def may_spill(span: slice) -> bool:
        tiles, rest = divmod((span.stop - span.start) // BLOCK, BLOCKS_PER_TILE)
        # A block position flushes in its third tile, and in every second one from there.
        words = rest * (tiles // 2) + (BLOCKS_PER_TILE - rest) * ((tiles - 1) // 2)
        needed = WIDTH_BYTES_PER_TILE * (tiles + (rest > 0)) + FLUSH_BYTES * words + SLACK_BYTES + TAIL_BYTES
        return needed > slot + spare * (span is spans[-1])

    return sum(span.stop - span.start for span in spans if may_spill(span))


def encode(tensor: NDArray[Any], pdf: NDArray[Any], cores: int, room: int, reshuff: bool = False) -> Stream:
    """`room` is the length of `fixed`. With `reshuff`, the payloads touch, and do not each start a slot."""
    symbols = top_bytes(tensor)
    ranks, widths = symbol_ranks(pdf).astype(np.uint8)[symbols], block_widths(symbols, pdf)
    spans = core_spans(len(symbols), cores)
    slot, spare = divmod(room - HEADER_BYTES, len(spans))
    fixed, var = np.zeros(room, np.uint8), np.zeros(var_bytes(len(symbols), cores, room), np.uint8)
    header, packed, spilled = fixed[:HEADER_BYTES].view("<i4"), 0, 0
    for core, span in enumerate(spans):
        own_widths = widths[span.start // BLOCK : span.stop // BLOCK]
        payload, coded = _payload(ranks[span], own_widths, slot + spare * (span is spans[-1]))
        raw = symbols[span][coded:]
        fixed[HEADER_BYTES + (packed if reshuff else core * slot) :][: len(payload)] = payload
        var[spilled:][: len(raw)] = raw
        header[_PAYLOADS + core], header[_SPILLS + core] = len(payload), len(raw)
        packed, spilled = packed + len(payload), spilled + len(raw)
    blocks = len(symbols) // BLOCK
    header[:5] = _MAGIC * len(spans), len(spans), blocks, blocks - spilled // BLOCK, spilled // BLOCK
    each = np.ravel(tensor).view(np.uint8).reshape(len(symbols), -1)
    low = each[:, :0:-1] if tensor.dtype.byteorder == ">" else each[:, :-1]
    return Stream(low.ravel(), fixed, var)


def _payload(ranks: Bytes, widths: Bytes, room: int) -> tuple[Bytes, int]:
    """One core's records and tail, and how many values they hold."""
    if room < TAIL_BYTES:
        return np.zeros(0, np.uint8), 0
    states, bits = np.zeros((BLOCKS_PER_TILE, BLOCK), np.uint32), np.zeros(BLOCKS_PER_TILE, "<i4")
    parts, used, coded = list[NDArray[Any]](), 0, 0
    while coded < len(ranks):
        tile = ranks[coded : coded + TILE].reshape(-1, BLOCK)
        width = np.zeros(BLOCKS_PER_TILE, "<u2")
        width[: len(tile)] = widths[coded // BLOCK :][: len(tile)]
        full = bits + width > WORD_BITS
        used += WIDTH_BYTES_PER_TILE + FLUSH_BYTES * int(full.sum())
        if used + SLACK_BYTES + TAIL_BYTES > room:
            break
        states <<= width[:, None]
        states[: len(tile)] += tile
        parts += [states[full].astype("<u2"), width]
        states[full] >>= WORD_BITS
        bits += width
        bits[full] -= WORD_BITS
        coded += tile.size
    return np.concatenate(
        [each.ravel().view(np.uint8) for each in (*parts, states.astype("<u2"), bits)]
    ), coded


def stream_size(mantissa: Bytes, fixed: Bytes) -> StreamSize:
    """As the stream's header says."""
    header = fixed[:HEADER_BYTES].view("<i4").astype(np.int64)
    cores, values = int(header[1]), int(header[2]) * BLOCK
    payloads, spills = header[_PAYLOADS:][:cores], header[_SPILLS:][:cores]
    coded = [span.stop - span.start for span in core_spans(values, cores)] - spills
    widths = int(np.ceil(coded / TILE).sum()) * WIDTH_BYTES_PER_TILE
    tails = int(np.count_nonzero(payloads)) * TAIL_BYTES
    ranks = int(payloads.sum()) - widths - tails
    return StreamSize(
        len(mantissa) + values, len(mantissa), ranks, widths, HEADER_BYTES + tails, int(spills.sum())
    )
