"""Puts each tensor at the very address that the machine knows it by, so that a kernel's raw pointers work."""

import ctypes
import mmap

import numpy as np
from numpy.typing import NDArray

from npuscope.machine.call import gm_address

_libc = ctypes.CDLL(None)
_libc.mmap.argtypes = (
    ctypes.c_void_p,
    ctypes.c_size_t,
    ctypes.c_int,
    ctypes.c_int,
    ctypes.c_int,
    ctypes.c_long,
)
_libc.mmap.restype = ctypes.c_ssize_t
_libc.munmap.argtypes = (ctypes.c_void_p, ctypes.c_size_t)
_libc.madvise.argtypes = (ctypes.c_void_p, ctypes.c_size_t, ctypes.c_int)


class _Mapping:
    """Where the address is not to be had, the system picks another, and only raw pointers suffer."""

    def __init__(self, wanted: int, nbytes: int) -> None:
        access, kind = mmap.PROT_READ | mmap.PROT_WRITE, mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS
        self._address, self._nbytes = _libc.mmap(wanted, nbytes, access, kind, -1, 0), nbytes
        if self._address == -1:
            raise MemoryError
        _libc.madvise(self._address, nbytes, mmap.MADV_HUGEPAGE)
        self.__array_interface__ = {
            "shape": (nbytes,),
            "typestr": "|u1",
            "data": (self._address, False),
            "version": 3,
        }

    def __del__(self) -> None:
        if self._address != -1:
            _libc.munmap(self._address, self._nbytes)


def map_tensor(number: int, nbytes: int) -> NDArray[np.uint8]:
    return np.asarray(_Mapping(gm_address(number), nbytes))
