"""Builds a kernel for each kind of core that it starts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from npuscope.frontends.cpp import build, mixes, wrapper
from npuscope.frontends.cpp.lines import Lines
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.sides import Side
from npuscope.machine.architecture import VECTOR_ONLY, Mix

_CUBE_CALL = b"npuscope_issue_on_cube"
"""A library that has any instruction of the Cube's needs this from the runtime."""


@dataclass(frozen=True)
class Program:
    libraries: Mapping[Side, Path]
    mixes: Mapping[str, Mix]
    """By the names of the entries."""
    lines: Lines
    entry_line: int
    needs_system_workspace: bool = False


@dataclass(frozen=True)
class Reading:
    """A kernel's source as one kind of core sees it."""

    outline: Outline
    entry: Entry
    tiling_type: str
    launcher: str

    @property
    def entries(self) -> Sequence[Entry]:
        """Those that may be launched."""
        return self.outline.entries if self.launcher == build.MAIN_LAUNCHER else [self.entry]


Read = Callable[[Side, Lines | None], Reading]
"""Its lines are numbered after those given."""


def program_of(read: Read, setting: build.Setting) -> Program:
    vector, key = read(Side(), None), setting.key
    stated = {each.name: mixes.stated(vector.outline, each, key) for each in vector.entries}
    chosen = {name: mix or VECTOR_ONLY for name, mix in stated.items()}
    is_open = None in stated.values() and mixes.may_use_cube(vector.outline)
    if not (is_open or any(mix.cubes for mix in chosen.values())):
        return _built(vector, chosen, setting)

    side = Side(is_cube=True, is_paired=mixes.PAIRED in chosen.values())
    cube = read(side, None)
    on_cube = {each.name: mixes.words_reached(cube.outline, each, key) for each in cube.entries}
    guessed = dict(chosen)
    for each in (each for each in vector.entries if not stated[each.name]):
        guessed[each.name] = mixes.inferred(
            on_cube.get(each.name, ""), mixes.words_reached(vector.outline, each, key)
        )
    if any(mix.cubes for mix in guessed.values()):
        served = frozenset(name for name, words in on_cube.items() if wrapper.SERVER in words.split())
        for_cube = replace(setting, served=served)
        program = _built(cube, guessed, for_cube)
        # Names also reach code that no launch does, as in a template that nothing instantiates.
        if any(mix.cubes for mix in chosen.values()) or _CUBE_CALL in program.libraries[side].read_bytes():
            if not any(mix.vectors for mix in guessed.values()):
                return program
            other = _built(read(side._replace(is_cube=False), program.lines), guessed, for_cube)
            return replace(program, libraries={**program.libraries, **other.libraries})
    return _built(vector, chosen, setting)


def _built(reading: Reading, chosen: Mapping[str, Mix], setting: build.Setting) -> Program:
    unit, entry = reading.outline.unit, reading.entry
    library = build.build(reading.outline, entry, setting, reading.tiling_type, reading.launcher)
    has_workspace = bool(wrapper.workspace_of(entry, setting.served))
    return Program({unit.source.side: library}, chosen, unit.places, unit.lines[entry.token], has_workspace)
