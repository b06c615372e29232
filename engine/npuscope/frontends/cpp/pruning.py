"""Takes out of a kernel what one launch cannot reach. Compiling that is most of a real operator's build."""

import re
from collections.abc import Iterable, Iterator

from npuscope.frontends.cpp import symbols
from npuscope.frontends.cpp.outline import Outline
from npuscope.frontends.cpp.unit import Unit

_USED_UNSEEN = ("std", "begin", "end", "get", "swap")
"""What the language and its library may look up in the user's code."""
_WHOLE_NUMBER = re.compile(r"(0[xX][\da-fA-F']+|[1-9][\d']*|0)[uUlL]*")


def pruned(outline: Outline, roots: set[str], key: int | None) -> Unit:
    """Without the branches of other tiling keys, nor the headers' functions and classes that nothing uses.

    `roots` are names that count as used.
    """
    unit = outline.unit
    gone = [] if key is None else list(_other_keys(unit, key))
    live = _blanked(unit, gone)
    needs, roots = [], {*roots, *_USED_UNSEEN}
    for each in outline.declarations:
        roots.update(each.namespace)
        in_header = not unit.places.is_in_first_file(unit.lines[each.first])
        may_go = (
            in_header and "std" not in each.namespace and (each.bracket or symbols.defines_type(unit, each))
        )
        names = symbols.declared_names(unit, each) if may_go else []
        needs.append(symbols.Needs(names, (), symbols.used_names(live[each.first : each.end])))
    kept = set(symbols.reached(needs, roots))
    gone += [range(each.first, each.end) for at, each in enumerate(outline.declarations) if at not in kept]
    return unit.without(gone)


def live_tokens(unit: Unit, key: int | None) -> list[str]:
    """Those in the branches of other tiling keys are empty."""
    return _blanked(unit, () if key is None else _other_keys(unit, key))


def whole_number(unit: Unit, place: range) -> int | None:
    """The value of a literal or of a plain constant, which may be in brackets."""
    word = "".join(unit.tokens[place.start : place.stop]).strip("()")
    return _value(_constants(unit).get(word, word) if word.isidentifier() else word)


def _value(literal: str) -> int | None:
    number = _WHOLE_NUMBER.fullmatch(literal)
    return int(number[1].replace("'", ""), 0) if number else None


def _blanked(unit: Unit, stretches: Iterable[range]) -> list[str]:
    tokens = list(unit.tokens)
    for stretch in stretches:
        tokens[stretch.start : stretch.stop] = [""] * len(stretch)
    return tokens


def _other_keys(unit: Unit, key: int) -> Iterator[range]:
    """The insides of the blocks whose `if` asks for another key. The `if` stays, and so does its time."""
    tokens, partner, constants = unit.tokens, unit.partner, _constants(unit)

    def is_false(first: int, end: int) -> bool:
        if tokens[first] == "(" and partner[first] == end - 1:
            return is_false(first + 1, end - 1)
        outermost = list(unit.outside_brackets(first, end))
        words = [tokens[at] for at in outermost]
        for operator, joined in (("||", all), ("&&", any)):
            if operator in words and {"?", ",", "="}.isdisjoint(words):
                cuts = [at for at in outermost if tokens[at] == operator]
                return joined(map(is_false, [first, *(at + 1 for at in cuts)], [*cuts, end]))
        other = tokens[first + 3 : end - 1]
        if words != [f"{key}UL", "==", "("] or len(other) != 1:
            return False
        return _value(constants.get(other[0], other[0])) not in (None, key)

    for at in (at for at, token in enumerate(tokens[:-2]) if token == "if"):
        opening = at + 1 + (tokens[at + 1] == "constexpr")
        brace = partner[opening] + 1
        if tokens[opening] == "(" and tokens[brace : brace + 1] == ["{"] and is_false(opening + 1, brace - 1):
            yield range(brace + 1, partner[brace])


def _constants(unit: Unit) -> dict[str, str]:
    """The value of each name that is only ever given one token, as a constant."""
    tokens, values = unit.tokens, dict[str, str]()
    for at in (at for at, token in enumerate(tokens[:-2]) if token == "="):
        is_constant = tokens[at + 2] == ";" and not {"const", "constexpr"}.isdisjoint(tokens[at - 5 : at])
        value = tokens[at + 1] if is_constant else ""
        values[tokens[at - 1]] = value if values.get(tokens[at - 1], value) == value else ""
    return values
