"""The part of Huawei's library that one kernel uses, and the record of whose library that is."""

from dataclasses import replace
from pathlib import Path

from npuscope.frontends.cpp import symbols, toolchain
from npuscope.frontends.cpp.cann.checkouts import DEVKIT, OPBASE, Cann, headers_under, version_of
from npuscope.frontends.cpp.cann.included import included_by
from npuscope.frontends.cpp.cann.index import index_of
from npuscope.frontends.cpp.outline import Outline
from npuscope.frontends.cpp.sides import Side
from npuscope.frontends.cpp.unit import LIBRARY, Unit, preprocess
from npuscope.machine.isa import Arch
from npuscope.support.files.text import unreadable_explained

_START = "__npuscope_library_starts__"
_APART = frozenset(("npuscope", "Reg", "Simt"))
"""Namespaces of ours whose names hide none of Huawei's utilities."""


def library_for(kernel: Unit, cann: Cann, arch: Arch, roots: set[str]) -> Unit | None:
    """Its lines are numbered after the kernel's."""
    if not cann.devkit:
        return None
    wanted = symbols.used_names(kernel.tokens) | roots
    index = index_of(cann.devkit, arch, kernel.source.side, included_by(kernel, cann.devkit))
    text = index.text_for(wanted, _declared_by_us(kernel))
    source = replace(kernel.source, text=f"{_START}\n{text}", prelude="", include=())
    return Unit(source, preprocess(source, arch, cann.macros).partition(_START)[2], kernel.places)


def _declared_by_us(kernel: Unit) -> set[str]:
    def make(path: Path) -> None:
        api = Unit(kernel.source, f'# 1 "{LIBRARY}"\n{kernel.api}')
        public = (each for each in Outline(api).declarations if _APART.isdisjoint(each.namespace))
        path.write_text(
            " ".join(name for each in public for name in symbols.declared_names(api, each)), "utf-8"
        )

    return set(toolchain.cached(kernel.api, ".names", make).read_text("utf-8").split())


def versions(cann: Cann, arch: Arch, side: Side) -> dict[str, str]:
    found = {DEVKIT: index_of(cann.devkit, arch, side).version} if cann.devkit else {}
    if cann.opbase:
        files = (file for folder, _ in cann.library_folders for file in headers_under(folder))
        with unreadable_explained(cann.opbase):
            found[OPBASE] = version_of(file.read_bytes() for file in files)
    return found
