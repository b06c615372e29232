"""Gives the C API's address registers the counters of their loops, which on the chip are in hardware."""

import re
from collections.abc import Iterator

from npuscope.frontends.cpp.unit import Unit

_CALL = re.compile(r"asc_(update_addr|create_iter)_reg_b(8|16|32)")


def with_loop_indices(unit: Unit) -> Iterator[tuple[int, str]]:
    """The tokens to replace, each by its place. c_api_loads.h is the other half."""
    if "asc_update_addr_reg_b8" not in unit.api:
        return
    for at, token in enumerate(unit.tokens[:-1]):
        if _CALL.fullmatch(token) and unit.tokens[at + 1] == "(":
            yield at + 1, f"({{{', '.join(['0', *reversed(list(_counters_around(unit, at)))])}}},"


def _counters_around(unit: Unit, at: int) -> Iterator[str]:
    """From the innermost loop outwards."""
    tokens, partner, is_in_body = unit.tokens, unit.partner, True
    while (at := at - 1) >= 0:
        opening = partner[at]
        if is_in_body and tokens[at] == ")" and tokens[opening - 1] == "for":
            if "=" in (start := tokens[opening:at]):
                yield start[start.index("=") - 1]
            at = opening - 1
        elif tokens[at] in ("{", ";", "}"):
            is_in_body, at = tokens[at] == "{", min(at, opening)
        else:
            at = min(at, opening)
