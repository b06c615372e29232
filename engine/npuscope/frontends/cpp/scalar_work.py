"""Estimates the scalar work of a statement from its operators, as they are written.

The compiler plays no part, so that g++ and clang give the same prediction.
"""

import itertools
import re

from npuscope.frontends.cpp.outline import is_name
from npuscope.frontends.cpp.simt import operations_of_call
from npuscope.frontends.cpp.unit import Unit

_BINARY = re.compile(r"([-+*/%&|^<>]|<<|>>)=?|==|!=|&&|\|\|")
_OTHER_OPERATIONS = ("++", "--", "?", "if", "switch", "for", "while")
_FLOAT_TYPES = ("float", "double", "half", "bfloat16_t")
_FLOAT_LITERAL = re.compile(r"\d*\.\d|\d+\.|\d+[eE]")


class ScalarWork:
    """A name counts as a float, a constant or a type wherever any declaration makes it one."""

    def __init__(self, unit: Unit) -> None:
        self._tokens, tokens = unit.tokens, unit.unpruned
        self._partner = unit.partner
        self._floats, self._constants, self._types = set[str](), {"sizeof"}, set(_FLOAT_TYPES)
        for at, (token, after) in enumerate(itertools.pairwise(tokens)):
            if token in _FLOAT_TYPES and is_name(after):
                self._floats.add(after)
            elif token == "typename":
                self._types.add(after)
            elif after == "=" and "constexpr" in tokens[max(at - 4, 0) : at]:
                self._constants.add(token)

    def of_statement(self, first: int) -> tuple[int, int]:
        """The integer and the floating-point operations from `first` to the statement's end or its block."""
        tokens, end = self._tokens, first
        if tokens[first + 1] == "constexpr":
            return 0, 0
        while tokens[end] not in (";", "{", "}", ")", "]"):
            end = self._partner[end] + 1
        integers = floats = 0
        for at in range(first, end):
            if tokens[at + 1] in ("(", "<") and is_name(tokens[at]):
                floats += operations_of_call(tokens[at], tokens[at - 2])
            if not _BINARY.fullmatch(tokens[at]):
                is_subscript = tokens[at] == "[" and not self._is_constant(at + 1)
                if is_subscript or tokens[at] in _OTHER_OPERATIONS:
                    integers += 1
            elif self._is_arithmetic(at):
                operands = range(self._partner[at - 1], self._partner[at + 1] + 1)
                if any(map(self._is_float, operands)):
                    floats += 1
                else:
                    integers += 1
        return integers, floats

    def _is_constant(self, at: int) -> bool:
        token = self._tokens[at]
        if token == ")":
            return self._tokens[self._partner[at] - 1] == "sizeof"
        return token in self._constants or token[0].isdigit()

    def _is_float(self, at: int) -> bool:
        token = self._tokens[at]
        if token in _FLOAT_TYPES:
            return self._tokens[at - 2] != "sizeof" and self._tokens[at + 1] != "*"
        return token in self._floats or bool(_FLOAT_LITERAL.match(token))

    def _is_arithmetic(self, at: int) -> bool:
        """Not a pointer, a reference, a template's brackets, or something that the compiler works out."""
        before, token, after = self._tokens[at - 1 : at + 2]
        if not (before in (")", "]") or is_name(before) or before[0].isdigit()) or after in (")", ">", ","):
            return False
        if token in ("<", ">", ">>", "*", "&"):
            if before in self._types or before.endswith("_t"):
                return False
            if token == "<" and (before.endswith("_cast") or re.match(r"[A-Z]\w*[a-z]", before)):
                return False
            if token[0] == ">" and (after in ("(", "::") or self._tokens[at + 2 : at + 3] == ["="]):
                return False
        return not (self._is_constant(at - 1) and self._is_constant(at + 1))
