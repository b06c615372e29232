"""Messages between npuscope and its workers: pickles, with their arrays and open files beside them."""

import io
import os
import pickle
import socket
import struct
from typing import IO, Any

import numpy as np

from npuscope.support.mappings import file_of, mapped


class _Pickler(pickle.Pickler):
    def __init__(self, pickled: io.BytesIO) -> None:
        self.buffers: list[pickle.PickleBuffer] = []
        self.files: list[int] = []
        super().__init__(pickled, 5, buffer_callback=self.buffers.append)

    def persistent_id(self, value: Any) -> Any:
        """A column that is a whole file goes as that file."""
        if not isinstance(value, np.ndarray) or value.strides != (value.itemsize,):
            return None
        if not (file := file_of(value)) or os.fstat(file.fileno()).st_size != value.nbytes:
            return None
        self.files.append(file.fileno())
        return len(self.files) - 1, value.dtype

    def reducer_override(self, value: Any) -> Any:
        """NumPy would copy an array of bfloat16, which has no buffer format, but not a view of its bits."""
        if isinstance(value, np.ndarray) and value.dtype.isbuiltin == 2:
            return np.ndarray.view, (value.view(f"u{value.itemsize}"), value.dtype)
        return NotImplemented


class _Unpickler(pickle.Unpickler):
    files: list[IO[bytes]]

    def persistent_load(self, pid: Any) -> Any:
        number, dtype = pid
        return mapped(self.files[number], dtype)


def send(connection: socket.socket, message: Any) -> None:
    """Arrays go from their own memory, without a copy."""
    pickler = _Pickler(pickled := io.BytesIO())
    pickler.dump(message)
    parts = [pickled.getbuffer(), *(buffer.raw() for buffer in pickler.buffers)]
    sizes = len(parts), len(pickler.files), *(part.nbytes for part in parts)
    connection.sendall(struct.pack(f"{len(sizes)}q", *sizes))
    for part in parts:
        connection.sendall(part)
    for descriptor in pickler.files:
        socket.send_fds(connection, [b"."], [descriptor])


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

    def read_file() -> IO[bytes]:
        if not (descriptors := socket.recv_fds(connection, 1, 1)[1]):
            raise EOFError
        return os.fdopen(descriptors[0], "r+b", buffering=0)

    parts, files = read(16).view(np.int64).tolist()
    pickled, *buffers = (read(int(size)) for size in read(8 * parts).view(np.int64))
    unpickler = _Unpickler(io.BytesIO(pickled), buffers=buffers)
    unpickler.files = [read_file() for _ in range(files)]
    return unpickler.load()
