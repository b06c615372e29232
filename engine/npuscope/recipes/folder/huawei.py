"""Where Huawei's headers for host code are: in the user's checkouts, or among our stand-ins."""

import re
from pathlib import Path

from npuscope.frontends.cpp.cann.checkouts import Cann

ALL = "npuscope_host/all.h"
"""It comes before every host file."""
HOST_TILINGS = "npuscope_host_tilings"
"""What `optiling` is called in a sample, where the kernel has structs of the same names."""
CLOSED = tuple(sorted(Path(__file__).with_name("closed").glob("*.cpp")))
"""Our stand-ins for what an installed CANN has only as a binary. They compile against the repository."""
KERNEL_TILING = "kernel_tiling/kernel_tiling.h"

_STAND_INS = {
    r"graph/operator_reg\.h": "npuscope_host/prototype.h",
    r"(ATen|c10|torch|torch_npu)/.*|aclrtlaunch_\w+\.h": "npuscope_torch.h",
    r"nlohmann/json\.hpp": "npuscope_host/compiled_json.h",
    r"(.*/)?tiling_base_class\.h": "npuscope_host/classes.h",
    r"(.*/)?(\w*tiling_templates_registry|tiling_base|tiling_util)\.h": "npuscope_host/registry.h",
    r"(acl|aclnn|ascendc|base|exe_graph|external|graph|kernel_tiling|lib|adv_api|log|op_common|opdev|platform"
    r"|register|runtime|tiling|toolchain|err|error|util|utils)(/\w+)+\.h|(op_host|op_api)/(util/\w+|\w+_util)\.h"
    r"|(infershape_\w+_util|error_util|op_log|securec|platform_ascendc|slog|[ad]log_pub)\.h": ALL,
}
_OPBASE_HEADERS = ("include", "pkg_inc")
_OPBASE_PARTS = ("", "op_common", "op_common/op_host")
_LEFT_OUT = ("log", "op_graph", "hccl", "conv", "conv_backprop")


def stand_in_for(header: str) -> str | None:
    """For a header that no folder has."""
    if ".." in header or "atvoss" in header:
        return None
    return next((ours for theirs, ours in _STAND_INS.items() if re.fullmatch(theirs, header)), None)


def search_path(cann: Cann) -> list[Path]:
    """As an installed CANN lays opbase out."""
    return [cann.opbase / top / part for top in _OPBASE_HEADERS for part in _OPBASE_PARTS if cann.opbase]


def library_header(cann: Cann, header: str) -> Path | None:
    """An installed CANN offers the library's tilings under several names."""
    named = re.fullmatch(r"(?:.*/)?(?:tiling|lib|adv_api|highlevel_api)/([\w/]*tiling\w*\.h)", header)
    path = cann.devkit / "include/adv_api" / named[1] if named and cann.devkit else None
    return path if path and path.is_file() else None


def library_sources(cann: Cann) -> list[Path]:
    """Those of the libraries that an installed CANN links host code against."""
    tops = [
        top / part
        for top, part in [(cann.opbase, "src/op_common"), (cann.devkit, "impl/adv_api/tiling")]
        if top
    ]
    paths = (path for top in tops for path in sorted(top.rglob("*.cpp")))
    return [path for path in paths if path.parent.name not in _LEFT_OUT]
