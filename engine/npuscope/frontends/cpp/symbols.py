"""Which declarations a kernel can reach, going by names alone. It errs towards too many."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from npuscope.frontends.cpp.bodies import outside_angles
from npuscope.frontends.cpp.outline import ATTRIBUTES, Declaration, is_name
from npuscope.frontends.cpp.unit import Unit

_TYPE_KEYS = ("struct", "class", "union", "enum")
_ATTRIBUTE = re.compile("|".join((*ATTRIBUTES, "LAUNCH_BOUND", r"__\w+__")))
_REGISTER_SPACES = ("Reg", "MicroAPI")


class Needs(NamedTuple):
    """A declaration is reached once one of its `names` is used, and all of its `namespaces` are."""

    names: Sequence[str]
    namespaces: Sequence[str]
    uses: Iterable[str]


def reached(declarations: Sequence[Needs], roots: Iterable[str]) -> list[int]:
    """Their numbers, in order. One without names, such as an operator, needs only its namespaces."""
    waiting = defaultdict[str, list[int]](list)
    for number, each in enumerate(declarations):
        for name in (*(each.names or [""]), *each.namespaces):
            waiting[name].append(number)
    used, found, fresh = set[str](), set[int](), {"", *roots}
    while fresh:
        used |= fresh
        woken, fresh = {number for name in fresh for number in waiting.get(name, ())} - found, set()
        for number in woken:
            names, namespaces, uses = declarations[number]
            if used.issuperset(namespaces) and not (names and used.isdisjoint(names)):
                found.add(number)
                fresh.update(uses)
        fresh -= used
    return sorted(found)


def used_names(tokens: Sequence[str]) -> set[str]:
    """Not members. A name in the namespace of registers, which repeats many others, is `Reg::Name`."""
    triples = set(zip(["", "", *tokens], ["", *tokens], tokens, strict=False))
    names = {
        f"Reg::{word}" if before == "::" and space in _REGISTER_SPACES else word
        for space, before, word in triples
        if before not in (".", "->") and (space, before) != ("std", "::") and word.isidentifier()
    }
    names.update(space for space, before, _ in triples if before == "::")
    return names | {"Reg"} if "MicroAPI" in names else names


def declared_names(unit: Unit, declaration: Declaration) -> list[str]:
    """The names by which it is used. A member that is defined outside its class goes by the class's."""
    names = _declared(unit, declaration.first, declaration.end)
    return [*names, *(f"Reg::{name}" for name in names if "Reg" in declaration.namespace)]


def defines_type(unit: Unit, declaration: Declaration) -> bool:
    """A class, with no variable after it."""
    words = [unit.tokens[at] for at in outside_angles(unit, declaration.first, declaration.end)]
    return words[-2:] == ["{", ";"] and words[words[0] == "template"] in ("struct", "class")


def _declared(unit: Unit, first: int, end: int) -> list[str]:
    tokens = unit.tokens
    places = [at for at in outside_angles(unit, first, end) if not _is_attribute(tokens, at)]
    words = [tokens[at] for at in places]
    if "operator" in words:
        before = words[: words.index("operator")]
        return _qualified([*before, "operator"]) if before[-1:] == ["::"] else []
    if words[0] in ("using", "typedef") and "=" not in words and "{" not in words:
        return [word for word in words if is_name(word)][-1:]
    names: list[str] = []
    start, is_open = 0, True
    for index, word in enumerate(words):
        if word == ",":
            start, is_open = index + 1, "{" not in words[:index] or "=" in words[:index]
        elif is_open and index > start and word in ("(", "=", "{", "[", ":", ";"):
            names += _qualified(words[start:index])
            is_open = False
            if word in ("(", ":") or not set(_TYPE_KEYS).isdisjoint(words[:index]):
                break
    if "{" in words and not set(_TYPE_KEYS).isdisjoint(words[: words.index("{")]):
        brace = words.index("{")
        names += filter(is_name, words[brace:])
        if "enum" in words and {"class", "struct"}.isdisjoint(words):
            body = unit.split(places[brace] + 1, unit.partner[places[brace]])
            names += [tokens[each.start] for each in body]
    return names


def _is_attribute(tokens: Sequence[str], at: int) -> bool:
    """Its word or its brackets. Some are macros that have not expanded yet."""
    if tokens[at] == "[":
        return tokens[at + 1] == "["
    at -= tokens[at] == "("
    return tokens[at + 1 : at + 2] == ["("] and bool(_ATTRIBUTE.fullmatch(tokens[at]))


def _qualified(words: list[str]) -> list[str]:
    """The name at the end of these words, or else what qualifies it."""
    words = [word for word in words if word not in ("~", "final")]
    if words[-2:-1] != ["::"]:
        return list(filter(is_name, words[-1:]))
    outer = []
    while len(words) > 2 and words[-2] == "::":
        words = words[:-2]
        outer.append(words[-1])
    return outer
