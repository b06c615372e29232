"""`survey_model`: `hans_pdf` for each tensor of a whole model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from npuscope.formats.sources import list_source
from npuscope.formats.tensors import StoredTensor, list_tensors, pick_tensor
from npuscope.hans.reading import Reading, converted, read_all
from npuscope.hans.stream import MOST_CORES
from npuscope.hans.survey import Survey
from npuscope.operators.description import CORES
from npuscope.operators.inputs import read_array
from npuscope.operators.profiling import profile
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress, check_progress, read_limits
from npuscope.support.translation import tr

_CORES = replace(CORES, default=48, high=MOST_CORES)


class RunnableSurvey(Survey):
    """A survey that can also run the kernel on any of its tensors."""

    def __init__(self, cores: int, readings: Mapping[str, Reading], limits: Limits) -> None:
        super().__init__(cores, readings)
        self._limits = limits

    def profile(self, name: str, /, **options: Any) -> Run:
        """Run `hans_pdf` on one tensor. The options are those of `npuscope.profile`."""
        tensor = pick_tensor({name: each.tensor for name, each in self._readings.items()}, name)
        options.setdefault("limits", self._limits)
        # The default chip has no more cores than the default.
        if "chip" not in options and self.cores <= _CORES.default:
            options.setdefault("cores", self.cores)
        return profile("hans_pdf", tensor.read(self._limits), **options)


def survey_model(
    source: str | PathLike[str] | Mapping[str, Any],
    *,
    cores: int = 48,
    dtype: Any = None,
    limits: Limits | None = None,
    progress: Progress | None = None,
) -> RunnableSurvey:
    """Read a `.safetensors` file, a folder of shards, a Hugging Face model or a dict of arrays.

    One tensor is in memory at a time. With a `dtype`, floats are converted to it. `progress` is called with
    the share done. See docs/hans.md.
    """
    cores, limits = _CORES.parse(cores), read_limits(limits)
    check_progress(progress)
    tensors = _stored_tensors(source) if dtype is None else converted(_stored_tensors(source), dtype)
    return RunnableSurvey(cores, read_all(tensors, cores, limits, progress), limits)


def _stored_tensors(source: Any) -> Mapping[str, StoredTensor]:
    """The tensors of a path, of a model's name, or of a mapping from names to arrays."""
    if isinstance(source, str):
        return list_source(source)
    if isinstance(source, PathLike):
        return list_tensors(source)
    if not isinstance(source, Mapping) or not source:
        raise InputError(tr("Give a path, a model's name, or a dict that maps one or more names to arrays."))
    return {str(name): _stored(str(name), value) for name, value in source.items()}


def _stored(name: str, value: Any) -> StoredTensor:
    if isinstance(value, StoredTensor):
        return value
    array = read_array(value)
    return StoredTensor(name, array.shape, array.dtype.name, partial(np.asarray, array))
