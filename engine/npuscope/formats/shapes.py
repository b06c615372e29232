"""Shapes as people type them."""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

from numpy.typing import NDArray

from npuscope.support.errors import InputError
from npuscope.support.translation import tr

Shape = tuple[int, ...]
Arrays = Mapping[str, NDArray[Any]]

_LENGTH = r"\d(?:_?\d){0,17}"
_BETWEEN = r"\s*[x×*,;\s]\s*"
_SURELY_BETWEEN = r" ?[x×*;] ?| ?, | ,"
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+")


def parse_shape(text: str) -> tuple[int, ...]:
    """The shape that `4096x4096`, `4096 × 4096`, `[4096]` or `(64, 2)` stands for. `()` is a scalar's."""
    if not _plain(text).strip(", "):
        raise InputError(tr("The shape is empty. Write lengths, as in 4096x4096, or () for a scalar."))
    lengths = parse_lengths(text)
    refuse_ambiguous(text)
    return lengths


def parse_lengths(text: str) -> tuple[int, ...]:
    """Whole numbers that are known to be a list, such as an index: every comma and space parts two."""
    bare = _bare(text)
    lengths = re.split(_BETWEEN, bare) if bare else []
    # A leading zero is more likely from 1,048,576 than a length of 48.
    if not all(re.fullmatch(_LENGTH, each) and (each == "0" or each[0] != "0") for each in lengths):
        raise InputError(
            tr(
                "{text!r} is not a shape. Write lengths without thousands separators, as in 4096x4096.",
                text=text[:60],
            )
        )
    return tuple(map(int, lengths))


def refuse_ambiguous(text: str) -> None:
    """Refuse a shape in which a comma or a space may part either two axes or thousands."""
    if numbers := _grouped_numbers(text):
        one, several = re.sub("[, ]", "", numbers[0]), re.sub("[, ]", "x", numbers[0])
        raise InputError(
            tr(
                "The shape {text!r} can be read two ways. Write {one} for one axis, or {several} for "
                "{count}.",
                text=text.strip()[:60],
                one=one,
                several=several,
                count=several.count("x") + 1,
            )
        )


def spelled_out(text: str) -> str:
    """A stored shape as `parse_shape` takes it. In one, every comma parts axes, and blank is a scalar."""
    try:
        is_clear = _bare(text) and not _grouped_numbers(text)
        return text if is_clear else "x".join(map(str, parse_lengths(text))) or "()"
    except InputError:
        return text


def _grouped_numbers(text: str) -> list[str]:
    parts = re.split(_SURELY_BETWEEN, _bare(text))
    # Brackets round one list, as in (524,288), are how programs write axes.
    if len(parts) == 1 and _plain(text).startswith(("(", "[")):
        return []
    return [each for part in parts for each in (part, *part.split()) if _THOUSANDS.fullmatch(each)]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).lower().split()).removeprefix("torch.size")


def _bare(text: str) -> str:
    return _plain(text).strip("()[], ")


def shape_text(shape: Shape) -> str:
    """A shape as the command line takes it."""
    return "x".join(map(str, shape)) or "()"
