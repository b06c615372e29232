"""Gives a sample's own `main` the tilings of Huawei's library, from the user's checkout of asc-devkit."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from npuscope.frontends.cpp import headers, toolchain
from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.frontends.cpp.cann.tree import kernel_tiling_header
from npuscope.operators.description import reported_ub_bytes
from npuscope.recipes.folder import huawei, sources
from npuscope.recipes.folder.build import INCLUDE, library_for_samples
from npuscope.recipes.folder.files import Files, code_of
from npuscope.recipes.folder.host import ARCH_NUMBERS, memory_sizes
from npuscope.timing.chip import Chip

_ASKED_FOR = ("tiling/tiling_api.h", "tiling/platform/platform_ascendc.h", "register/tilingdata_base.h")
_OURS = ("graph.h", "platform.h", "secure.h", "tiling_data.h")
_DECLARED = re.compile(
    r"^\w[\w:<> ]*[ &*](\w+)\(|^(?:struct|class|enum class|BEGIN_TILING_DATA_DEF)[ (](\w+)", re.M
)
_CLASS = re.compile(r"^class (\w+)", re.M)
_KERNEL_HEADERS = ("tiling.h", "constant_tiling.h")
_SHARED_TYPES = re.compile(r"#ifndef (ASCC_\w+|(?:LIB|INCLUDE)_\w+_UTILS\w*_H)\b")
"""The guards of types that the kernel's side of the library defines too."""
_LEFT_OUT = ("hccl", "conv", "conv_backprop")


class SampleHost(NamedTuple):
    include: tuple[Path, ...] = ()
    link: tuple[Path, ...] = ()


def sample_host(paths: Iterable[Path], cann: Cann, chip: Chip) -> SampleHost:
    """Only the headers and the sources for names that the sample uses."""
    paths = [path.resolve() for path in paths]
    if not cann.devkit:
        return SampleHost()
    files = Files(paths[0].parent, str(paths[0].parent), cann=cann)
    included = files.included(paths, "op_kernel", [])
    if not any(name.endswith("tiling_api.h") for name in included.missing):
        return SampleHost()
    code = "\n".join(included.texts.values())
    used = set(re.findall(r"\w+", code))
    top, wanted, functions = cann.devkit / "include/adv_api", list[Path](), set[str]()
    classes: list[str] = []
    for header in sorted(top.glob("*/*tiling*.h")):
        declared = _DECLARED.findall(code_of(header))
        is_for_host = header.parent.name not in _LEFT_OUT and header.name not in _KERNEL_HEADERS
        if is_for_host and not used.isdisjoint(map("".join, declared)):
            wanted.append(header)
            functions |= used & {function for function, _ in declared}
            classes += _CLASS.findall(code_of(header))
    library = huawei.library_sources(cann)
    first = [
        path
        for path in library
        if any(sources.definer(name, [path]) for name in functions)
        or any(f"{name}::{name}(" in code_of(path) or f" {name}::" in code_of(path) for name in classes)
    ]
    figures = ",".join(map(str, (chip.cores, reported_ub_bytes(chip), *memory_sizes(chip))))
    macros = [f"-DNPUSCOPE_ARCH={ARCH_NUMBERS[chip.arch]}", f"-DNPUSCOPE_FIGURES={figures}"]
    shared = library_for_samples(files, first, [path for path in library if path not in first], macros)
    return SampleHost((_headers(files, wanted, cann.devkit, code),), (shared,))


def _headers(files: Files, wanted: list[Path], devkit: Path, sample: str) -> Path:
    """The device's compiler reads a sample again for the host, with other macros. Here one pass does both."""
    ours = {f"npuscope_host/{name}": (INCLUDE / "npuscope_host" / name).read_text("utf-8") for name in _OURS}
    types, formats = (
        re.findall(rf"X\((\w+), \d+{rest}\)", ours["npuscope_host/graph.h"]) for rest in (r", \d+", "")
    )
    enumerators = [*(f"DT_{name}" for name in types), *(f"FORMAT_{name}" for name in formats)]
    replaced = [
        *enumerators,
        *(f"C_{name}" for name in enumerators),
        *re.findall(r"#define (\w*TILING_DATA\w*)", ours["npuscope_host/tiling_data.h"]),
    ]
    structs = re.findall(r"struct (\w+)", kernel_tiling_header(devkit))
    read = files.included(wanted, "op_host", [])
    lines = [
        "#pragma once",
        *(f"#undef {name}" for name in replaced),
        *(f"#define {guard}" for guard in sorted(set(_SHARED_TYPES.findall("".join(read.texts.values()))))),
        # Huawei's headers bring these along. The second takes long to read.
        "#include <map>",
        *(["#include <iostream>"] if "cout" in sample else []),
        # As for the device's compiler, `half` is then the kernel's.
        "#define __NPU_HOST__",
        f"#define optiling {huawei.HOST_TILINGS}",
        *(f'#include "{name}"' for name in (*ours, *wanted)),
        "#undef __NPU_HOST__",
        *(f"using ge::{name};" for name in enumerators if not re.search(rf"\b{name} *=[^=]", sample)),
    ]
    texts = dict.fromkeys(read.missing, "")
    texts = {name: "" for name in texts if huawei.stand_in_for(name)} | ours
    texts[huawei.KERNEL_TILING] = (
        f"namespace AscendC::tiling {{ {''.join(f'struct {x};' for x in structs)} }}\n"
    )
    texts |= dict.fromkeys(_ASKED_FOR, "#pragma GCC system_header\n#include <npuscope_host/sample.h>\n")
    texts["npuscope_host/sample.h"] = "\n".join(lines) + "\n"
    texts["npuscope_host/words.h"] = f'#include "{headers.WORDS}"\n'

    def make(folder: Path) -> None:
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8", "surrogateescape")

    return toolchain.cached(repr(texts), "-sample", make)
