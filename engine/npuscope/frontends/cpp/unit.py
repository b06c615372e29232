"""A kernel after the preprocessor: the tokens of the user's files, among the text of system headers."""

import copy
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import accumulate, compress
from pathlib import Path

from npuscope.frontends.cpp import diagnostics, headers, toolchain
from npuscope.frontends.cpp.lines import MOST_LINES, Lines
from npuscope.frontends.cpp.locations import with_locations_named
from npuscope.frontends.cpp.sides import VECTOR_SIDE, Side
from npuscope.frontends.cpp.spaces import with_variables_placed
from npuscope.machine.isa import Arch
from npuscope.support.errors import SourceError
from npuscope.support.files.text import read_text
from npuscope.support.resources import cache_root
from npuscope.support.translation import tr

LIBRARY = "<library>"
"""Goes before the name of a file that is Huawei's library, and not the user's."""

_MAX_TOKENS = 2_000_000
_MARKER = re.compile(r'^# (\d+) "(.*)"((?: \d)*)\n', re.MULTILINE)
_TOKEN = re.compile(
    r"""^[ \t]*\#.*|\n|(?:u8|[uUL])?(?:R"(\w*)\((?s:.*?)\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*')"""
    r"|\.?\d(?:[eEpP][+-]|[\w.'])*|(?:[\w$]|\\[uU])+"
    r"|<<<|<<=?|>>>|>>=?|::|->\*?|\+\+|--|&&|\|\||\.\.\.|\.\*|<=>|[-+*/%&|^<>=!]=|\S",
    re.MULTILINE,
)
_STRING_OR_COMMENT = re.compile(r'("(?:\\.|[^"\\\n])*")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_OURS = re.compile(r"include/npuscope/")
_HOST_HEADERS = "/include/adv_api/"
_FOR_THE_HOST = re.compile(rf'\n# \d+ "[^"]*{_HOST_HEADERS}')
_CLOSERS = {")": "(", "]": "[", "}": "{"}


@dataclass(frozen=True)
class Source:
    """A kernel's main file, and what the preprocessor needs to know."""

    file: str
    text: str
    folder: Path
    include: tuple[Path, ...]
    prelude: str = ""
    library_folders: tuple[tuple[Path, str], ...] = ()
    """Those whose headers are Huawei's library, each with the name to show for it."""
    side: Side = VECTOR_SIDE


def without_comments(text: str) -> str:
    """Each line stays where it was."""
    return _STRING_OR_COMMENT.sub(lambda match: match[1] or " " + "\n" * match[0].count("\n"), text)


def angle_step(token: str) -> int:
    """By how much a token deepens a list of template arguments: 1 for `<`, and -2 for `>>`."""
    if token == "<":
        return 1
    return 0 if token.strip(">") else -len(token)


def _unescaped(name: str) -> str:
    def byte(match: re.Match[bytes]) -> bytes:
        return bytes([int(match[1], 8)]) if match[1].isdigit() else match[1]

    return os.fsdecode(re.sub(rb"\\([0-7]{3}|.)", byte, name.encode(errors="surrogateescape")))


def preprocess(source: Source, arch: Arch, define: Mapping[str, str], lenient: bool = False) -> str:
    """With `lenient`, an `#error` passes: the macros of a launch are not known yet."""
    flags = [f"-I{folder}" for folder in (*source.include, source.folder)] + headers.flags(arch, source.side)
    flags += [f"-D{name}={value}" for name, value in define.items()]
    text = f'#include <kernel_operator.h>\n{source.prelude}\n#line 1 "{diagnostics.KERNEL}"\n{source.text}\n'
    tried = set[str]()
    while True:
        done = toolchain.run_compiler(
            ["-E", "-DNPUSCOPE_READS_SPACES", *flags, "-x", "c++", "-"], text, source.folder
        )
        missing = diagnostics.missing_header(done.stderr)
        if not done.returncode or (lenient and not missing and done.stdout):
            return with_variables_placed(with_locations_named(done.stdout))
        if (
            not missing
            or missing in tried
            or diagnostics.refusal(missing)
            or not headers.add_stand_in(missing)
        ):
            raise diagnostics.explain(done.stderr, partial(_own_place, source), (source.file, 1))
        tried.add(missing)


def _own_place(source: Source, file: str, line: int) -> diagnostics.Place | None:
    """None in a header of ours, of the system's or of Huawei's library."""
    path = Path(os.path.normpath(source.folder / file))
    is_ours = not {headers.INCLUDE, cache_root(), Path("/usr/include"), Path("/usr/lib")}.isdisjoint(
        path.parents
    )
    shown = _shown(source, file)
    return None if is_ours or file == "<stdin>" or shown.startswith(LIBRARY) else (shown, line)


def _shown(source: Source, file: str) -> str:
    """A header near the main file is named from where that is."""
    if file == diagnostics.KERNEL:
        return source.file
    if file.startswith(LIBRARY):
        return file
    for folder, name in source.library_folders:
        if file.startswith(f"{folder}{os.sep}"):
            return LIBRARY + os.path.normpath(name + file.removeprefix(str(folder)))
    near = os.path.relpath(source.folder / file, source.folder)
    is_near = not os.path.isabs(file) or not near.startswith(os.pardir)
    return os.path.normpath(os.path.join(os.path.dirname(source.file), near) if is_near else file)


class Unit:
    """`tokens[i]` is on the line `lines[i]` of `places`, and `partner[i]` is the other bracket of a pair."""

    def __init__(self, source: Source, preprocessed: str, places: Lines | None = None) -> None:
        """Its lines are numbered after those that `places` has."""
        stretches = _stretches(preprocessed)
        shown = {
            file: _shown(source, _unescaped(file)) for file in {each[0] for each in stretches if not each[3]}
        }
        self.source, self.places = source, Lines() if places is None else places
        _add_files(self.places, source, stretches, shown)
        self.tokens: list[str] = []
        self.lines: list[int] = []
        self._verbatim: dict[int, str] = {}
        """What comes before a token and is not ours to read: system headers and pragmas."""
        self.api = "".join(text for file, _, text, is_system in stretches if is_system and _OURS.search(file))
        """The text of our own headers."""
        self.host_api = "".join(each[2] for each in stretches if each[3] and _HOST_HEADERS in each[0])
        """That of the library's headers for a sample's `main`, which use some of its types."""
        for file, first, text, is_system in stretches:
            if is_system:
                self._keep(f'\n# {first} "{file}" 3\n{text}')
            else:
                self._read(text, self.places.number(shown[file].removeprefix(LIBRARY), first))
        self.partner = self._pair_brackets()

    def without(self, stretches: Iterable[range]) -> "Unit":
        """A copy. Each stretch must hold whole pairs of brackets."""
        kept = bytearray([True]) * len(self.tokens)
        for stretch in stretches:
            kept[stretch.start : stretch.stop] = bytes(len(stretch))
        unit, moved = copy.copy(self), [0, *accumulate(kept)]
        unit.tokens, unit.lines = list(compress(self.tokens, kept)), list(compress(self.lines, kept))
        unit.partner = [moved[at] for at in compress(self.partner, kept)]
        unit._verbatim = {}
        for at, text in self._verbatim.items():
            unit._verbatim[moved[at]] = unit._verbatim.get(moved[at], "") + text
        return unit

    def outside_brackets(self, at: int, end: int) -> Iterator[int]:
        """An opening bracket stands for its group."""
        while at < end:
            yield at
            at = max(at, self.partner[at]) + 1

    def error(self, message: str, token: int) -> SourceError:
        site = self.places[self.lines[token]]
        return SourceError(message, site.file, site.line)

    def text(self, first: int, end: int) -> str:
        return " ".join(self.tokens[first:end])

    def split(self, first: int, end: int, angles: bool = False) -> list[range]:
        """The parts of a list, between the commas that are in no brackets; with `angles`, nor in `<>`."""
        parts, start, at, depth = [], first, first, 0
        while at < end:
            token = self.tokens[at]
            depth += angle_step(token) if angles else 0
            if token == "," and depth <= 0:
                parts.append(range(start, at))
                start = at + 1
            at = max(at, self.partner[at]) + 1
        return [*parts, range(start, end)] if start < end else parts

    def written(self, tokens: Sequence[str], library: str = "") -> str:
        """The whole text, with `tokens` in place of ours and the lines numbered as in `places`.

        `library` goes after our headers, and before the first token and the library's headers for the host.
        """
        head = self._verbatim.get(0, "")
        cut = found.start() if (found := _FOR_THE_HOST.search(head)) else len(head)
        pieces, line = [head[:cut], library, head[cut:]], -1
        for index, (token, number) in enumerate(zip(tokens, self.lines, strict=True)):
            if index and index in self._verbatim:
                pieces.append(self._verbatim[index])
                line = -1
            if number != line:
                pieces.append("\n" if number == line + 1 else f'\n# {number} "{diagnostics.KERNEL}"\n')
                line = number
            pieces.append(token)
            line += token.count("\n")
        return " ".join([*pieces, self._verbatim.get(len(tokens) or -1, "")])

    def _keep(self, text: str) -> None:
        self._verbatim[len(self.tokens)] = self._verbatim.get(len(self.tokens), "") + text

    def _read(self, text: str, line: int) -> None:
        for match in _TOKEN.finditer(text):
            token = match[0]
            if token.lstrip().startswith("#"):
                # The others steer the device's compiler, and may not stand before our counters.
                if re.match(r"\s*#\s*pragma\s+(pack|GCC visibility)", token):
                    self._keep(f"\n{token}\n")
            elif token != "\n":
                self.tokens.append(token)
                self.lines.append(line)
                if len(self.tokens) > _MAX_TOKENS:
                    raise self.error(
                        tr(
                            "The kernel has over {most:,} tokens once its macros expand.",
                            most=_MAX_TOKENS,
                        ),
                        -1,
                    )
            line += token.count("\n")

    def _pair_brackets(self) -> list[int]:
        partner, opened = list(range(len(self.tokens))), list[int]()
        for index, token in enumerate(self.tokens):
            if token in ("(", "[", "{"):
                opened.append(index)
            elif token in _CLOSERS:
                if not opened:
                    raise self.error(tr("This {token} closes nothing.", token=token), index)
                first = opened.pop()
                if self.tokens[first] != _CLOSERS[token]:
                    raise self.error(
                        tr(
                            "This {opening} is closed by a {closing}.",
                            opening=self.tokens[first],
                            closing=token,
                        ),
                        first,
                    )
                partner[first], partner[index] = index, first
        if opened:
            raise self.error(
                tr("This {bracket} is never closed.", bracket=self.tokens[opened[-1]]), opened[-1]
            )
        return partner


_Stretch = tuple[str, int, str, bool]
"""A file, a line, the text from there on, and whether that is a system header's."""


def _stretches(preprocessed: str) -> list[_Stretch]:
    parts, system, stretches = _MARKER.split(preprocessed), set[str](), []
    for line, file, flags, text in zip(parts[1::4], parts[2::4], parts[3::4], parts[4::4], strict=True):
        # g++ also flags a system macro's expansion in the user's file, but not as the start of a file.
        if "1" in flags and "3" in flags:
            system.add(file)
        if text.strip():
            stretches.append((file, int(line), text, file in system))
    return stretches


def _add_files(
    places: Lines, source: Source, stretches: Sequence[_Stretch], shown: Mapping[str, str]
) -> None:
    last_lines = {} if places else {source.file: 1}
    paths = {name: source.folder / _unescaped(file) for file, name in shown.items()}
    for file, first, text, is_system in stretches:
        if not is_system:
            name = shown[file]
            last_lines[name] = max(last_lines.get(name, 0), first + text.count("\n"))
            if last_lines[name] > _MAX_TOKENS:
                raise SourceError(tr("Line numbers may not pass {most:,}.", most=_MAX_TOKENS), name, 1)
    if len(places) + len(last_lines) + sum(last_lines.values()) > MOST_LINES:
        message = tr("The kernel's files have over {most:,} lines in all.", most=MOST_LINES)
        raise SourceError(message, source.file, 1)
    for name, last in last_lines.items():
        if name.startswith(LIBRARY):
            places.add(name.removeprefix(LIBRARY), last, None)
        elif name == source.file:
            places.add(name, last, source.text)
        else:
            places.add(name, last, read_text(paths[name]) if paths[name].is_file() else "")
