"""A compiler's intermediate code, in the terms that both compilers share."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class Function:
    """Functions go by their mangled names."""

    calls: list[str]
    """Once for each call."""
    addresses: list[str]
    """The symbols whose address it takes."""
    marker: int | None
    """That of its frame, if it is the kernel's."""
    size: int


@dataclass(frozen=True)
class Parameter:
    type: str
    """In LLVM's words."""
    name: str
    nbytes: int = 0
    """Of the object that it points to, if it is `this`, a reference, or a struct passed by value."""
    is_reference: bool = False


@dataclass(frozen=True)
class Signature:
    result: str
    parameters: Sequence[Parameter]
    struct_result: str = ""
    """The type of the struct that is returned through the first parameter."""
    is_variadic: bool = False


@dataclass(frozen=True)
class Translation:
    types_and_constants: str
    signatures: Mapping[str, Signature]
    bodies: Mapping[str, str]


class Listing(Protocol):
    functions: dict[str, Function]
    """Those that it defines."""

    def translated(self, whole: Sequence[str], opaque: Sequence[str]) -> Translation:
        """The bodies of `whole` as LLVM's text, and the signatures of all."""


def variable(name: str, is_constant: bool) -> str:
    """g++ does not show what a constant holds, so neither compiler's is looked into."""
    return f"@{name} = external {'constant' if is_constant else 'global'} i8"


ENTER, WORK, BRANCH = "_ZN8npuscope5enterEii", "_ZN8npuscope4workEii", "_ZN8npuscope6branchEii"
"""The functions of lines.h. Each takes a line and a marker."""
