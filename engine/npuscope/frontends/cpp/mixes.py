"""Which cores a kernel starts in each block: those that it names, or else those that its code needs."""

import re

from npuscope.frontends.cpp import symbols, templates
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.pruning import live_tokens, whole_number
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, Mix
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
"""Each has its number in a tiling key. The other types are for chips whose cores are of one kind."""
_CUBE_MACROS = re.compile(r"__DAV_(C\d+_)?CUBE__|__DAV_(C\d+_)?VEC__|SPLIT_CORE_")
_CUBE_WORK = re.compile(
    r"Mmad\w*|Matmul(Impl|Client)?|MakeMmad|Fixpipe|LoadData\w*|(asc_m)?mad(_\w+)?|asc_copy_(gm2l1|l0c2|l12)\w*"
    r"|(copy|load)_\w*(cbuf|cc)_\w+|[ABC][12]|CO1|L1|L0[ABC]"
)
_VECTOR_WORK = re.compile(r"VEC(IN|OUT|CALC)|LCM|UB|KfcServer|\w*_ubuf(_\w+)?|asc_copy_(\w+2ub|ub2\w+)")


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
    keyed = [kind for which, kind in outline.marks("keyed_type") if key == whole_number(unit, which)]
    for kind in reversed([kind for (kind,) in outline.marks("kernel_type")] + keyed * (key is not None)):
        name = unit.tokens[kind.stop - 1].removeprefix("KERNEL_TYPE_")
        if name in _BY_TYPE and not any(each.first <= kind.start < each.end for each in others):
            return _BY_TYPE[name][1]
    return None


def may_use_cube(outline: Outline) -> bool:
    """A quick look at a kernel as a vector core sees it. Only its Cube side can say for sure."""
    unit = outline.unit
    return any(map(_CUBE_WORK.fullmatch, set(unit.tokens))) or any(
        map(_CUBE_MACROS.search, unit.places.sources.values())
    )


def names_reached(outline: Outline, entry: Entry, key: int | None) -> set[str]:
    unit, live = outline.unit, live_tokens(outline.unit, key)
    named = [(each, names) for each in outline.declarations if (names := symbols.declared_names(unit, each))]
    needs = [symbols.Needs(names, (), symbols.used_names(live[x.first : x.end])) for x, names in named]
    reached = (named[number][0] for number in symbols.reached(needs, [entry.name]))
    return {token for each in reached for token in live[each.first : each.end]}


def inferred(on_cube: set[str], on_vector: set[str]) -> Mix:
    """From the names that each side reaches. Huawei's build looks at the instructions that each side has."""
    if not any(map(_CUBE_WORK.fullmatch, on_cube)):
        return VECTOR_ONLY
    return WHOLE_BLOCK if any(map(_VECTOR_WORK.fullmatch, on_cube | on_vector)) else CUBE_ONLY
