"""A launch written down as data, so that it can be varied, sent to another process and run; and its knobs."""

from __future__ import annotations

import math
import operator
import re
from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any, Generic, Literal, Self, TypedDict, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.formats.shapes import Arrays, Shape
from npuscope.support.errors import InputError, KernelFault, did_you_mean, shown
from npuscope.support.limits import Limits, Progress, read_limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import chip as find_chip

Result = TypeVar("Result", covariant=True)
"""What a recipe makes: a `Run`, which the layers below it know as a record."""

Kind = Literal["int", "float", "bool", "choice", "dtype", "axes"]

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[+-]?\d+)?)\s*([kmg]?)")


class Launching(TypedDict):
    """What every kind of recipe hands on to its launch."""

    chip: Chip
    l2: str
    startup: str
    limits: Limits
    strict: bool
    progress: Progress | None


@dataclass(frozen=True, eq=False, kw_only=True)
class Recipe(ABC, Generic[Result]):
    """What to run, on which chip, and with which settings. It can be pickled."""

    chip: Chip
    l2: str = "cold"
    startup: str = "model"
    settings: Mapping[str, Any] = field(default_factory=dict)
    """The knobs that were changed, as they were given. `run` checks them."""

    @property
    @abstractmethod
    def name(self) -> str: ...

    @property
    def conditions(self) -> tuple[Chip, str, str]:
        """All that decides the time of given instructions."""
        return self.chip, self.l2, self.startup

    def knobs(self) -> tuple[Knob, ...]:
        """What may be changed, with the defaults and ranges that hold on this chip."""
        return ()

    def size_knobs(self) -> tuple[str, ...]:
        """The whole-number knobs that the tensors' shapes follow."""
        return ()

    def unused_knobs(self) -> tuple[str, ...]:
        """Those that nothing reads, so that setting them could change nothing."""
        return ()

    def input_names(self) -> tuple[str, ...]:
        """The tensors that `fed` can give, the main one first."""
        return ()

    def planned_outputs(self, given: Arrays, limits: Limits) -> Mapping[str, tuple[Shape, DType]] | None:
        """Refuse inputs of these shapes and dtypes, or say what comes of them. None if only a run tells."""
        return None

    def fed(self, given: Arrays, limits: Limits) -> Self:
        """A copy with these arrays for some of its inputs, which `planned_outputs` has accepted."""
        return self

    def run(
        self, *, limits: Limits | None = None, strict: bool = False, progress: Progress | None = None
    ) -> Result:
        """The arguments are as in `Kernel.launch`."""
        limits = read_limits(limits)
        return self._run(
            Launching(
                chip=self.chip,
                l2=self.l2,
                startup=self.startup,
                limits=limits,
                strict=strict,
                progress=progress,
            )
        )

    @abstractmethod
    def _run(self, how: Launching) -> Result: ...

    def outcome(self, **options: Any) -> Result:
        """What `run` gives, even if the kernel stops early."""
        try:
            return self.run(**options)
        except KernelFault as fault:
            return cast(Result, fault.run)

    def value_of(self, knob: Knob, given: Any) -> Any:
        """A knob's setting, as the run takes it."""
        return knob.parse(given)

    def as_origin(self, inputs: Mapping[str, NDArray[Any]]) -> Self:
        """What a run with these inputs keeps of its recipe."""
        return self

    def saved_as(self) -> dict[str, Any] | None:
        """What a saved run needs to make it again. Only npuscope's own code can be run from a file."""
        return None

    def changed(
        self,
        knobs: Mapping[str, Any] | None = None,
        *,
        chip: Chip | str | PathLike[str] | None = None,
        l2: str | None = None,
        startup: str | None = None,
    ) -> Self:
        """A copy with other values, as Python objects or as typed. A knob set to None has its default."""
        if not isinstance(knobs, Mapping | None):
            raise InputError(tr('changed takes a dict of knobs, such as {"tile": 1024}.'))
        moved = replace(
            self,
            chip=self.chip if chip is None else find_chip(chip),
            l2=l2 or self.l2,
            startup=startup or self.startup,
        )
        names = [knob.name for knob in moved.knobs()] if knobs else []
        for name in (knobs or {}).keys() - set(names):
            hint = did_you_mean(str(name), names)
            raise InputError(
                tr(
                    "{name} has no knob {knob}; it has {names}.{hint}",
                    name=self.name,
                    knob=name,
                    names=", ".join(names),
                    hint=hint,
                )
            )
        settings = {**self.settings, **(knobs or {})}
        return replace(moved, settings={name: value for name, value in settings.items() if value is not None})


