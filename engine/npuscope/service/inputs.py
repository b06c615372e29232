"""A built-in operator's inputs, described so that they are drawn or read only when its run has room."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.distributions import generate
from npuscope.formats.shapes import Shape
from npuscope.formats.tensors import StoredTensor
from npuscope.operators import Operator
from npuscope.operators.profiling import SAMPLE_SIZE, check_limits, profile
from npuscope.recipe import Launching, Recipe
from npuscope.run import Run
from npuscope.service.refusals import check_knobs
from npuscope.support.limits import Limits


@dataclass(frozen=True)
class Seeded:
    """Inputs to be drawn. `parameters` holds those that differ from their defaults."""

    operator: Operator
    shape: Shape
    dtype: DType
    distribution: str
    seed: int = 0
    parameters: tuple[tuple[str, float], ...] = ()
    left_out: ClassVar[tuple[str, ...]] = ()
    stored_bytes: ClassVar[int] = 0

    def sample(self) -> NDArray[Any]:
        return self.draw((SAMPLE_SIZE,), 0, Limits())

    def arguments(self, limits: Limits) -> dict[str, Any]:
        """What `profile` takes."""
        if self.distribution == self.operator.distribution and not self.parameters:
            return {"shape": self.shape, "dtype": self.dtype, "seed": self.seed}
        return {"data": tuple(self.draw(self.shape, n, limits) for n in range(len(self.operator.inputs)))}

    def draw(self, shape: Shape, number: int, limits: Limits) -> NDArray[Any]:
        """The input of that number, in any shape."""
        parameters = dict(self.parameters)
        return generate(shape, self.dtype, self.distribution, self.seed + number, limits=limits, **parameters)


@dataclass(frozen=True)
class Stored:
    """Inputs to be read. `identity` stands for their bytes."""

    identity: Hashable
    tensors: tuple[StoredTensor, ...] = field(compare=False)
    dtype: DType
    prefix: int | None
    left_out: tuple[str, ...] = ()

    @property
    def shape(self) -> Shape:
        return self.tensors[0].shape if self.prefix is None else (self.prefix,)

    @property
    def stored_bytes(self) -> int:
        return sum(tensor.size * tensor.dtype.size for tensor in self.tensors)

    def sample(self) -> NDArray[Any]:
        """Data like weights, which saves reading the tensors."""
        return generate((SAMPLE_SIZE,), self.dtype, "normal", 0)

    def arguments(self, limits: Limits) -> dict[str, Any]:
        """What `profile` takes."""
        arrays = [tensor.read(limits) for tensor in self.tensors]
        if self.prefix is not None:
            arrays = [array.reshape(-1)[: self.prefix] for array in arrays]
        with np.errstate(all="ignore"):
            return {"data": tuple(array.astype(self.dtype.numpy, copy=False) for array in arrays)}


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatorOnInputs(Recipe[Run]):
    """Its settings hold a value for every knob."""

    operator: Operator
    inputs: Seeded | Stored

    @property
    def name(self) -> str:
        return self.operator.name

    def _run(self, how: Launching) -> Run:
        # Refuse from a sample, before the tensors are drawn.
        sample = self.inputs.sample() if isinstance(self.inputs, Seeded) else None
        check_knobs(
            self.operator.knobs_on(self.chip), self.settings, partial(self._check, sample, how["limits"])
        )
        return profile(self.name, **how, **self.inputs.arguments(how["limits"]), **self.settings)

    def _check(self, sample: NDArray[Any] | None, limits: Limits, knobs: Mapping[str, Any]) -> None:
        job = self.operator.job(self.inputs.shape, self.inputs.dtype, self.chip, knobs)
        if sample is None:
            self.operator.plan(job)
        else:
            check_limits(self.operator, job, sample, limits)
