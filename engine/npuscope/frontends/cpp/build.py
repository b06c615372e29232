"""Compiles a kernel into a library that the worker can load."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from npuscope.frontends.cpp import clashes, compiling, diagnostics, headers, simt, toolchain, wrapper
from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.frontends.cpp.cann.gaps import LibraryCode
from npuscope.frontends.cpp.cann.linking import library_for
from npuscope.frontends.cpp.instrument import plain_tokens
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.pruning import pruned
from npuscope.frontends.cpp.templates import is_type
from npuscope.machine.isa import Arch
from npuscope.support.translation import tr

_EXPORT = 'extern "C" __attribute__((visibility("default"))) void'


def _field_probes(names: Sequence[str]) -> str:
    """For each name, a function that describes that field of a struct if the struct has it."""
    probes = [
        f"template <typename Struct> auto field_{index}(Note note, int) "
        f"-> IfField<decltype(&Struct::{name})> "
        f'{{ describe<decltype(Struct::{name})>(note, "{name}", __builtin_offsetof(Struct, {name})); }} '
        f"template <typename Struct> void field_{index}(Note, long) {{}}"
        for index, name in enumerate(names)
    ]
    calls = " ".join(f"field_{index}<Struct>(note, 0);" for index in range(len(names)))
    every = f"template <typename Struct> void describe_fields(Note note) {{ {calls} }}"
    return f"namespace npuscope {{ {' '.join(probes)} {every} }}"


def launcher(entry: Entry, arguments: Sequence[str], structs: Sequence[str], fields: Sequence[str]) -> str:
    """The two functions that the worker calls. `structs` are described after the entry's parameters."""
    aliases = " ".join(
        f"using {each.name} = {value};"
        if is_type(each)
        else f"constexpr auto {each.name} = {'' if each.type == 'auto' else f'({each.type})'}({value});"
        for each, value in zip(entry.templates, arguments, strict=True)
    )
    function = "::".join(["", *entry.namespace, entry.name])
    if entry.templates:
        function += f"<{', '.join(each.name for each in entry.templates)}>"
    # An entry such as `abs` overloads a function of the API.
    function = f"static_cast<{entry.pointer_type}>(&{function})" if entry.pointer_type else f"&{function}"
    namespace = "::".join([*entry.namespace, "npuscope_launcher"])
    described = " ".join(f'::npuscope::describe_whole<{name}>(note, "{name}");' for name in structs)
    return (
        f"{_field_probes(fields)} namespace {namespace} {{ {aliases} "
        f"{_EXPORT} npuscope_entry(void** arguments) {{ ::npuscope::call({function}, arguments); }} "
        f"{_EXPORT} npuscope_describe(::npuscope::Note note) "
        f"{{ ::npuscope::describe_parameters({function}, note); {described} }} }}"
    )


MAIN_LAUNCHER = (
    'extern "C" __attribute__((visibility("default"))) int npuscope_main(const ::npuscope::Host* host) '
    "{ return ::npuscope::run_main(&main, host); } "
    'extern "C" __attribute__((visibility("default"))) const void* npuscope_launches() '
    "{ return ::npuscope::Listed::last; }"
)


@dataclass(frozen=True)
class Setting:
    """What a build is for."""

    arch: Arch
    cann: Cann
    key: int | None = None
    link: tuple[Path, ...] = ()
    served: frozenset[str] = frozenset()
    """The entries whose Cube core serves messages."""


def _names_in(code: str) -> set[str]:
    return set(re.findall(r'"(?:\\.|[^"\\\n])*"|\w+', code))


def _whole_text(
    outline: Outline, setting: Setting, tiling_type: str, appended: str
) -> tuple[str, LibraryCode | None]:
    first = wrapper.first_statement(outline.unit.source.side, setting.arch) if setting.served else ""
    roots = _names_in(f"{tiling_type} {appended} {first}")
    unit = pruned(outline, roots | _names_in(outline.unit.api), setting.key)
    library = library_for(unit, setting.cann, setting.arch, roots | _names_in(unit.host_api))
    code = LibraryCode(library) if library else None
    plain = plain_tokens(kept := Outline(unit), tiling_type, appended == MAIN_LAUNCHER)
    for brace, statement in wrapper.prologues(kept, setting.served, setting.arch):
        plain[brace] += statement
    text = unit.written(plain, code.text if code else "")
    uses_simt = simt.is_used([*unit.tokens, *(library.tokens if library else ())], plain)
    return text if uses_simt else simt.without_headers(text), code


def _is_pure_simt(outline: Outline, entry: Entry) -> bool:
    own, tokens = outline.declaration_of(entry), outline.unit.tokens
    return "threadIdx" in tokens and {"__aicore__", "aicore"}.isdisjoint(tokens[own.first : entry.token])


def build(outline: Outline, entry: Entry, setting: Setting, tiling_type: str, appended: str) -> Path:
    """The cache's key is the whole text, headers included."""
    unit = outline.unit
    if appended != MAIN_LAUNCHER and _is_pure_simt(outline, entry):
        raise unit.error(
            tr(
                "This is a pure SIMT kernel, and only its launch says how many threads it has. Add a "
                "main that launches it with <<<blocks, threads, 0, stream>>>."
            ),
            entry.token,
        )
    text, library = _whole_text(outline, setting, tiling_type, appended)
    text += f'\n# {unit.lines[entry.token]} "{diagnostics.KERNEL}"\n{appended}\n'
    runtime = headers.runtime_library()

    def locate(file: str, line: int, library: bool = False) -> diagnostics.Place | None:
        if file != diagnostics.KERNEL or line >= len(unit.places) or unit.places.is_library(line) != library:
            return None
        return unit.places[line][:2]

    def make(path: Path) -> None:
        attempt = partial(compiling.compile_to, path, library, unit.places.markers, [runtime, *setting.link])
        done = clashes.compiled(attempt, text, outline, library)
        if done.returncode:
            site = unit.places[unit.lines[entry.token]]
            raise diagnostics.explain(done.stderr, locate, site[:2], partial(locate, library=True))

    return toolchain.cached(f"{compiling.version()} {runtime} {setting.link}\n{text}", ".so", make)
