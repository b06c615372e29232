"""Shapes as people type them."""

import re
import unicodedata

from npuscope.errors import InputError

_LENGTH = r"\d(?:_?\d){0,17}"
_BETWEEN = r"\s*[x×*,;\s]\s*"


def parse_shape(text: str) -> tuple[int, ...]:
    """The shape that `4096x4096`, `4096 × 4096`, `[4096]` or `(64, 2)` stands for. `()` is a scalar's."""
    bare = unicodedata.normalize("NFKC", text).lower().strip().removeprefix("torch.size").strip("()[], \t")
    lengths = re.split(_BETWEEN, " ".join(bare.split())) if bare else []
    # A leading zero is more likely from 1,048,576 than a length of 48.
    if not all(re.fullmatch(_LENGTH, each) and (each == "0" or each[0] != "0") for each in lengths):
        raise InputError(
            f"{text[:60]!r} is not a shape. Write lengths without thousands separators, as in 4096x4096."
        )
    return tuple(map(int, lengths))
