"""Compiles a folder's host files into a program, against Huawei's checkouts or our stand-ins for them."""

import os
import re
import shutil
import subprocess
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from npuscope.frontends.cpp import diagnostics, headers, toolchain
from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.frontends.cpp.cann.tree import kernel_tiling_header
from npuscope.machine.isa import Arch
from npuscope.recipes.folder import huawei, sources
from npuscope.recipes.folder.files import Files, Included
from npuscope.support.errors import InputError, SourceError
from npuscope.support.translation import tr

_HERE = Path(__file__).parent
INCLUDE = _HERE / "include"
_UNDEFINED = re.compile(r"undefined (?:reference to [`']|symbol: )(\w+)")
_OWN_LIMIT = re.compile(r"\b(?:float|double)\s+((?:FLT|DBL)_\w+)\s*=")
_GCC_FLAGS = ("-fpermissive", "-Wno-narrowing", "-fmax-errors=20", "-fno-diagnostics-show-caret")
_CLANG_FLAGS = ("-Wno-everything", "-Wno-c++11-narrowing", "-Wno-non-pod-varargs", "-fno-caret-diagnostics")
_MOST_OBJECTS = 100


@dataclass(frozen=True)
class Program:
    path: Path
    unbuilt: Mapping[str, SourceError]
    """By symbol, why the other folder's file that defines it does not compile. It may never be called."""


def host_program(
    files: Files, arch: Arch, define: Mapping[str, str], first: Sequence[Path] | None = None
) -> Program:
    """Each file is cached by its own text and that of its headers, so an edit compiles one file."""
    first = first or sources.first_sources(files, arch)
    spare = [path for path in sources.spare_sources(files, arch) if path not in first]
    return _Compiler(files, define, [_kit(files.cann) / "main.o"]).program(first, spare)


def library_for_samples(
    files: Files, first: Sequence[Path], spare: Sequence[Path], chip: Sequence[str]
) -> Path:
    """A shared object with these files of Huawei's libraries. `chip` are the macros of runtime/sample.cpp."""
    kit = _kit(files.cann)
    flags = [*_flags(files.cann), *chip, "-isystem", str(kit), "-include", str(kit / huawei.ALL)]

    def make(path: Path) -> None:
        _check_own(toolchain.run_compiler([*flags, "-c", _HERE / "runtime" / "sample.cpp", "-o", path]))

    runtime: list[str | Path] = ["-shared", "-Wl,--no-undefined", toolchain.cached(str(flags), ".o", make)]
    return _Compiler(files, {}, runtime, [f"-Doptiling={huawei.HOST_TILINGS}"]).program(first, spare).path


class _Compiler:
    def __init__(
        self,
        files: Files,
        define: Mapping[str, str],
        runtime: Sequence[str | Path],
        flags: Sequence[str] = (),
    ) -> None:
        """`define` is for the operator's files, and `flags` for all. `runtime` is linked with them."""
        self._files, self._define = files, [f"-D{name}={value}" for name, value in define.items()]
        self._runtime, self._flags = runtime, [*_flags(files.cann), *flags]
        self._kit, self._library = _kit(files.cann), set(huawei.library_sources(files.cann))

    def program(self, first: Sequence[Path], spare: Sequence[Path]) -> Program:
        """Of the `first` files, and those of the `spare` ones that define what they lack."""
        objects: list[Path] = []
        for built in self._all_of(first):
            if isinstance(built, SourceError):
                raise built
            objects.append(built)
        unbuilt: dict[str, SourceError] = {}
        while (missing := self._undefined(objects)) and len(objects) < _MOST_OBJECTS:
            definers = {symbol: sources.definer(symbol, spare) for symbol in missing}
            if not (more := [path for path in spare if path in definers.values()]):
                break
            spare = [path for path in spare if path not in more]
            for path, built in zip(more, self._all_of(more), strict=True):
                if isinstance(built, SourceError):
                    unbuilt |= {symbol: built for symbol in missing if definers[symbol] == path}
                else:
                    objects.append(built)
        return Program(self._linked(objects, missing), unbuilt)

    def _all_of(self, paths: Sequence[Path]) -> list[Path | SourceError]:
        def attempt(source: Path) -> Path | SourceError:
            try:
                return self._compiled(source)
            except SourceError as error:
                return error

        caller = copy_context()
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            # Each thread words its errors in the caller's language.
            return list(pool.map(lambda source: caller.copy().run(attempt, source), paths))

    def _undefined(self, objects: Sequence[Path]) -> list[str]:
        def make(path: Path) -> None:
            done = self._link(objects, [], path.with_name("program"))
            path.write_text(" ".join(["undefined", *sorted(set(_UNDEFINED.findall(done.stderr)))]))

        return toolchain.cached(f"{objects} {self._runtime}", ".undefined", make).read_text().split()[1:]

    def _linked(self, objects: Sequence[Path], missing: Sequence[str]) -> Path:
        def make(path: Path) -> None:
            if (done := self._link(objects, missing, path)).returncode:
                raise InputError(
                    tr(
                        "The host files of {folder} do not link: {stderr}",
                        folder=self._files.shown,
                        stderr=done.stderr.strip()[:1000],
                    )
                )

        return toolchain.cached(f"{objects} {self._runtime}", ".host", make)

    def _link(
        self, objects: Sequence[Path], missing: Sequence[str], path: Path
    ) -> subprocess.CompletedProcess[str]:
        """Where two architectures' files define one name, the first holds."""
        command: list[str | Path] = [
            *objects,
            *self._runtime,
            "-Wl,--no-demangle,-z,muldefs",
            "-o",
            path,
        ]
        return toolchain.run_compiler([*command, "-x", "c++", "-"] if missing else command, _stubs(missing))

    def _compiled(self, source: Path) -> Path:
        """Nothing of the operator reaches a file of Huawei's libraries, so each is compiled once for all."""
        files, cann = self._files, self._files.cann
        is_library = source in self._library
        folders = huawei.search_path(cann) if is_library else files.search_path("op_host")
        if is_library and cann.opbase and source.is_relative_to(cann.opbase):
            folders += [each / "util" for each in folders if each.name == "op_host"]
        flags = [*self._flags, "-include", str(self._kit / huawei.ALL), "-isystem", str(self._kit)]
        flags += [*(f"-I{folder}" for folder in folders), *([] if is_library else self._define)]
        included = files.included([source], "op_host", folders)

        def make(path: Path) -> None:
            stand_ins = _write_stand_ins(path.parent / "include", included, cann)
            # Our first header brings <cfloat> along, whose names some tilings declare for themselves.
            own = _OWN_LIMIT.findall("\n".join(included.texts.values()))
            (freed := path.with_name("freed.h")).write_text("".join(f"#undef {name}\n" for name in own))
            more: list[str | Path] = ["-include", freed, "-idirafter", stand_ins]
            done = toolchain.run_compiler([*flags, *more, "-c", source, "-o", path])
            if done.returncode:
                raise self._explained(done.stderr, source, included)

        return toolchain.cached(f"{flags} {included.texts}", ".o", make)

    def _explained(self, stderr: str, source: Path, included: Included) -> SourceError:
        files = self._files

        def locate(file: str, line: int) -> diagnostics.Place | None:
            is_ours = file.startswith((str(self._kit.parent), "/usr/include", "/usr/lib"))
            return None if is_ours or not os.path.isfile(file) else (files.name_of(file), line)

        error = diagnostics.explain(stderr, locate, (files.name_of(source), 1))
        asks_for_library = any(name.endswith("tiling_api.h") for name in included.missing)
        if asks_for_library and re.search(r"Tiling|TmpSize|AscendC::", error.message.split("\n")[0]):
            hint = tr(
                "The library's tilings are in tiling/tiling_api.h, which Huawei publishes in asc-devkit. "
                "Name a checkout of it with --cann."
            )
            return SourceError(f"{error.message}\n{hint}", error.file, error.line)
        return error


