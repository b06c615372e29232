"""Messages between npuscope and its workers: pickles, with their arrays beside them."""

import io
import pickle
import socket
import struct
from typing import Any

import numpy as np


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        """NumPy would copy an array of bfloat16, which has no buffer format, but not a view of its bits."""
        if isinstance(value, np.ndarray) and value.dtype.isbuiltin == 2:
            return np.ndarray.view, (value.view(f"u{value.itemsize}"), value.dtype)
        return NotImplemented


def send(connection: socket.socket, message: Any) -> None:
    """Arrays go from their own memory, without a copy."""
    buffers: list[pickle.PickleBuffer] = []
    _Pickler(pickled := io.BytesIO(), 5, buffer_callback=buffers.append).dump(message)
    parts = [pickled.getbuffer(), *(buffer.raw() for buffer in buffers)]
    connection.sendall(struct.pack(f"{len(parts) + 1}q", len(parts), *(part.nbytes for part in parts)))
    for part in parts:
        connection.sendall(part)


def receive(connection: socket.socket) -> Any:
    def read(nbytes: int) -> Any:
        content = np.empty(nbytes, np.uint8)
        rest = content.data
        while rest:
            received = connection.recv_into(rest, 0, socket.MSG_WAITALL)
            if not received:
                raise EOFError
            rest = rest[received:]
        return content

    sizes = read(8 * int(read(8).view(np.int64)[0])).view(np.int64)
    pickled, *buffers = (read(int(size)) for size in sizes)
    return pickle.loads(pickled, buffers=buffers)
