"""A kernel's own name wins over one of the API's.

Every kernel is compiled with all of our headers, and with what its names reach in Huawei's library. On the
device it may have included less, or an older release.
"""

import re
from collections.abc import Callable
from subprocess import CompletedProcess

from npuscope.frontends.cpp import diagnostics, symbols
from npuscope.frontends.cpp.cann.gaps import LibraryCode
from npuscope.frontends.cpp.outline import Outline

_CLASH = re.compile(r"error: (.*(?:ambigu|redefin|redeclar|conflict|multiple definition).*)")
_MARKER = re.compile(r'(\n# (\d+) "(.*)".*)')
_WORD = re.compile(r'"(?:\\.|[^"\\\n])*"|(?:AscendC|Reg|MicroAPI|Simt|std|npuscope) ?:: ?\w+|\w+')
"""Strings and the API's qualified names count as one word, and so equal no name."""


def compiled(
    compile_text: Callable[[str], CompletedProcess[str]],
    text: str,
    outline: Outline,
    library: LibraryCode | None,
) -> CompletedProcess[str]:
    """Tries again for as long as that sets more names apart. Errors never show the new names."""
    part = library.text if library else ""
    first = done = compile_text(text)
    while done.returncode and (apart := _with_names_apart(text, outline, done.stderr)) != text:
        # The compiler's errors may have mended the library.
        text, part = (apart.replace(part, library.text), library.text) if library else (apart, "")
        done = compile_text(text)
    has_helped = _CLASH.search(first.stderr) and "_own" not in done.stderr
    return done if has_helped or not done.returncode else first


def _with_names_apart(text: str, outline: Outline, stderr: str) -> str:
    """The text to compile, in which the kernel spells otherwise those of its names that the API has too."""
    head, *parts = _MARKER.split(text)
    stretches = [
        (marker + code, file == diagnostics.KERNEL and not outline.unit.places.is_library(int(line)))
        for marker, line, file, code in zip(parts[::4], parts[1::4], parts[2::4], parts[3::4], strict=True)
    ]
    names = _suspects(outline, stderr)
    api = "".join(code for code, is_own in stretches if not is_own)
    names = {name for name in names if re.search(rf"\b{name}\b", api)}

    def respelt(word: re.Match[str]) -> str:
        return f"{word[0]}_own" if word[0] in names else word[0]

    return head + "".join(_WORD.sub(respelt, code) if is_own else code for code, is_own in stretches)


def _suspects(outline: Outline, stderr: str) -> set[str]:
    """The kernel's names that an error objects to. g++ may take an ambiguous type for a slip of syntax."""
    unit, suspects = outline.unit, set[str]()
    named = set(re.findall(r"\w+", " ".join(_CLASH.findall(stderr))))
    lines = set(map(int, re.findall(rf"^{diagnostics.KERNEL}:(\d+):[\d: ]+error", stderr, re.MULTILINE)))
    nearby = {token for token, line in zip(unit.tokens, unit.lines, strict=True) if line in lines}
    for each in outline.declarations:
        words = unit.tokens[each.first : each.end]
        declares = len(words) > 1 and words[0] != "static_assert" and (words[0] != "using" or "=" in words)
        if declares and not unit.places.is_library(unit.lines[each.first]):
            suspects |= (named if each.bracket else named | nearby) & set(symbols.declared_names(unit, each))
    return suspects
