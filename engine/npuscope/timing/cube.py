"""Cycles that each form spends on the Cube core's own pipes, by Huawei's tables of their peak rates."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.architecture import Kinds, Memory
from npuscope.machine.cube import FRACTAL, SIDE
from npuscope.machine.isa import Arch, Op
from npuscope.machine.views import ADDRESS, DST, SRC1, View
from npuscope.timing.chip import Chip

_BITS = np.array([dtype.bits for dtype in DType])
_ELEMENTS_A_CYCLE = 64
"""Fixpipe converts no more, however narrow they come out."""
_SLOWEST_WINDOW = 14
"""More cycles for a fractal, when no two of its rows are read together."""


def is_cube_work(forms: NDArray[Any]) -> NDArray[np.bool_]:
    """By form: whether it is an Mmad, or moves something to or from the Cube's memories."""
    return np.asarray((forms["matrices"] > 0) | (forms["op"] == Op.MMAD))


def on_cube_core(forms: NDArray[Any]) -> NDArray[np.bool_]:
    return np.asarray(forms["absent_from"] == Kinds.VECTOR)


def rows_in_gm(forms: NDArray[Any], views: NDArray[Any]) -> NDArray[np.int64]:
    """By form: the bursts of a Cube core's copy. Each row that is cut into fractals is one, gap or no gap."""
    return np.where(forms["op"] == Op.ND_TO_NZ, forms["m"], views["rounds"][:, ADDRESS] * on_cube_core(forms))


def peak_products(forms: NDArray[Any], chip: Chip) -> NDArray[np.float64]:
    """By form: the multiply-adds that the Cube does in a cycle, on the types of an Mmad."""
    exact_float32 = (forms["src_dtype"] == DType.FLOAT32) & (forms["hf32"] == 0)
    return np.where(exact_float32, chip.cube_float32_macs, chip.cube_macs * 16 / _BITS[forms["src_dtype"]])


def fractal_products(forms: NDArray[Any], views: NDArray[Any]) -> NDArray[np.int64]:
    """An Mmad's whole fractals count. B says how many there are, and is half as deep if it is sparse."""
    right = View.of_columns(views[:, SRC1])
    return np.asarray(-(-forms["m"] // SIDE) * SIDE * right.rounds * right.lanes)


def _mmad_cycles(forms: NDArray[Any], views: NDArray[Any], chip: Chip) -> NDArray[np.float64]:
    products = fractal_products(forms, views)
    return np.asarray(products / peak_products(forms, chip) + chip.mmad_cycles * (products > 0))


def _window_cycles(forms: NDArray[Any]) -> NDArray[np.int64]:
    """More cycles for each fractal of a LoadData whose window skips columns, or goes on in the next row."""
    stride, rows = forms["window_stride"], forms["window_rows"]
    more = np.minimum(2 * stride - 2 + rows * (rows > 1), _SLOWEST_WINDOW)
    return np.where(stride == 0, 0, np.where(np.isin(stride, (1, 2, 4, 8)), more, _SLOWEST_WINDOW))


def rate_figures(forms: NDArray[Any], views: NDArray[Any]) -> NDArray[np.str_]:
    """By form: the figure that sets the pace of such work, if it stays off GM."""
    target = views["memory"][:, DST]
    exact_float32 = (forms["src_dtype"] == DType.FLOAT32) & (forms["hf32"] == 0)
    choices = {
        "cube_float32_macs": (forms["op"] == Op.MMAD) & exact_float32,
        "cube_macs": forms["op"] == Op.MMAD,
        "fixpipe_bytes_per_cycle": forms["op"] == Op.FIXPIPE,
        "l0b_bytes_per_cycle": target == Memory.L0B,
        "l0a_bytes_per_cycle": np.isin(target, (Memory.L0A, Memory.L1, Memory.UB)),
    }
    return np.select(list(choices.values()), list(choices), "table_bytes_per_cycle")


def cycles(forms: NDArray[Any], views: NDArray[Any], chip: Chip) -> NDArray[np.float64]:
    """By form: how long the Cube's work holds its pipe. For a copy to or from GM, it is the least."""
    figures, target = rate_figures(forms, views), View.of_columns(views[:, DST])
    rate = np.ones(len(forms))
    for figure in np.unique(figures):
        rate[figures == figure] = getattr(chip, figure)
    if chip.arch is Arch.A5:
        rate[forms["op"] == Op.LOAD_TRANSPOSED] /= 2
    elements = forms["matrices"] * forms["m"] * forms["n"]
    nbytes = elements * np.where(target.memory, target.bits, views["bits"][:, ADDRESS]) / 8
    moving = nbytes / rate + nbytes / FRACTAL * _window_cycles(forms) + chip.l1_copy_cycles
    converting = np.maximum(moving, elements / _ELEMENTS_A_CYCLE + chip.l1_copy_cycles)
    kinds = [
        forms["op"] == Op.MMAD,
        forms["op"] == Op.FIXPIPE,
        (forms["matrices"] > 0) & (forms["gm_bytes"] == 0),
    ]
    return np.select(kinds, [_mmad_cycles(forms, views, chip), converting, moving], 0.0)
