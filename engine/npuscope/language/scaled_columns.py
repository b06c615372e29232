"""A Fixpipe with a scale for each column, in the kernel language. Kernels cannot name these."""

from npuscope.language.copies import data_copy
from npuscope.language.cube import set_fix_pipe_config
from npuscope.language.cube_params import FixpipeParamsV220
from npuscope.language.datatypes import uint64
from npuscope.language.enums import PipeID, TPosition
from npuscope.language.intrinsic import kernel_only
from npuscope.language.params import DataCopyParams
from npuscope.language.special import is_on_950
from npuscope.language.sync import pipe_barrier
from npuscope.language.tensors import BaseTensor, LocalTensor

_SIDE = 16
"""The columns of a fractal, whose scales are one unit of a copy to the Fixpipe buffer."""


def send_columns(
    dst: BaseTensor, src: LocalTensor, params: FixpipeParamsV220, as_rows: bool, columns: int
) -> None:
    """The instruction alone."""
    kernel_only()


def fixpipe_by_columns(
    dst: BaseTensor, src: LocalTensor, scales: LocalTensor, params: FixpipeParamsV220, as_rows: bool
) -> None:
    """The Fixpipe buffer holds only so many scales. A wider result goes out in parts of half that."""
    most = 1024 if is_on_950() else 256
    part = most if params.n_size <= most else most // 2
    held = LocalTensor(uint64, TPosition.C2PIPE2GM, 0, 0)
    for first in range(0, params.n_size, part):
        columns = min(part, params.n_size - first)
        units = (columns + _SIDE - 1) // _SIDE
        data_copy(held, scales.reinterpret_cast(uint64)[first:], DataCopyParams(1, units, 0, 0))
        set_fix_pipe_config(held)
        pipe_barrier(PipeID.PIPE_FIX)
        at = first if as_rows else first // _SIDE * params.dst_stride * 32 // dst.dtype.sizeof()
        send_columns(dst[at:], src[first * params.src_stride :], params, as_rows, columns)
