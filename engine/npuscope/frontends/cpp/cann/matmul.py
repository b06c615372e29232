"""Huawei's `Matmul` library, which a kernel includes itself and configures with macros of its own.

The kernel's header holds only the library's directives, so it gets the macros and leaves a record of the
switches. The declarations come from an index that is read with those.
"""

import re
from collections.abc import Mapping
from pathlib import Path

from npuscope.frontends.cpp import toolchain
from npuscope.frontends.cpp.cann import tree
from npuscope.frontends.cpp.cann.checkouts import Cann, headers_under
from npuscope.frontends.cpp.unit import Unit, without_comments
from npuscope.support.files.stamps import stamp
from npuscope.support.files.text import read_text, unreadable_explained

_INTERFACE = "include/adv_api/matmul/matmul_intf.h"
_CONSTANT_TILING = "include/adv_api/matmul/constant_tiling.h"
_FOLDERS = (
    *("include/adv_api/matmul", "impl/adv_api/detail/matmul", "impl/adv_api/detail/kfc"),
    *("impl/adv_api/tiling/matmul", "impl/basic_api/dav_c220/kfc", "impl/basic_api/dav_3510/kfc"),
)
_MESSAGES_TO_L1 = "impl/basic_api/{chip}/kernel_operator_scm_data_copy_impl.h"
_ROOT = f"""
#if defined(__DAV_CUBE__) && !defined(SPLIT_CORE_CUBE)
#define SPLIT_CORE_CUBE
#elif defined(__DAV_VEC__) && !defined(SPLIT_CORE_VEC)
#define SPLIT_CORE_VEC
#endif
#if ENABLE_CV_COMM_VIA_SSBUF != 0 && __MIX_CORE_AIC_RATION__ != 1
#define KFC_C310_SSBUF 1
#else
#define KFC_C310_SSBUF 0
#endif
#if __NPU_ARCH__ == 2201
#include "impl/basic_api/dav_c220/kfc/kfc_comm_server.h"
#include "{_MESSAGES_TO_L1.format(chip="dav_c220")}"
#else
#if KFC_C310_SSBUF
#include "impl/basic_api/dav_3510/kfc/kfc_comm_server.h"
#else
#include "impl/basic_api/dav_3510/kfc/kfc_comm_server_gm.h"
#endif
#include "{_MESSAGES_TO_L1.format(chip="dav_3510")}"
#endif
#include "{_INTERFACE}"
#include "{_CONSTANT_TILING}"
"""
"""The queues between the cores come with Huawei's basic API, ahead of the library."""
_RECORD = """
namespace npuscope { enum class MatmulSwitches {
#ifdef ASCENDC_CUBE_ONLY
switch_ASCENDC_CUBE_ONLY,
#endif
#if ENABLE_CV_COMM_VIA_SSBUF != 0
switch_ENABLE_CV_COMM_VIA_SSBUF,
#endif
}; }
"""
_RECORDED = re.compile(r"enum class MatmulSwitches \{(.*?)\}", re.DOTALL)
_DIRECTIVE = re.compile(r"^[ \t]*#(?:.*\\\n)*.*\n", re.MULTILINE)
_PREFIXES = ("lib", "adv_api", "highlevel_api/lib")
_KERNEL_HEADERS = ("matmul_intf", "matmul", "matmul_client", "matmul_config", "tiling", "constant_tiling")


def library(devkit: Path) -> tree.Library:
    names = [path.relative_to(devkit).as_posix() for top in _FOLDERS for path in headers_under(devkit / top)]
    names += [_MESSAGES_TO_L1.format(chip=chip) for chip in ("dav_c220", "dav_3510")]
    return tree.Library([name for name in names if (devkit / name).is_file()], _ROOT)


def switches(kernel: Unit) -> list[str] | None:
    """The compiler's flags for what was defined where the kernel included the library. None if it did not."""
    record = _RECORDED.search(kernel.api)
    return [f"-D{name}" for name in re.findall(r"\bswitch_(\w+)", record[1])] if record else None


def include_folders(cann: Cann) -> tuple[Path, ...]:
    """Where a kernel finds `lib/matmul_intf.h`, and opbase's headers."""
    devkit = cann.devkit
    if not devkit or not (devkit / _INTERFACE).is_file():
        return cann.include
    files = library(devkit).files

    def make(folder: Path) -> None:
        with unreadable_explained(devkit):
            _write_directives({name: read_text(devkit / name) for name in files}, folder)

    key = f"{Path(__file__).read_text('utf-8')} {[stamp(f'{devkit}/{name}') for name in files]}"
    return (*cann.include, toolchain.cached(key, "-matmul", make))


def _write_directives(texts: Mapping[str, str], folder: Path) -> None:
    directives = {
        name: "".join(_DIRECTIVE.findall(without_comments(f"{text}\n"))) for name, text in texts.items()
    }
    # Under this name the unit takes it for one of our own headers.
    ours = "include/npuscope/matmul.h"
    directives[ours] = f"#pragma once\n#define __ASCENDC_INCLUDE_INTERNAL_HEADERS__\n{_ROOT}{_RECORD}"
    names = [f"{prefix}/matmul/{name}.h" for prefix in _PREFIXES for name in _KERNEL_HEADERS]
    for name in (*names, *(f"{prefix}/matmul_intf.h" for prefix in _PREFIXES)):
        directives[name] = f'#pragma GCC system_header\n#include "{ours}"\n'
    tree.write_tree(directives, folder)
