"""The float32 matrix product of SciPy's BLAS, for compiled code."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address
from threadpoolctl import ThreadpoolController

from npuscope.machine.architecture import Mix
from npuscope.machine.units.memory import call_at
from npuscope.support.jit import inlined, view

_AS_IT_IS, _TRANSPOSED = ord("N"), ord("T")


@cache
def sgemm_address() -> int:
    return int(get_cython_function_address("scipy.linalg.cython_blas", "sgemm"))


@cache
def _controller() -> ThreadpoolController:
    sgemm_address()
    return ThreadpoolController()


def one_blas_thread(mix: Mix) -> AbstractContextManager[Any]:
    """A tile is too small to share out, and idle threads would spin."""
    return _controller().limit(limits=1, user_api="blas") if mix.cubes else nullcontext()


@inlined
def multiply(sgemm: int, room: int, c: int, a: int, b: int, sizes: tuple[int, int, int], pitch: int) -> None:
    """C[m, n] = A[m, k] × B[n, k]ᵀ, with the rows of A and B `pitch` apart. `room` is for the arguments."""
    whole, real = view(room, 6, np.int32), view(room + 24, 2, np.float32)
    whole[0], whole[1], whole[2], whole[3], whole[4], whole[5] = (
        _TRANSPOSED,
        _AS_IT_IS,
        sizes[2],
        sizes[0],
        sizes[1],
        pitch,
    )
    real[0], real[1] = 1.0, 0.0
    n, rows_apart = room + 8, room + 20
    call_at(
        sgemm,
        (room, room + 4, n, room + 12, room + 16, room + 24, b, rows_apart, a, rows_apart, room + 28, c, n),
    )
