"""Which struct a kernel's tiling is: one that it names, one on the host's side, or one made to fit."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from npuscope.dtypes import DType
from npuscope.frontends.cpp import symbols
from npuscope.frontends.cpp.outline import Declaration, Entry, Outline, is_name
from npuscope.frontends.cpp.templates import selected_struct
from npuscope.frontends.cpp.types import BY_CPP_NAME, cpp_name
from npuscope.frontends.cpp.unit import Source, without_comments
from npuscope.support.errors import InputError
from npuscope.support.files.text import read_text
from npuscope.support.translation import tr

_DEFINITION = re.compile(
    r"\bBEGIN_TILING_DATA_DEF\b.*?\bEND_TILING_DATA_DEF\b;?|\bREGISTER_TILING_DATA_CLASS\b.*?\)", re.S
)


def _full_name(outline: Outline, words: list[str]) -> str:
    written = "".join(words)
    matches = [name for name in outline.structs() if name.endswith(f"::{written.removeprefix('::')}")]
    return matches[0] if len(matches) == 1 else " ".join(words)


def _marked(outline: Outline, mark: str, position: int = 0) -> list[str]:
    places = [arguments[position] for arguments in outline.marks(mark) if len(arguments) > position]
    own = (place for place in places if _is_own(outline, place.start))
    return [_full_name(outline, outline.unit.tokens[place.start : place.stop]) for place in own]


def _is_own(outline: Outline, at: int) -> bool:
    """The tilings of atvoss are templates, whose arguments are known only inside it."""
    return not outline.unit.places.is_library(outline.unit.lines[at])


def default_struct(outline: Outline, key: int | None) -> str:
    """The type of GET_TILING_DATA, or nothing. The host registers one for a single key as `Op_KEY`."""
    ops, hosts = _marked(outline, "host_tiling"), _marked(outline, "host_tiling", 1)
    keyed = [struct for op, struct in zip(ops, hosts, strict=False) if op.endswith(f"_{key}")]
    named = [
        name
        for name, each in _plain_structs(outline).items()
        if "tiling" in name.rsplit("::", 1)[1].lower() and _is_own(outline, each.first)
    ]
    if key is not None and (selected := selected_struct(outline, key)):
        return _full_name(outline, selected)
    return next(iter([*_marked(outline, "default_tiling"), *keyed, *hosts[:1], *named[-1:]]), "")


def candidates(outline: Outline, entry: Entry, key: int | None) -> list[str]:
    """The structs that a dict for a pointer could stand for."""
    structs = outline.structs()
    pointed = [
        _full_name(outline, each.type.split()[:-1]) for each in entry.parameters if each.type.endswith("*")
    ]
    named = [
        default_struct(outline, key),
        *_marked(outline, "tiling"),
        *(each for each in pointed if each in structs),
    ]
    known = {name for each in outline.declarations for name in _names_of(outline, each)}
    known |= {*(each.name for each in entry.templates), *BY_CPP_NAME, "true", "false", "AscendC"}
    # A struct may be named by an alias or a constant that only its own function can see.
    visible = [name for name in named if name and known.issuperset(re.findall(r"\b[^\W\d]\w*", name))]
    return list(dict.fromkeys(visible) or _plain_structs(outline))


def _plain_structs(outline: Outline) -> dict[str, Declaration]:
    return {
        name: each
        for name, each in outline.structs().items()
        if outline.unit.tokens[each.first] != "template"
    }


def _names_of(outline: Outline, each: Declaration) -> list[str]:
    is_plain = not each.bracket and each.end - each.first > 1
    return [*each.namespace, *(symbols.declared_names(outline.unit, each) if is_plain else ())]


def missing_struct(source: Source, tiling: Any) -> str:
    """C++ to put before a kernel that uses GET_TILING_DATA and leaves the struct to Huawei's build."""
    for folder in (source.folder, source.folder.parent / "op_host", *source.include):
        for path in sorted(folder.glob("*tiling*.h")):
            if found := _DEFINITION.findall(without_comments(read_text(path))):
                return "\n".join(found) + "\n"
    if not isinstance(tiling, Mapping):
        raise InputError(
            tr(
                "The kernel uses GET_TILING_DATA but defines no tiling struct. Give the tiling as a "
                "dict, or add the folder of the host's *_tiling.h to `include`."
            )
        )
    return f"struct TilingData {_struct_for(tiling)};\nREGISTER_TILING_DEFAULT(TilingData);\n"


def _struct_for(fields: Mapping[str, Any]) -> str:
    members = []
    for name, value in fields.items():
        if not isinstance(name, str) or not is_name(name):
            raise InputError(tr("{name!r} cannot be the name of a tiling field.", name=name))
        lengths, items = "", [value]
        while isinstance(value, list | np.ndarray) and len(value):
            lengths, items, value = f"{lengths}[{len(value)}]", list(value), value[0]
        kind = f"struct {_struct_for(value)}" if isinstance(value, Mapping) else _type_for(items)
        members.append(f"{kind} {name}{lengths};")
    return f"{{ {' '.join(members)} }}"


def _type_for(values: list[Any]) -> str:
    """Most tilings count in uint32_t. A NumPy scalar brings its own type."""
    if isinstance(values[0], np.generic):
        return cpp_name(DType.parse(values[0].dtype))
    if not all(isinstance(each, int) for each in values):
        return "float"
    return "uint32_t" if all(0 <= each < 1 << 32 for each in values) else "int64_t"
