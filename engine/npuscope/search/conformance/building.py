"""Asks CMake what an example's CMakeLists.txt would compile. Nothing is configured or built."""

import re
import shutil
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from npuscope.frontends import cpp
from npuscope.support.errors import InputError

_SECONDS = 30
_LISTENER = Path(__file__).with_name("listener.cmake")
_INNERMOST = re.compile(r"\$<(\w*)(?::([^<>]*))?>")
_FALSE = re.compile(r"|0|OFF|NO?|FALSE|IGNORE|(.*-)?NOTFOUND", re.IGNORECASE)


@dataclass(frozen=True)
class Program:
    sources: tuple[Path, ...]
    include: tuple[Path, ...]
    define: dict[str, str]
    auto_sync: bool


def program_of(folder: Path, options: Sequence[str], name: str = "") -> Program | None:
    """None if the build file refuses these options, as it does a scenario that is for another chip.

    It is the target `name` with those that it links, or else all targets together.
    """
    if not shutil.which("cmake"):
        raise InputError("Examples are read with CMake, which was not found. Install it.")
    command = ["cmake", *options, "-P", str(_LISTENER)]
    done = subprocess.run(
        command, cwd=folder, capture_output=True, text=True, errors="replace", timeout=_SECONDS
    )
    if done.returncode and "(message)" in done.stderr:
        return None
    if done.returncode:
        raise InputError(f"CMake cannot read CMakeLists.txt: {' '.join(done.stderr.split())[:300]}")

    lines = re.findall(r"^-- npuscope (\w+) (\S+) (.*)$", done.stdout, re.MULTILINE)
    targets = {target for _, target, _ in lines}
    wanted = ["*", name] if name in targets else list(targets)

    def told(kind: str, among: Sequence[str] = wanted) -> list[str]:
        lists = (_evaluated(words) for what, target, words in lines if what == kind and target in among)
        return [word for each in lists for word in each.split(";") if word]

    for target in wanted:
        wanted += set(told("links", [target])) - set(wanted)
    flags = " ".join(told("options"))
    asked = re.findall(r"dav-\d+", " ".join(options))
    if asked and (built := re.findall(r"--npu-arch=(\S+)", flags)) and asked[-1] not in built:
        return None
    macros = [each.removeprefix("-D") for each in told("define")] + re.findall(
        r"(?<![\w-])-D([\w=.]+)", flags
    )
    pairs = (re.fullmatch(r"(\w+)(?:=(.*))?", each) for each in macros)
    return Program(
        sources=tuple(folder / each for each in told("sources") if each.lower().endswith(cpp.SUFFIXES)),
        include=tuple(folder / each for each in told("include") if (folder / each).is_dir()),
        define={pair[1]: pair[2] or "1" for pair in pairs if pair},
        auto_sync=not re.search(r"--cce-auto-sync=(off|false)", flags),
    )


def _evaluated(text: str) -> str:
    """CMake works out generator expressions only when it writes a build, and so never in a script."""
    while (simpler := _INNERMOST.sub(lambda found: _value(found[1], found[2] or ""), text)) != text:
        text = simpler
    return text


def _value(name: str, text: str) -> str:
    """For the device's compiler, in no particular configuration. What is not known here is false or empty."""
    first, *rest = parts = text.split(",")
    tests = {
        "BOOL": not _FALSE.fullmatch(text),
        "NOT": text == "0",
        "AND": "0" not in parts,
        "OR": "1" in parts,
        "COMPILE_LANGUAGE": "ASC" in parts,
        "IN_LIST": first in ",".join(rest).split(";"),
        **dict.fromkeys(("STREQUAL", "EQUAL", "VERSION_EQUAL"), [first] == rest),
    }
    if name in tests or name == "CONFIG" or name.endswith("_ID"):
        return str(int(tests.get(name, False)))
    texts = {
        "IF": "".join(rest[:1] if first == "1" else rest[1:]),
        "LOWER_CASE": text.lower(),
        "UPPER_CASE": text.upper(),
    }
    return text if name in ("1", "BUILD_INTERFACE") else texts.get(name, "")
