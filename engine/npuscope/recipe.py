"""A launch written down as data, so that it can be varied, sent to another process and run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

from npuscope.operators import Knob, Operator, find_operator, profile
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.limits import Limits, Progress
from npuscope.timing.chip import Chip
from npuscope.timing.chip import chip as find_chip

if TYPE_CHECKING:
    from npuscope.run import Run


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe(ABC):
    """What to run, on which chip, and with which settings. It can be pickled."""

    chip: Chip
    l2: str = "cold"
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The knobs that were changed, as they were given. `run` checks them."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    def knobs(self) -> tuple[Knob, ...]:
        """What may be changed, with the defaults and ranges that hold on this chip."""
        return ()

    def size_knobs(self) -> tuple[str, ...]:
        """The whole-number knobs that the tensors' shapes follow."""
        return ()

    def unused_knobs(self) -> tuple[str, ...]:
        """Those that nothing reads, so that setting them could change nothing."""
        return ()

    @abstractmethod
    def run(
        self, *, limits: Limits | None = None, strict: bool = False, progress: Progress | None = None
    ) -> Run:
        """The arguments are as in `Kernel.launch`."""

    def changed(
        self,
        knobs: Mapping[str, Any] | None = None,
        *,
        chip: Chip | str | PathLike[str] | None = None,
        l2: str | None = None,
    ) -> Self:
        """A copy with other values, as Python objects or as typed. A knob set to None has its default."""
        if not isinstance(knobs, Mapping | None):
            raise InputError('changed takes a dict of knobs, such as {"tile": 1024}.')
        moved = replace(self, chip=self.chip if chip is None else find_chip(chip), l2=l2 or self.l2)
        names = [knob.name for knob in moved.knobs()] if knobs else []
        for name in (knobs or {}).keys() - set(names):
            hint = did_you_mean(str(name), names)
            raise InputError(f"{self.name} has no knob {name}; it has {', '.join(names)}.{hint}")
        settings = {**self.settings, **(knobs or {})}
        return replace(moved, settings={name: value for name, value in settings.items() if value is not None})


@dataclass(frozen=True, eq=False, kw_only=True)
class OperatorRecipe(Recipe):
    """A built-in operator, with what `profile` takes. Seeded inputs add the knobs `size` and `dtype`."""

    operator_name: str
    data: Any = None
    shape: tuple[int, ...] | None = None
    dtype: Any = None
    seed: int = 0

    @property
    def name(self) -> str:
        return self.operator.name

    @property
    def operator(self) -> Operator:
        return find_operator(self.operator_name)

    def knobs(self) -> tuple[Knob, ...]:
        return (*self.operator.knobs_on(self.chip), *self._input_knobs())

    def size_knobs(self) -> tuple[str, ...]:
        return ("size",) if self.data is None else ()

    def run(
        self, *, limits: Limits | None = None, strict: bool = False, progress: Progress | None = None
    ) -> Run:
        knobs = dict(self.settings)
        given = {
            knob.name: knob.parse(knobs.pop(knob.name)) for knob in self._input_knobs() if knob.name in knobs
        }
        return profile(
            self.name,
            self.data,
            shape=self.shape if given.get("size") is None else (given["size"],),
            dtype=given.get("dtype", self.dtype),
            seed=self.seed,
            chip=self.chip,
            l2=self.l2,
            limits=limits,
            strict=strict,
            progress=progress,
            **knobs,
        )

    def _input_knobs(self) -> tuple[Knob, ...]:
        if self.data is not None:
            return ()
        dtypes = tuple(map(str, self.operator.dtypes))
        default = str(self.operator.default_dtype if self.dtype is None else self.dtype)
        return (
            Knob("size", "Size", "int", None, "Elements of each input, as one axis.", low=0, step=1),
            Knob("dtype", "Dtype", "dtype", default, "The inputs' element type.", choices=dtypes),
        )
