"""A copy of asc-devkit's library that includes none of Huawei's basic API, whose place ours takes."""

import os
import posixpath
import re
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from npuscope.frontends.cpp.cann.checkouts import headers_under
from npuscope.frontends.cpp.unit import without_comments
from npuscope.machine.isa import Arch
from npuscope.support.files.text import read_text

ROOT = "library.h"
KERNEL_TILING = "kernel_tiling/kernel_tiling.h"

_MACROS = "impl/basic_api/kernel_macros.h"
_LIBRARY = ("include/adv_api", "impl/adv_api/detail", "include/utils/std", "impl/utils/std")
_LEFT_OUT = re.compile(r"/(matmul|conv|conv_backprop|cube_group|hccl|hcomm|kfc|kernel_check)/")
"""What included.py reads, and what needs other devices or Huawei's build for the CPU."""
UTILITIES = (
    *("impl/utils/sys_constants.h", "include/utils/base/sys_constants.h", "impl/utils/common_types.h"),
    *(f"impl/basic_api/{name}.h" for name in ("common_types", "kernel_macros", "kernel_event")),
    *(
        f"impl/basic_api/utils/kernel_utils_{name}.h"
        for name in (
            "macros",
            "ceil_oom_que",
            "constants",
            "mode",
            "struct_confusion_pad",
            "struct_norm_sort",
        )
    ),
    *(f"impl/basic_api/utils/kernel_utils_struct_{name}.h" for name in ("dma_params", "param")),
    *(
        f"impl/basic_api/kernel_{name}.h"
        for name in ("utils_base", "check", "operator_layout", "operator_coord")
    ),
    "include/basic_api/kernel_operator_limits_intf.h",
    *(f"impl/basic_api/dav_3510/kernel_operator_{name}_impl.h" for name in ("vec_vconv", "proposal")),
)
"""Constants, traits and small helpers beneath the library. They serve only for names that we do not have."""

_SEARCHED = ("", "include", "impl", "impl/basic_api")
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*[<"](.+?)[">].*', re.MULTILINE)
_REWORDED = {
    # A device prints the library's own time stamps only if asked to.
    r"(?:AscendC::)?PrintTimeStamp\(static_cast<uint32_t>\([\w:]+\)\)": "void()",
    # Our handle of a buffer is its address, and no pointer to its record.
    r"reinterpret_cast<TBufType\*>(?=\(\w+\.GetBufferHandle\(\)\)\)->enQueEvtID)": "::npuscope::Handover",
    # Matmul's messages name a tensor in the UB by its byte there, which our pointer to it is not.
    r"\b((?:cAddr|(?:[ab]|bias|[ab]Scale)Addr_) = [\w<>()]*?[()])(\w+)\.GetPhyAddr\(\)": (
        r"\1::npuscope::as_sent(\2)"
    ),
}
_TILING = re.compile(r"\bBEGIN_TILING_DATA_DEF\s*\(\s*(\w+)\s*\)(.*?)\bEND_TILING_DATA_DEF\b", re.DOTALL)
_FIELD = re.compile(r"\bTILING_DATA_FIELD_DEF(?:_ARR|_STRUCT)?\s*\((.*?)\)", re.DOTALL)


class Library(NamedTuple):
    """Headers of the checkout, and the text that includes them."""

    files: list[str]
    root: str


def vector_library(devkit: Path, arch: Arch) -> Library:
    names = (path.relative_to(devkit).as_posix() for top in _LIBRARY for path in headers_under(devkit / top))
    files = [name for name in names if name.endswith("tilingdata.h") or not _LEFT_OUT.search(name)]
    files += [name for name in UTILITIES if (devkit / name).is_file()]
    standard = [name for name in files if name.startswith("include/utils/std/")]
    utilities = [name for name in UTILITIES if arch is Arch.A5 or "/dav_3510/" not in name]
    first = [_MACROS, *standard, *utilities, KERNEL_TILING, "include/adv_api/kernel_api.h"]
    return Library(files, "".join(f'#include "{name}"\n' for name in first))


def after_macros(library: Library, devkit: Path) -> Library:
    files = [_MACROS, *library.files] if (devkit / _MACROS).is_file() else library.files
    return Library(files, f'#include "{_MACROS}"\n{library.root}')


def is_utility(file: str) -> bool:
    return file in UTILITIES or file.startswith("impl/basic_api/")


def with_root(texts: Mapping[str, str], root: str) -> dict[str, str]:
    """`ROOT` includes it all, after our macros."""
    made = {ROOT: Path(__file__).with_name("macros.h").read_text("utf-8") + root}
    if KERNEL_TILING in root:
        made[KERNEL_TILING] = _tiling_structs(texts)
    return {**texts, **made}


def write_tree(texts: Mapping[str, str], folder: Path) -> None:
    """Each includes only others of them. Lines stay where they were."""
    for name, text in texts.items():

        def included(match: re.Match[str], beside: str = posixpath.dirname(name)) -> str:
            places = (posixpath.normpath(posixpath.join(top, match[1])) for top in (beside, *_SEARCHED))
            return next((f"#include <{place}>" for place in places if place in texts), "")

        path = folder / name
        os.makedirs(path.parent, exist_ok=True)
        path.write_text(_INCLUDE.sub(included, _reworded(text)), "utf-8")


def _reworded(text: str) -> str:
    for theirs, ours in _REWORDED.items():
        text = re.sub(theirs, ours, text)
    return text


def kernel_tiling_header(devkit: Path) -> str:
    """The library's tilings as plain structs, which Huawei's build would generate for kernels."""
    paths = [path for path in headers_under(devkit / _LIBRARY[0]) if path.name.endswith("tilingdata.h")]
    return _tiling_structs({path.relative_to(devkit).as_posix(): read_text(path) for path in paths})


def _tiling_structs(texts: Mapping[str, str]) -> str:
    lines = ["#pragma once", "#include <cstdint>"]
    for file in sorted(name for name in texts if name.endswith("tilingdata.h")):
        for name, fields in _TILING.findall(without_comments(texts[file])):
            members = " ".join(_member(*field.split(",")) for field in _FIELD.findall(fields) if "," in field)
            lines.append(f"namespace AscendC::tiling {{ struct {name} {{ {members} }}; }}")
            lines.append(f"using AscendC::tiling::{name};")
    return "\n".join(lines) + "\n"


def _member(kind: str, *rest: str) -> str:
    *lengths, name = rest
    return f"{kind} {name}{''.join(f'[{length}]' for length in lengths)} = {{}};"
