"""Which cores a kernel starts in each block: those that it names, or else those that its code needs."""

import re
from collections.abc import Sequence

from npuscope.frontends.cpp import symbols, templates
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.pruning import live_tokens, whole_number
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, Mix
from npuscope.support.errors import did_you_mean
from npuscope.support.translation import tr

PAIRED, WHOLE_BLOCK = Mix(1, 1), Mix(1, 2)

_BY_TYPE = {
    "AIV_ONLY": (0, VECTOR_ONLY),
    "AIC_ONLY": (1, CUBE_ONLY),
    "MIX_AIV_1_0": (4, VECTOR_ONLY),
    "MIX_AIC_1_0": (5, CUBE_ONLY),
    "MIX_AIC_1_1": (6, PAIRED),
    "MIX_AIC_1_2": (7, WHOLE_BLOCK),
}
"""Each has its number in a tiling key."""
_OF_OLDER_CHIPS = ("AICORE", "VECTORCORE", "MIX_AICORE", "MIX_VECTOR_CORE", "MAX")
_SIDE_MACROS = re.compile(r"__DAV_(C\d+_)?(CUBE|VEC)__|SPLIT_CORE_")
_CUBE_WORK = re.compile(
    r"\b(Mmad(Mx|WithSparse)?|Matmul(Impl|Client)?|Fixpipe|(asc_m)?mad(_mx|_s4|_sp)?|"
    r"asc_copy_(gm2l1|l0c2|l12)\w*|(copy|load)_\w*(cbuf|cc)_\w+"
    r"|(TPosition|QuePosition|Hardware|Location) ?:: ?([ABC][12]|CO1|L1|L0[ABC]))\b"
)
_VECTOR_WORK = re.compile(r"\b(VEC(IN|OUT|CALC)|LCM|UB|KfcServer|\w*_ubuf(_\w+)?|asc_copy_(\w+2ub|ub2\w+))\b")


def stated(outline: Outline, entry: Entry, key: int | None) -> Mix | None:
    """An attribute comes first, then the type of the launch's tiling key, and then the default."""
    unit, own = outline.unit, outline.declaration_of(entry)
    for numbers in outline.marks("mix"):
        if own.first <= numbers[0].start < entry.token:
            given = tuple(whole_number(unit, each) for each in numbers)
            if known := [mix for _, mix in _BY_TYPE.values() if given == (mix.cubes, mix.vectors)]:
                return known[0]
            raise unit.error(tr("__mix__ takes (0, 1), (1, 0), (1, 1) or (1, 2)."), entry.token)
    if key is not None and (number := templates.selected_kernel_type(outline, key)):
        return next((mix for each, mix in _BY_TYPE.values() if str(each) == number), None)
    others = [outline.declaration_of(each) for each in outline.entries if each.name != entry.name]
    keyed = [x for x in outline.marks("keyed_type") if key is not None and key == whole_number(unit, x[0])]
    for *_, kind in reversed([x for x in outline.marks("kernel_type") + keyed if x]):
        if not any(each.first <= kind.start < each.end for each in others):
            return _of_type(outline, kind)
    return None


def _of_type(outline: Outline, kind: range) -> Mix | None:
    word = outline.unit.text(kind.start, kind.stop).strip("() ").rpartition(" ")[2]
    if (name := word.removeprefix("KERNEL_TYPE_")) in _BY_TYPE:
        return _BY_TYPE[name][1]
    if name in _OF_OLDER_CHIPS:
        return None
    hint = did_you_mean(word, [f"KERNEL_TYPE_{each}" for each in _BY_TYPE])
    raise outline.unit.error(tr("{name} is not a kernel type.{hint}", name=word, hint=hint), kind.start)


def may_use_cube(outline: Outline) -> bool:
    """A quick look at a kernel as a vector core sees it. Only its Cube side can say for sure."""
    unit = outline.unit
    texts = unit.places.sources.values()
    # The preprocessor may have left the Cube's part out.
    hidden = texts if any(map(_SIDE_MACROS.search, texts)) else ()
    return any(map(_CUBE_WORK.search, [_words(unit.tokens), *hidden]))


def words_reached(outline: Outline, entry: Entry, key: int | None) -> str:
    unit, live = outline.unit, live_tokens(outline.unit, key)
    named = [(each, names) for each in outline.declarations if (names := symbols.declared_names(unit, each))]
    needs = [symbols.Needs(names, (), symbols.used_names(live[x.first : x.end])) for x, names in named]
    reached = (named[number][0] for number in symbols.reached(needs, [entry.name]))
    return _words([token for each in reached for token in live[each.first : each.end]])


def _words(tokens: Sequence[str]) -> str:
    """Each name once, and again with whatever qualifies it. No text in quotes."""
    qualified = {"".join(tokens[at - 1 : at + 2]) for at, token in enumerate(tokens) if token == "::"}
    return " ".join([*filter(str.isidentifier, set(tokens)), *qualified])


def inferred(on_cube: str, on_vector: str) -> Mix:
    """From the words that each side reaches. Huawei's build looks at the instructions that each side has."""
    if not _CUBE_WORK.search(on_cube):
        return VECTOR_ONLY
    return WHOLE_BLOCK if _VECTOR_WORK.search(f"{on_cube} {on_vector}") else CUBE_ONLY
