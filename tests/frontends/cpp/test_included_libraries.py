"""The libraries that a kernel includes itself, of which these tests make a small mock."""

import numpy as np
import pytest

import npuscope
from paths import write

FILES = {
    "include/adv_api/kernel_api.h": "",
    "impl/basic_api/kernel_macros.h": "#pragma once\n#define SLOTS 64\nconstexpr int WORDS = SLOTS / 8;",
    "impl/basic_api/dav_c220/kfc/kfc_comm_server.h": """namespace AscendC {
inline void Barrier() { ThisOneIsHidden(); }
struct Mailbox { uint32_t words[WORDS]; };
}""",
    "include/adv_api/matmul/matmul_intf.h": """#pragma once
#include "kernel_operator.h"
#include "../../../impl/adv_api/detail/matmul/parts.h"
#ifdef SPLIT_CORE_CUBE
#define REGIST_MATMUL_OBJ(object, first) \\
    object.start = first; \\
    AscendC::PrintTimeStamp(static_cast<uint32_t>(AscendC::Stamp::REGISTERED))
#else
#define REGIST_MATMUL_OBJ(object, first) return
#endif
namespace matmul = AscendC;""",
    "impl/adv_api/detail/matmul/parts.h": """#pragma once
namespace AscendC {
inline void NeverUsed() { NoSuchIntrinsic(); }
struct Matmul {
    uint32_t start;
    __aicore__ void Run(uint32_t* to) {
        Barrier();
#ifdef ASCENDC_CUBE_ONLY
        *to = start + sizeof(Mailbox);
#else
        *to = start + SLOTS;
#endif
    }
};
}""",
    "include/tensor_api/tensor.h": """#pragma once
namespace AscendC::Te {
namespace Location {
struct GM { static constexpr int number = 1; };
struct L1 { static constexpr int number = 2; };
struct L0C { static constexpr int number = 3; };
}
template <typename Where, typename T> constexpr auto MakeMemPtr(T) { return Where::number; }
}""",
}


@pytest.fixture(scope="module")
def devkit(tmp_path_factory):
    return write(tmp_path_factory.mktemp("devkit"), FILES)


@pytest.mark.parametrize(("switch", "added"), [("#define ASCENDC_CUBE_ONLY", 32), ("", 64)])
def test_matmul_is_read_with_the_kernels_macros_for_each_kind_of_core(load, devkit, switch, added):
    text = f"""{switch}
    #include "lib/matmul_intf.h"
    __global__ __mix__(1, 2) void k(__gm__ uint32_t* y) {{
        matmul::Matmul product;
        REGIST_MATMUL_OBJ(product, 1000);
        product.Run(y + GetBlockIdx());
    }}"""
    run = load(text, cann=devkit).launch(y := np.zeros(16, np.uint32), cores=1)
    assert y.tolist() == [1000 + added] + [0] * 15
    assert not run.printed
    assert {each.function for site in run.trace.sites for each in site.library} == {"Matmul::Run"}


def test_a_pointer_of_the_tensor_api_is_in_the_memory_of_its_declaration(load, devkit):
    text = """#include "tensor_api/tensor.h"
    __global__ __cube__ void k(__gm__ uint32_t* y) {
        using namespace AscendC::Te;
        __cbuf__ half left[256];
        __cc__ float sums[256];
        auto unnamed = sums;
        *y = 100 * MakeMemPtr(y + 1) + 10 * MakeMemPtr(left) + MakeMemPtr(LAST);
    }"""
    for last in ("sums", "(__cc__ float*)unnamed"):
        y = np.zeros(1, np.uint32)
        load(text.replace("LAST", last), cann=devkit).launch(y, cores=1, chip="950pr")
        assert y.tolist() == [123]
    with pytest.raises(npuscope.SourceError, match="cannot tell which memory"):
        load(text.replace("LAST", "unnamed"), cann=devkit).launch(y, cores=1, chip="950pr")
