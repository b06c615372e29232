"""Lets the headers see what is assigned to a field of a parameter struct, which is a plain integer."""

from collections.abc import Iterator, Sequence

FIELDS = (
    *("blockCount", "blockLen", "srcStride", "dstStride", "leftPadding", "rightPadding"),
    *("dstBlkStride", "srcBlkStride", "src0BlkStride", "src1BlkStride"),
    *("dstRepStride", "srcRepStride", "src0RepStride", "src1RepStride", "dstRepeatSize", "srcRepeatSize"),
    *("src0BlockStride", "repeatTimes", "src0RepeatStride", "src1RepeatStride"),
)
"""The fields in which a value that wraps is reported. params.h is the other half."""

_NAMES = {name: name for name in FIELDS} | {"srcGap": "srcStride", "dstGap": "dstStride"}
_ASSIGNMENTS = ("=", "+=", "-=", "*=")


def watched_fields(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """For each field that is assigned to, its token's place and the text to put after it."""
    for at in range(2, len(tokens) - 1):
        if tokens[at] in _NAMES and tokens[at - 1] in (".", "->") and tokens[at + 1] in _ASSIGNMENTS:
            is_designator = tokens[at - 2] in ("{", ",")
            if not is_designator:
                yield at, f" ->* ::npuscope::Field::{_NAMES[tokens[at]]}"
