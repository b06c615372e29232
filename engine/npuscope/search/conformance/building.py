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


@dataclass(frozen=True)
class Program:
    sources: tuple[Path, ...]
    include: tuple[Path, ...]
    define: dict[str, str]
    auto_sync: bool


def program_of(folder: Path, options: Sequence[str]) -> Program | None:
    """None if the build file refuses these options, as it does a scenario that is for another chip."""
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

    def told(kind: str) -> list[str]:
        lists = re.findall(rf"^-- npuscope {kind} (.*)$", done.stdout, re.MULTILINE)
        return [word for each in lists for word in each.split(";")]

    flags = " ".join(told("options"))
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