@dataclass(frozen=True)
class Knob:
    """One setting: enough to build a control or a command-line option from.

    Values by `kind`: an `int` or a `float` from `low` to `high` (None: unbounded), a `bool`, a `choice` or
    a `dtype` name from `choices`, or `axes`, a tuple of axis numbers. `step` is what a control moves by.
    A `default` of None means that the operator works the value out; blank text stands for it.
    """

    name: str
    title: str
    kind: Kind
    default: Any
    help: str
    low: float | None = None
    high: float | None = None
    step: float | None = None
    choices: tuple[Any, ...] = ()
    is_tunable: bool = True
    """False for one that says what to compute or how to build, which a search for speed leaves alone."""

    def parse(self, value: Any) -> Any:
        """The checked value that a Python object, or text as typed, stands for. None gives the default."""
        if value is None or (self.default is None and isinstance(value, str) and not value.strip()):
            return self.default
        try:
            parsed = self._convert(value.strip() if isinstance(value, str) else value)
        except OverflowError:
            raise InputError(
                tr("{name} is too large for 64 bits: {value}.", name=self.name, value=shown(value))
            ) from None
        except (TypeError, ValueError, KeyError, InputError):
            parsed = None
        if parsed is None or not self._allows(parsed):
            raise InputError(
                tr(
                    "{name} must be {expected}, not {value}.",
                    name=self.name,
                    expected=self.expected,
                    value=shown(value),
                )
            )
        return parsed

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        if self.choices:
            return tr("one of {choices}", choices=", ".join(map(str, self.choices)))
        noun = {
            "int": tr("a whole number"),
            "float": tr("a number"),
            "bool": tr("true or false"),
            "axes": tr("a list of axis numbers, such as 0,2"),
        }[self.kind]
        if self.low is None:
            return noun
        if self.high is None:
            return tr("{noun} of at least {low}", noun=noun, low=self.low)
        return tr("{noun} from {low} to {high}", noun=noun, low=self.low, high=self.high)

    def _convert(self, value: Any) -> Any:
        if isinstance(value, str) and self.kind in ("int", "float", "choice"):
            with suppress(InputError):
                # A plain integer keeps all its digits.
                value = value if value.lstrip("-").isdigit() else parse_number(value.lower())
        match self.kind:
            case "int":
                return _whole(value)
            case "float":
                return float(value.replace("−", "-") if isinstance(value, str) else value)
            case "bool":
                return _BOOLEANS[str(value).lower()]
            case "dtype":
                return str(DType.parse(value))
            case "choice":
                text = str(value).lower().removesuffix(".0")
                return {str(choice).lower(): choice for choice in self.choices}[text]
        if isinstance(value, str):
            value = re.findall(r"[^\s,;，]+", value.strip("()[]"))
        return tuple(map(_whole, value if np.iterable(value) else [value]))

    def _allows(self, value: Any) -> bool:
        if self.choices:
            return value in self.choices
        return (self.low is None or value >= self.low) and (self.high is None or value <= self.high)


def parse_number(text: str) -> float:
    """Such as `256`, `0.5` or `4k`, which is 4,096."""
    match = NUMBER.fullmatch(text)
    if not match or not math.isfinite(number := float(match[1]) * 1024 ** " kmg".index(match[2] or " ")):
        raise InputError(tr("{text!r} is not a number, such as 256, 0.5 or 4K.", text=text[:40]))
    return int(number) if number.is_integer() and abs(number) < 1 << 53 and number else number


def _whole(value: Any) -> int:
    if isinstance(value, bool):
        raise TypeError(value)
    if isinstance(value, str):
        value = int(value.replace("−", "-"))
    # Sweeps and tables hand whole numbers over as floats.
    number = int(value) if isinstance(value, float) and value.is_integer() else operator.index(value)
    if number.bit_length() > 64:
        raise OverflowError
    return number
