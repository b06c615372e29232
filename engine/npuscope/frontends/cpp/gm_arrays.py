"""The arrays that a kernel's own code declares `__gm__`. Each is one more tensor of the launch."""

import ctypes
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.call import gm_address

_WORD = ctypes.c_int64
_PLACE = ctypes.CFUNCTYPE(_WORD, ctypes.c_char_p, ctypes.c_void_p, ctypes.c_size_t, _WORD)


@contextmanager
def added_to(
    tensors: dict[str, NDArray[Any]], runtime: ctypes.CDLL, placed: dict[tuple[bytes, int], int]
) -> Iterator[None]:
    """Those of the library that is loaded meanwhile. It shares what the other side's has `placed`."""
    seen = Counter[bytes]()

    def place(name: bytes, values: int, nbytes: int, dtype: int) -> int:
        seen[name] += 1
        if (name, seen[name]) not in placed:
            free = name.decode()
            while free in tensors:
                free += "_"
            tensors[free] = np.frombuffer(ctypes.string_at(values, nbytes), DType(dtype).numpy)
            placed[name, seen[name]] = gm_address(len(tensors) - 1)
        return placed[name, seen[name]]

    callback = _PLACE(place)
    ctypes.c_void_p.in_dll(runtime, "npuscope_place_in_gm").value = ctypes.cast(
        callback, ctypes.c_void_p
    ).value
    yield
