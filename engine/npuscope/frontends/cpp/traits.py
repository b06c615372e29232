"""Keeps g++ 12 from crashing on a trait that a template declares and passes to a call by reference.

It crashes if nothing else in the call depends on the template, so the trait's type is made to.
"""

import re
from collections.abc import Iterator, Sequence

_KINDS = re.compile(r"CastTrait|RegTrait|\w+SpecificMode|\w+Config")
_SPECIFIERS = {"static", "constexpr"}


def dependent_traits(tokens: Sequence[str]) -> Iterator[tuple[int, str]]:
    """The tokens to replace, each by its place."""
    own_types = {tokens[at + 1] for at in range(len(tokens) - 1) if tokens[at] in ("struct", "class")}
    for first in range(1, len(tokens) - 4):
        if tokens[first] not in _SPECIFIERS or {tokens[first], tokens[first + 1]} != _SPECIFIERS:
            continue
        kind = first + 2
        while tokens[kind + 1 : kind + 2] == ["::"]:
            kind += 2
        is_variable = tokens[kind + 2 : kind + 3] in (["="], ["{"])
        starts_statement = tokens[first - 1] in (";", "{", "}", ":")
        if (
            is_variable
            and starts_statement
            and _KINDS.fullmatch(tokens[kind])
            and tokens[kind] not in own_types
        ):
            # A class that a template declares is a dependent type.
            anchor = f"npuscope_of_{tokens[kind + 1]}"
            yield first, f"struct {anchor}; {tokens[first]}"
            yield first + 1, f"{tokens[first + 1]} ::npuscope::Dependent<{anchor},"
            yield kind, f"{tokens[kind]}>"
