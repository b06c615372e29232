"""The parts that the browser can ask for, and the bytes that carry an answer."""

import struct
from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np

from npuscope.live import bands, instructions, memory, pictures, sums
from npuscope.live.question import Question
from npuscope.record import Record

PARTS: dict[str, Callable[[Record, Question], dict[str, Any]]] = {
    "cores": bands.all_cores,
    "core": bands.one_core,
    "path": bands.critical_path,
    "ub": memory.holdings,
    "picture": pictures.picture,
    "sums": sums.sums,
    "instruction": instructions.one,
}

_ALIGNMENT = 8


def packed(answer: dict[str, Any]) -> bytes:
    """The length of some JSON, that JSON, and the arrays that it points to, each ready for a typed array."""
    blocks = bytearray()

    def point_to(value: Any) -> Any:
        if not isinstance(value, np.ndarray):
            return value.item()
        pointer = {"array": value.dtype.name, "offset": len(blocks), "length": value.size}
        blocks.extend(value.tobytes() + bytes(-value.nbytes % _ALIGNMENT))
        return pointer

    head = msgspec.json.encode(answer, enc_hook=point_to)
    head += b" " * (-len(head) % _ALIGNMENT)
    return struct.pack("<Q", len(head)) + head + blocks
