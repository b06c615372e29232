"""The arrays that a kernel's own code declares `__gm__`. Each is one more tensor of the launch."""

import ctypes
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
def added_to(tensors: dict[str, NDArray[Any]], runtime: ctypes.CDLL) -> Iterator[None]:
    """Those of the kernel that is loaded meanwhile."""

    def place(name: bytes, values: int, nbytes: int, dtype: int) -> int:
        free = name.decode()
        while free in tensors:
            free += "_"
        tensors[free] = np.frombuffer(ctypes.string_at(values, nbytes), DType(dtype).numpy)
        return gm_address(len(tensors) - 1)

    callback = _PLACE(place)
    ctypes.c_void_p.in_dll(runtime, "npuscope_place_in_gm").value = ctypes.cast(
        callback, ctypes.c_void_p
    ).value
    yield
