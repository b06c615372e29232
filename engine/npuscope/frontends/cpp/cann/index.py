"""The library, one declaration at a time, so that a kernel compiles only those that it can reach."""

import re
import tempfile
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

import msgspec

from npuscope.frontends.cpp import diagnostics, outline, symbols, toolchain, unit
from npuscope.frontends.cpp.cann import tree
from npuscope.frontends.cpp.cann.checkouts import DEVKIT, version_of
from npuscope.frontends.cpp.outline import Declaration, Outline
from npuscope.frontends.cpp.sides import Side
from npuscope.frontends.cpp.unit import LIBRARY, Source, Unit
from npuscope.machine.isa import Arch
from npuscope.support.files.stamps import stamp
from npuscope.support.files.text import read_text, unreadable_explained

_OUTERMOST = "AscendC"
_READERS = (
    __file__,
    tree.__file__,
    symbols.__file__,
    outline.__file__,
    unit.__file__,
    Path(__file__).with_name("macros.h"),
)


class Part(msgspec.Struct, array_like=True):
    names: list[str]
    namespace: list[str]
    uses: list[str]
    is_utility: bool
    text: str


class Index(msgspec.Struct):
    version: str
    parts: list[Part]

    def text_for(self, wanted: Iterable[str], ours: set[str]) -> str:
        """What the names `wanted` need, in the library's order. `ours` are those that our headers declare."""
        parts = [each for each in self.parts if not (each.is_utility and ours.intersection(each.names[:1]))]
        needs = [
            symbols.Needs(each.names, [name for name in each.namespace if name != _OUTERMOST], each.uses)
            for each in parts
        ]
        return "".join(parts[number].text for number in symbols.reached(needs, wanted))


def index_of(
    devkit: Path, arch: Arch, side: Side, more: Iterable[tuple[tree.Library, list[str]]] = ()
) -> Index:
    """The library for vectors, and after it `more`, each with its own flags."""
    flags = side.flags(arch)
    first = _index(devkit, tree.vector_library(devkit, arch), arch, flags)
    others = [_index(devkit, library, arch, flags + switches) for library, switches in more]
    # Each is read after Huawei's macros, whose file declares a few things too.
    parts = {part.text: part for index in (first, *others) for part in index.parts}
    return Index(first.version, list(parts.values()))


def _index(devkit: Path, library: tree.Library, arch: Arch, flags: list[str]) -> Index:
    def make(path: Path) -> None:
        path.write_bytes(msgspec.msgpack.encode(_read(devkit, library, arch, flags)))

    readers = version_of(Path(file).read_bytes() for file in _READERS)
    stamps = [stamp(f"{devkit}/{name}") for name in library.files]
    return _loaded(toolchain.cached(f"{readers} {flags} {library.root} {stamps}", ".index", make))


@lru_cache(maxsize=4)
def _loaded(path: Path) -> Index:
    return msgspec.msgpack.decode(path.read_bytes(), type=Index)


def _read(devkit: Path, library: tree.Library, arch: Arch, flags: list[str]) -> Index:
    with unreadable_explained(devkit):
        texts = {name: read_text(devkit / name) for name in library.files}
    with tempfile.TemporaryDirectory() as folder:
        tree.write_tree(tree.with_root(texts, library.root), Path(folder))
        done = toolchain.run_compiler(["-E", "-I.", *flags, "-x", "c++", tree.ROOT], folder=Path(folder))
    if done.returncode:
        raise diagnostics.explain(
            done.stderr, lambda file, line: (str(devkit / file), line), (str(devkit), 1)
        )
    named = re.sub(r'^(# \d+ ")(?:\./)?', rf"\1{LIBRARY}{DEVKIT}/", done.stdout, flags=re.MULTILINE)
    whole = Unit(Source(tree.ROOT, "", devkit, ()), named)
    parts = [_part(whole, each, arch) for each in Outline(whole).declarations if each.end - each.first > 1]
    return Index(version_of(text.encode() for text in texts.values()), parts)


def _part(whole: Unit, declaration: Declaration, arch: Arch) -> Part:
    first, end, namespace = declaration.first, declaration.end, declaration.namespace
    place = whole.places[whole.lines[first]]
    opening = f"namespace {'::'.join(namespace)} {{" if namespace else ""
    pieces, line = list[str](), -1
    tokens = whole.tokens[first:end]
    if (
        arch is Arch.A5
        and declaration.bracket
        and whole.tokens[declaration.bracket - 1].endswith("TilingFunc")
    ):
        tokens = _dividing_safely(tokens)
    for token, number in zip(tokens, whole.lines[first:end], strict=True):
        if not 0 <= number - line < 8 or line < 0:
            start = whole.places[number]
            pieces.append(f'\n#line {start.line} "{LIBRARY}{start.file}"\n')
        elif number > line:
            pieces.append("\n" * (number - line))
        pieces.append(token if line >= 0 else f"{opening} {token}")
        line = number
    return Part(
        names=symbols.declared_names(whole, declaration),
        namespace=list(namespace),
        uses=sorted(symbols.used_names(whole.tokens[first:end]).union(namespace)),
        is_utility=tree.is_utility(place.file.removeprefix(f"{DEVKIT}/")),
        text=" ".join(pieces) + (" }\n" if namespace else "\n"),
    )


def _dividing_safely(tokens: list[str]) -> list[str]:
    """On the 950 a tiling may have no scratch, and divides by that for fields that nothing then reads.

    The device's compiler drops such a division. The host's processor would trap.
    """
    safe = list(tokens)
    for at in (at + 1 for at, token in enumerate(tokens) if token in ("/", "%")):
        last = at + 2 * (tokens[at + 1] == ".")
        if tokens[at].isidentifier() and tokens[last + 1] in (";", ")"):
            divisor = "".join(tokens[at : last + 1])
            safe[at : last + 1] = [f"({divisor} + !{divisor})", *[""] * (last - at)]
    return safe
