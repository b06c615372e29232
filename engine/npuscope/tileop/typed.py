"""Numbers as people type them: decimals, fractions, powers, NaN and infinity, or raw bits."""

import math
import re
import unicodedata
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.dtypes import DType
from npuscope.machine.floats import encode_float
from npuscope.machine.isa import RoundMode
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_MOST_CHARACTERS = 20_000
_DECIMAL = r"(?:\d{1,200}\.?\d{0,200}|\.\d{1,200})(?:e[+-]?\d{1,3})?"
_NUMBER = re.compile(rf"(?P<first>{_DECIMAL})(?:/(?P<over>{_DECIMAL})|\^(?P<power>[+-]?\d{{1,3}}))?f?")
_WORDS = {"nan": math.nan, "inf": math.inf, "infinity": math.inf, "∞": math.inf, "pi": math.pi, "π": math.pi}
_GROUPED = re.compile(r"^[+-]?[\d.]+,[\d.]+$|\d,0\d")


def parse_numbers(text: str, dtype: DType) -> NDArray[Any]:
    """The floats of `dtype` nearest to a list such as `0.1, -1/3, 2^-130, nan, 0x7F800001`."""
    if len(text) > _MOST_CHARACTERS:
        raise InputError(
            tr(
                "That is over {most:,} characters. Give so many numbers as a file.",
                most=_MOST_CHARACTERS,
            )
        )
    bare = unicodedata.normalize("NFKC", text).lower().replace("−", "-").replace("**", "^").strip()
    if _GROUPED.search(bare):
        raise InputError(
            tr(
                "That comma is ambiguous. Write a decimal point and no thousands separators, or put a "
                "space after the comma to give several numbers."
            )
        )
    words = re.findall(r"[^\s,;()\[\]]+", re.sub(r" ?([/^]) ?", r"\1", bare))
    if not words:
        raise InputError(tr("Type a number, such as 0.1."))
    return np.array([_bits(word, dtype) for word in words], f"u{dtype.size}").view(dtype.numpy)


def _bits(word: str, dtype: DType) -> int:
    if re.fullmatch(r"0x[0-9a-f]+|0b[01]+", word.replace("_", "")):
        if (bits := int(word.replace("_", ""), 0)) >> dtype.bits:
            raise InputError(
                tr(
                    "{word} has more than the {bits} bits of {dtype}.",
                    word=word[:40],
                    bits=dtype.bits,
                    dtype=dtype,
                )
            )
        return bits
    sign, unsigned = (-1.0, word[1:]) if word[0] == "-" else (1.0, word.removeprefix("+"))
    if unsigned in _WORDS:
        magnitude = _WORDS[unsigned]
    elif (exact := _fraction(unsigned)) is not None:
        magnitude = _to_odd(exact)
    else:
        raise InputError(
            tr(
                "{word!r} is not a number. Write one like 0.1, 1e-39, 1/3, 2^-7, nan or 0x3F80.",
                word=word[:40],
            )
        )
    return int(encode_float(math.copysign(magnitude, sign), dtype, RoundMode.CAST_RINT))


def _fraction(word: str) -> Fraction | None:
    found = _NUMBER.fullmatch(word)
    try:
        return found and Fraction(found["first"]) ** int(found["power"] or 1) / Fraction(found["over"] or 1)
    except ZeroDivisionError:
        return None


def _to_odd(exact: Fraction) -> float:
    """A double that narrower types round as they would `exact`: rounding to nearest twice can miss."""
    if exact > 1e300:
        return math.inf
    near = float(exact)
    if near == exact or np.float64(near).view(np.int64) & 1:
        return near
    return math.nextafter(near, math.inf if exact > near else 0)