def _flags(cann: Cann) -> list[str]:
    own = _CLANG_FLAGS if toolchain.is_clang() else _GCC_FLAGS
    return ["-fwrapv", "-fPIC", *own, *(f"-D{name}" for name in cann.macros)]


@cache
def _own_code() -> str:
    paths = [*INCLUDE.rglob("*.h"), *(_HERE / "runtime").iterdir(), headers.WORDS]
    return "".join(path.read_text("utf-8") for path in sorted(paths))


def _kit(cann: Cann) -> Path:
    """Our headers, precompiled for g++, and the program's `main`."""

    def make(kit: Path) -> None:
        shutil.copytree(INCLUDE, kit)
        shutil.copy(headers.WORDS, kit / "npuscope_host")
        steps: list[list[str | Path]] = [
            ["-include", kit / huawei.ALL, "-c", _HERE / "runtime" / "main.cpp", "-o", kit / "main.o"]
        ]
        if not toolchain.is_clang():
            steps.insert(0, ["-x", "c++-header", kit / huawei.ALL, "-o", kit / f"{huawei.ALL}.gch"])
        for step in steps:
            _check_own(toolchain.run_compiler([*_flags(cann), "-isystem", kit, *step]))

    return toolchain.cached(f"{_flags(cann)} {_own_code()}", "-host", make)


def _check_own(done: subprocess.CompletedProcess[str]) -> None:
    if done.returncode:
        raise InputError(
            tr("The C++ compiler cannot build npuscope's host code.\n{stderr}", stderr=done.stderr[:2000])
        )


def _write_stand_ins(folder: Path, included: Included, cann: Cann) -> Path:
    texts = {header: f'#include "{path}"\n' for header, path in included.moved.items()}
    for header in included.missing:
        if header == huawei.KERNEL_TILING and cann.devkit:
            texts[header] = kernel_tiling_header(cann.devkit)
        elif ours := huawei.stand_in_for(header):
            texts[header] = "" if ours == huawei.ALL else f"#include <{ours}>\n"
    for header, text in texts.items():
        if os.pardir not in header and not os.path.isabs(header):
            (folder / header).parent.mkdir(parents=True, exist_ok=True)
            (folder / header).write_text(text, "utf-8", "surrogateescape")
    return folder


def _stubs(symbols: Sequence[str]) -> str:
    """A tiling may name code that is built elsewhere, such as another chip's. Only calling it is an error."""
    stubs = (f'extern "C" void {symbol}() {{ npuscope_host::missing("{symbol}"); }}' for symbol in symbols)
    return "\n".join(["namespace npuscope_host { void missing(const char*); }", *stubs])
