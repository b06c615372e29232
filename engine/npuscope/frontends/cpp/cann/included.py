"""The libraries that a kernel includes itself, and configures with macros: `Matmul` and the Tensor API.

The header that the kernel gets holds only a library's directives. So it has the macros, and leaves a record
of the switches. The declarations come from an index that is read with those.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from npuscope.frontends.cpp import toolchain
from npuscope.frontends.cpp.cann import tree
from npuscope.frontends.cpp.cann.checkouts import Cann, headers_under, version_of
from npuscope.frontends.cpp.unit import Unit, without_comments
from npuscope.support.files.stamps import stamp
from npuscope.support.files.text import read_text, unreadable_explained


class _Included(NamedTuple):
    name: str
    headers: tuple[str, ...]
    """As kernels name them."""
    places: tuple[str, ...]
    """Its files and folders in the checkout. A checkout without the first lacks the library."""
    root: str
    needs: tuple[str, ...] = ()
    """Headers of ours that kernel_operator.h leaves out."""

    def library(self, devkit: Path) -> tree.Library:
        paths = (path for top in self.places for path in (*headers_under(devkit / top), devkit / top))
        return tree.Library([x.relative_to(devkit).as_posix() for x in paths if x.is_file()], self.root)


def _basic_files(chip: str) -> list[str]:
    """Those of the basic API that have helpers which Matmul calls. They serve for names that we lack."""
    parts = ("scm_data_copy", "data_copy", "mm", "sync")
    return [f"impl/basic_api/{chip}/kernel_operator_{part}_impl.h" for part in parts]


def _basic_includes(chip: str) -> str:
    return "\n".join(f'#include "{file}"' for file in _basic_files(chip))


_MATMUL_ROOT = f"""
#if defined(__DAV_CUBE__) && !defined(SPLIT_CORE_CUBE)
#define SPLIT_CORE_CUBE
#elif defined(__DAV_VEC__) && !defined(SPLIT_CORE_VEC)
#define SPLIT_CORE_VEC
#endif
#include "impl/basic_api/kernel_utils.h"
#if __NPU_ARCH__ == 2201
#include "impl/basic_api/dav_c220/kfc/kfc_comm_server.h"
{_basic_includes("dav_c220")}
#else
#if KFC_C310_SSBUF
#include "impl/basic_api/dav_3510/kfc/kfc_comm_server.h"
#else
#include "impl/basic_api/dav_3510/kfc/kfc_comm_server_gm.h"
#endif
{_basic_includes("dav_3510")}
#endif
#include "include/adv_api/matmul/matmul_intf.h"
#include "include/adv_api/matmul/constant_tiling.h"
"""
"""The queues between the cores come with Huawei's basic API, ahead of the library."""
_MATMUL_HEADERS = ("matmul_intf", "matmul", "matmul_client", "matmul_config", "tiling", "constant_tiling")
_LIBRARIES = (
    _Included(
        "matmul",
        tuple(
            f"{top}/{name}.h"
            for top in ("lib", "lib/matrix", "adv_api", "highlevel_api/lib")
            for name in ("matmul_intf", *(f"matmul/{each}" for each in _MATMUL_HEADERS))
        ),
        (
            *("include/adv_api/matmul", "impl/adv_api/detail/matmul", "impl/adv_api/detail/kfc"),
            *("impl/adv_api/tiling/matmul", "impl/basic_api/kernel_utils.h"),
            *("impl/basic_api/dav_c220/kfc", *_basic_files("dav_c220")),
            *("impl/basic_api/dav_3510/kfc", *_basic_files("dav_3510")),
        ),
        _MATMUL_ROOT,
    ),
    _Included(
        "tensor_api",
        ("tensor_api/tensor.h",),
        ("include/tensor_api", "impl/tensor_api"),
        '#include "include/tensor_api/tensor.h"\n',
        ("c_api/asc_simd.h",),
    ),
)
_RECORD = """
namespace npuscope {{ enum class switches_of_{name} {{
#ifdef ASCENDC_CUBE_ONLY
switch_ASCENDC_CUBE_ONLY,
#endif
#if ENABLE_CV_COMM_VIA_SSBUF != 0
switch_ENABLE_CV_COMM_VIA_SSBUF,
#endif
}}; }}
"""
_INTERNAL = "__ASCENDC_INCLUDE_INTERNAL_HEADERS__"
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*\n", re.MULTILINE)


def included_by(kernel: Unit, devkit: Path) -> Iterator[tuple[tree.Library, list[str]]]:
    """Each with the compiler's flags for what was defined where the kernel included it."""
    for each in _LIBRARIES:
        if record := re.search(rf"enum class switches_of_{each.name} \{{([^}}]*)", kernel.api):
            flags = [f"-D{name}" for name in re.findall(r"\bswitch_(\w+)", record[1])]
            yield tree.after_macros(each.library(devkit), devkit), flags


def include_folders(cann: Cann) -> tuple[Path, ...]:
    """Where a kernel finds those headers, and opbase's."""
    if not (devkit := cann.devkit):
        return cann.include
    present = (each for each in _LIBRARIES if (devkit / each.places[0]).is_dir())
    return (*cann.include, *(_directives(each, devkit) for each in present))


def _directives(included: _Included, devkit: Path) -> Path:
    files = included.library(devkit).files

    def make(folder: Path) -> None:
        with unreadable_explained(devkit):
            codes = {name: without_comments(read_text(devkit / name)) for name in files}
        directives = {name: "".join(_DIRECTIVE.findall(f"{code}\n")) for name, code in codes.items()}
        directives[root := f"npuscope_{included.name}.h"] = f"#define {_INTERNAL}\n{included.root}"
        tree.write_tree(directives, folder)
        # Under this name the unit takes it for one of our own headers.
        ours = f"include/npuscope/{included.name}.h"
        texts = dict.fromkeys(included.headers, f"#pragma GCC system_header\n#include <{ours}>\n")
        lines = "".join(f"#include <{name}>\n" for name in (*included.needs, root))
        texts[ours] = f"#pragma once\n{lines}{_RECORD.format(name=included.name)}"
        for name, text in texts.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text, "utf-8")

    writers = version_of(Path(file).read_bytes() for file in (__file__, tree.__file__))
    stamps = [stamp(f"{devkit}/{name}") for name in files]
    return toolchain.cached(f"{writers} {stamps}", f"-{included.name}", make)
