"""Tells a function's braces from a class's, a block's and an initialiser's, and names the function."""

from itertools import takewhile

from npuscope.frontends.cpp.outline import ATTRIBUTES, is_name
from npuscope.frontends.cpp.unit import Unit, angle_step

_QUALIFIERS = ("const", "volatile", "noexcept", "override", "final", "mutable", "constexpr", "&", "&&")
_BEFORE_A_BLOCK = ("if", "constexpr", "switch", "catch", "for", "while")
_BEFORE_A_LAMBDA = ("=", "(", ",", "return", "{", ";", "?", ":")
_CLASS_KEYS = ("struct", "class", "union")


def opens_block(unit: Unit, at: int, in_block: bool) -> bool:
    """Whether the `{` at `at` begins statements inside a function."""
    before = unit.tokens[at - 1]
    if before == ")":
        return unit.tokens[unit.partner[at - 1] - 1] in _BEFORE_A_BLOCK
    return in_block and before in (";", "{", "}", ":", "else", "do", "try")


def opens_lambda(unit: Unit, at: int) -> bool:
    tokens, end = unit.tokens, _end_of_parameters(unit, at)
    if tokens[end] == ")":
        end = unit.partner[end] - 1
        return tokens[end] == "]" and tokens[end - 2] != "operator"
    return (
        tokens[end] == "]"
        and tokens[unit.partner[end] - 1] in _BEFORE_A_LAMBDA
        and tokens[unit.partner[end] + 1] != "["
    )


def function_name(unit: Unit, first: int, at: int) -> str:
    """Of the declaration from `first` on, if the `{` at `at` begins its body. Such as `Kernel::Init`."""
    tokens = unit.tokens
    if tokens[at - 1] != "}" and tokens[_end_of_parameters(unit, at)] != ")":
        return ""
    names: list[str] = []
    for place in outside_angles(unit, first, at):
        token = tokens[place]
        if token == "operator":
            return "::".join([*names[: len(names) * (tokens[place - 1] == "::")], _operator(unit, place)])
        if token == "=":
            return ""
        if token == "(" and names and not _takes_brackets(tokens[place - 1]):
            return "::".join(names)
        if is_name(token):
            tilde = "~" * (tokens[place - 1] == "~")
            names = [*names[: len(names) * (tokens[place - 1 - len(tilde)] == "::")], tilde + token]
    # A comparison among template arguments has hidden the name.
    return "function"


def class_name(unit: Unit, first: int, at: int) -> str:
    """Of the declaration from `first` on, if the `{` at `at` begins a class."""
    words = [unit.tokens[place] for place in outside_angles(unit, first, at)]
    keys = [index for index, word in enumerate(words) if word in _CLASS_KEYS]
    head = takewhile(lambda word: word != ":", words[keys[0] :] if keys else ())
    return next(filter(is_name, reversed(list(head))), "")


def _takes_brackets(word: str) -> bool:
    return word in ATTRIBUTES or word.startswith("__npuscope_")


def _operator(unit: Unit, at: int) -> str:
    words = unit.tokens[at + 1 : unit.tokens.index("(", at + 2)]
    return f"operator {' '.join(words)}" if words[0].isidentifier() else f"operator{''.join(words)}"


def outside_angles(unit: Unit, at: int, end: int) -> list[int]:
    """The tokens that are in no brackets. An opening bracket stands for its group."""
    places, depth = [], 0
    while at < end:
        token = unit.tokens[at]
        step = angle_step(token) if token[0] in "<>" and unit.tokens[at - 1] != "operator" else 0
        if not step and depth <= 0:
            places.append(at)
        depth, at = depth + step, max(at, unit.partner[at]) + 1
    return places


def _end_of_parameters(unit: Unit, brace: int) -> int:
    """Back from a `{` over a trailing return type and qualifiers."""
    tokens, at = unit.tokens, _before_return_type(unit, brace) - 1
    while tokens[at] in _QUALIFIERS or (tokens[at] == ")" and tokens[unit.partner[at] - 1] in ATTRIBUTES):
        at = (unit.partner[at] - 1 if tokens[at] == ")" else at) - 1
    return at


def _before_return_type(unit: Unit, brace: int) -> int:
    """The place of the `->`, or else of the brace."""
    tokens, at, depth = unit.tokens, brace - 1, 0
    while tokens[at] in ("*", "&", "&&"):
        at -= 1
    while at > 0 and depth >= 0 and tokens[at] not in (";", "{", "}", "(", "["):
        if tokens[at] == "->":
            return brace if depth else at
        step = angle_step(tokens[at])
        is_decltype = tokens[at] == ")" and tokens[unit.partner[at] - 1] == "decltype"
        if not (depth or step or is_decltype or tokens[at].isidentifier() or tokens[at] == "::"):
            break
        depth, at = depth - step, min(at, unit.partner[at]) - 1
    return brace
