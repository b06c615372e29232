"""Compiles a folder's host files, against our stand-ins for Huawei's headers, into a program."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from functools import cache
from pathlib import Path

from npuscope.frontends.cpp import diagnostics, headers, toolchain
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.files import Files, Included
from npuscope.support.errors import InputError, SourceError
from npuscope.support.translation import tr

_HERE = Path(__file__).parent
_ALL = "npuscope_host/all.h"
_STAND_INS = {
    r"graph/operator_reg\.h": "npuscope_host/prototype.h",
    r"(.*/)?tiling_base_class\.h": "npuscope_host/classes.h",
    r"(.*/)?(\w*tiling_templates_registry|tiling_base|tiling_util)\.h": "npuscope_host/registry.h",
    r"(ascendc|base|exe_graph|external|graph|kernel_tiling|lib|adv_api|log|op_common|platform|register|runtime"
    r"|tiling|toolchain|err|error|util)(/\w+)+\.h|(op_host|op_api)/(util/\w+|\w+_util)\.h"
    r"|(infershape_\w+_util|error_util|op_log|securec|platform_ascendc)\.h": _ALL,
}
"""For headers that the folder's repository does not have: what stands in for them."""
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )(\w+)")
_GCC_FLAGS = ("-fpermissive", "-Wno-narrowing", "-fmax-errors=20", "-fno-diagnostics-show-caret")
_CLANG_FLAGS = ("-Wno-everything", "-Wno-c++11-narrowing", "-Wno-non-pod-varargs", "-fno-caret-diagnostics")


def host_program(files: Files, arch: Arch, define: Mapping[str, str]) -> Path:
    """Each file is cached by its own text and that of its headers, so an edit compiles one file."""
    kit = _kit()
    flags = [*_flags(), "-include", str(kit / _ALL), "-isystem", str(kit)]
    flags += [f"-I{folder}" for folder in files.search_path("op_host")]
    flags += [f"-D{name}={value}" for name, value in define.items()]
    sources = {path: files.included([path], "op_host") for path in files.host_sources(arch)}
    for included in sources.values():
        _refuse_frameworks(files, included)

    def compiled(source: Path) -> Path:
        included = sources[source]

        def make(path: Path) -> None:
            stand_ins = _write_stand_ins(path.parent / "include", included)
            done = toolchain.run_compiler([*flags, "-idirafter", stand_ins, "-c", source, "-o", path])
            _check(done, files, kit, source)

        return toolchain.cached(f"{flags} {included.texts}", ".o", make)

    def link(path: Path) -> None:
        command: list[str | Path] = [*objects, kit / "main.o", "-Wl,--no-demangle", "-o", path]
        done = toolchain.run_compiler(command)
        if missing := sorted(set(_UNDEFINED.findall(done.stderr))):
            done = toolchain.run_compiler([*command, "-x", "c++", "-"], _stubs(missing))
        if done.returncode:
            raise InputError(
                tr(
                    "The host files of {folder} do not link: {stderr}",
                    folder=files.shown,
                    stderr=done.stderr.strip()[:1000],
                )
            )

    caller = copy_context()
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        # Each thread words its errors in the caller's language.
        objects = list(pool.map(lambda source: caller.copy().run(compiled, source), sources))
    return toolchain.cached(str(objects), ".host", link)


def _flags() -> list[str]:
    return ["-fwrapv", *(_CLANG_FLAGS if toolchain.is_clang() else _GCC_FLAGS)]


@cache
def _own_code() -> str:
    paths = [*(_HERE / "include").rglob("*.h"), *(_HERE / "runtime").iterdir(), headers.WORDS]
    return "".join(path.read_text("utf-8") for path in sorted(paths))


def _kit() -> Path:
    """Our headers, precompiled for g++, and the program's `main`."""

    def make(kit: Path) -> None:
        shutil.copytree(_HERE / "include", kit)
        shutil.copy(headers.WORDS, kit / "npuscope_host")
        steps: list[list[str | Path]] = [
            ["-include", kit / _ALL, "-c", _HERE / "runtime" / "main.cpp", "-o", kit / "main.o"]
        ]
        if not toolchain.is_clang():
            steps.insert(0, ["-x", "c++-header", kit / _ALL, "-o", kit / f"{_ALL}.gch"])
        for step in steps:
            done = toolchain.run_compiler([*_flags(), "-isystem", kit, *step])
            if done.returncode:
                raise InputError(
                    tr(
                        "The C++ compiler cannot build npuscope's host code.\n{stderr}",
                        stderr=done.stderr[:2000],
                    )
                )

    return toolchain.cached(f"{_flags()} {_own_code()}", "-host", make)


def _refuse_frameworks(files: Files, included: Included) -> None:
    for header, (path, line) in included.missing.items():
        if re.search(r"\batvoss\b", header):
            raise SourceError(diagnostics.refusal(header), files.name_of(path), line)


def _write_stand_ins(folder: Path, included: Included) -> Path:
    for header in included.missing:
        ours = next((ours for theirs, ours in _STAND_INS.items() if re.fullmatch(theirs, header)), None)
        if ours and os.pardir not in header and not os.path.isabs(header):
            (folder / header).parent.mkdir(parents=True, exist_ok=True)
            (folder / header).write_text("" if ours == _ALL else f"#include <{ours}>\n")
    return folder


def _stubs(symbols: Sequence[str]) -> str:
    """A tiling may name code that is built elsewhere, such as another chip's. Only calling it is an error."""
    stubs = (f'extern "C" void {symbol}() {{ npuscope::missing("{symbol}"); }}' for symbol in symbols)
    return "\n".join(["namespace npuscope { void missing(const char*); }", *stubs])


def _check(done: subprocess.CompletedProcess[str], files: Files, kit: Path, source: Path) -> None:
    def locate(file: str, line: int) -> diagnostics.Place | None:
        is_ours = file.startswith((str(kit.parent), "/usr/include", "/usr/lib")) or not os.path.isfile(file)
        return None if is_ours else (files.name_of(file), line)

    if done.returncode:
        raise diagnostics.explain(done.stderr, locate, (files.name_of(source), 1))
