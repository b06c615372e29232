"""The settings of an operator, and how a value for one is read."""

from __future__ import annotations

import math
import operator
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from npuscope.dtypes import DType
from npuscope.support.errors import InputError, shown

Kind = Literal["int", "float", "bool", "choice", "dtype", "axes"]

_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True)
_BOOLEANS |= dict.fromkeys(("false", "no", "off", "0"), False)
_NUMBER = re.compile(r"(-?\d+\.?\d*(?:e[+-]?\d+)?)\s*([kmg]?)")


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
            raise InputError(f"{self.name} is too large for 64 bits: {shown(value)}.") from None
        except (TypeError, ValueError, KeyError, InputError):
            parsed = None
        if parsed is None or not self._allows(parsed):
            raise InputError(f"{self.name} must be {self.expected}, not {shown(value)}.")
        return parsed

    @property
    def expected(self) -> str:
        """What a value must be, in words."""
        if self.choices:
            return "one of " + ", ".join(map(str, self.choices))
        noun = {
            "int": "a whole number",
            "float": "a number",
            "bool": "true or false",
            "axes": "a list of axis numbers, such as 0,2",
        }[self.kind]
        if self.low is None:
            return noun
        if self.high is None:
            return f"{noun} of at least {self.low}"
        return f"{noun} from {self.low} to {self.high}"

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
    match = _NUMBER.fullmatch(text)
    if not match or not math.isfinite(number := float(match[1]) * 1024 ** " kmg".index(match[2] or " ")):
        raise InputError(f"{text[:40]!r} is not a number, such as 256, 0.5 or 4K.")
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


CORES = Knob("cores", "Cores", "int", None, "How many vector cores the host tiling may use.", low=1, step=1)
"""Every operator's first knob. Its default and its upper bound are the chip's core count."""

UPSTREAM, TUNED = "upstream", "tuned"
VARIANT = Knob(
    "variant",
    "Variant",
    "choice",
    UPSTREAM,
    "The kernel as Huawei ships it, or one that gives the same result sooner.",
    choices=(UPSTREAM, TUNED),
)
