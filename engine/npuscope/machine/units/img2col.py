"""Expands a feature map in L1 into the rows of a matrix."""

from typing import Any

import numpy as np

from npuscope.machine.cube import SIDE
from npuscope.machine.isa import BLOCK, Op
from npuscope.machine.state import CORE, STAGE, Outcome
from npuscope.machine.trace import FORM
from npuscope.machine.units.memory import address_of, move_bytes
from npuscope.machine.units.reshape import GIVEN_AT, given_record, move_matrices
from npuscope.support.jit import inlined, routine, view

_GIVEN = given_record(Op.LOAD_3D, "fmatrix", "repeat")


@inlined
def feature_map(fmatrix: int) -> tuple[int, int, int, int, int, int]:
    """Its width and height, and its padding on the left, right, top and bottom."""
    pads = fmatrix >> 32
    return (
        fmatrix & 0xFFFF,
        fmatrix >> 16 & 0xFFFF,
        pads & 255,
        pads >> 8 & 255,
        pads >> 16 & 255,
        pads >> 24 & 255,
    )


@inlined
def repeats_of(register: int) -> tuple[int, int, int]:
    """Their stride, their number, and whether they go along K."""
    return register & 0xFFFF, register >> 16 & 255, register >> 24 & 1


@inlined
def output_size(padded: int, taps: int, dilation: int, stride: int) -> int:
    return (padded - (taps - 1) * dilation - 1) // stride + 1 if stride else 0


@routine(CORE, FORM, int)
def img2col(core: Any, form: Any, padding: int) -> int:
    given = view(address_of(form) + GIVEN_AT, 1, _GIVEN)[0]
    across, down, left, right, top, bottom = feature_map(given.fmatrix)
    stride, _, along_k = repeats_of(given.repeat)
    out_w = output_size(across + left + right, given.filter_w, given.dilation_w, given.stride_w)
    out_h = output_size(down + top + bottom, given.filter_h, given.dilation_h, given.stride_h)
    width, taps = 8 * BLOCK // form.element_bits, given.filter_w * given.filter_h
    # The register holds 16 bits of padding, or 32 for elements of that size.
    pad = view(core.scratch + STAGE, BLOCK // 2, np.uint16)
    for half in range(len(pad)):
        pad[half] = padding >> (16 * (half & 1) if form.element_bits == 32 else 0)
    written = core.matrices
    for repeat in range(form.matrices):
        for column in range(form.n // width):
            plane, tap = divmod(given.k_start // width + column + repeat * stride * along_k, taps)
            for row in range(form.m):
                line, place = divmod(given.m_start + row + repeat * stride * SIDE * (1 - along_k), out_w)
                y = line * given.stride_h + tap // given.filter_w * given.dilation_h - top
                x = place * given.stride_w + tap % given.filter_w * given.dilation_w - left
                source = core.scratch + STAGE
                if line < out_h and 0 <= y < down and 0 <= x < across and plane * width < given.channels:
                    byte = plane * form.burst_bytes + (y * across + x) * BLOCK
                    source = (
                        core.ub
                        + form.src0
                        + ((form.left_pad + byte) % form.right_pad if form.right_pad else byte)
                    )
                move_bytes(written, source, BLOCK)
                written += BLOCK
    move_matrices(form, core.ub + form.dst, core.matrices, form.element_bits)
    return Outcome.FINE.value
