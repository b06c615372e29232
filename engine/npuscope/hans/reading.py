"""Reads a model one tensor at a time, and keeps only what its verdict needs."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.tensors import StoredTensor
from npuscope.hans.codec import (
    BLOCK,
    CORE_SHARE,
    DTYPES,
    CompressedSize,
    compressed_size,
    histogram,
    top_bytes,
)
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress
from npuscope.support.translation import marked, tr


@dataclass(frozen=True, eq=False)
class Reading:
    """What is known of one tensor. Only floats have a `pdf`, and only those that HANS takes a `size`."""

    tensor: StoredTensor
    dtype: DType | None
    refusal: str
    pdf: NDArray[np.int64] | None = None
    size: CompressedSize | None = None
    """With the tensor's own PDF."""
    with_pooled_pdf: int = 0
    """Compressed bytes with the PDF of the whole model."""
    with_first_pdf: int = 0

    @property
    def original_bytes(self) -> int:
        if self.dtype is not None:
            return self.tensor.size * self.dtype.bits // 8
        # A dtype that npuscope lacks has its width in its name, as F8_E4M3 does.
        bits = re.search(r"\d+", self.tensor.stored_as)
        return self.tensor.size * max(int(bits[0]) if bits else 8, 8) // 8


def converted(tensors: Mapping[str, StoredTensor], dtype: Any) -> Mapping[str, StoredTensor]:
    """With each tensor of floats as `dtype`."""
    wanted = DType.parse(dtype)
    if wanted not in DTYPES:
        raise InputError(tr("HANS takes bfloat16, float16 or float32, not {wanted}.", wanted=wanted))

    def load(tensor: StoredTensor) -> NDArray[Any]:
        values = tensor.load()
        with np.errstate(all="ignore"):
            return (values.view(tensor.dtype.numpy) if tensor.untyped else values).astype(wanted.numpy)

    return {
        name: replace(each, stored_as=str(wanted), load=partial(load, each))
        if each.known_dtype not in (None, wanted) and each.dtype.is_float
        else each
        for name, each in tensors.items()
    }


def read_all(
    tensors: Mapping[str, StoredTensor], cores: int, limits: Limits, progress: Progress | None
) -> dict[str, Reading]:
    """Two rounds, since the model's own PDF is known only after the first."""
    readings = {name: _judged(tensor) for name, tensor in tensors.items()}
    floats = [name for name, each in readings.items() if each.dtype in DTYPES and each.tensor.size]
    taken = [name for name in floats if not readings[name].refusal]
    if not taken:
        raise InputError(
            tr(
                "HANS takes none of these tensors. It needs bfloat16, float16 or float32, with at "
                "least {core_share:,} elements and a multiple of {block}.",
                core_share=CORE_SHARE,
                block=BLOCK,
            )
        )
    work, done = sum(tensors[name].size for name in floats + taken), 0

    def with_progress(names: list[str]) -> Iterator[str]:
        nonlocal done
        for name in names:
            yield name
            done += tensors[name].size
            if progress:
                progress(done / work)

    pdfs = {name: histogram(top_bytes(tensors[name].read(limits))) for name in with_progress(floats)}
    readings |= {name: replace(readings[name], pdf=pdf) for name, pdf in pdfs.items()}
    pooled, first = np.sum([pdfs[name] for name in taken], axis=0), pdfs[taken[0]]
    for name in with_progress(taken):
        readings[name] = _sized(readings[name], cores, limits, pooled, first)
    return readings


def _judged(tensor: StoredTensor) -> Reading:
    """A refusal is a value of the survey's table, and so in English."""
    dtype = tensor.known_dtype
    if dtype not in DTYPES:
        return Reading(tensor, dtype, marked("its dtype"))
    if tensor.size < CORE_SHARE:
        return Reading(tensor, dtype, marked("too short"))
    return Reading(tensor, dtype, marked("not a multiple of 64") if tensor.size % BLOCK else "")


def _sized(
    reading: Reading, cores: int, limits: Limits, pooled: NDArray[Any], first: NDArray[Any]
) -> Reading:
    values = reading.tensor.read(limits)
    return replace(
        reading,
        size=compressed_size(values, cores, reading.pdf),
        with_pooled_pdf=compressed_size(values, cores, pooled).total,
        with_first_pdf=compressed_size(values, cores, first).total,
    )
