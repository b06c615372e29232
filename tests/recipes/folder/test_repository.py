"""Host code that is spread over a repository, and over small mock checkouts of Huawei's libraries."""

import numpy as np
import pytest

from npuscope import SourceError, open_folder
from npuscope.machine.isa import Arch
from npuscope.recipes.folder.files import Files
from npuscope.recipes.sample import open_sample
from paths import write

TILING = "op_host/scale_rows_tiling.cpp"
REGISTERED = "IMPL_OP_OPTILING(ScaleRows).Tiling(Tiling);"
CHECKOUTS = {
    "asc-devkit/include/adv_api/kernel_api.h": "",
    "asc-devkit/include/adv_api/tiling_api.h": '#include "math/fold_tiling.h"',
    "asc-devkit/include/adv_api/math/fold_tiling.h": """#include "graph/tensor.h"
namespace AscendC {
uint32_t GetFoldTmpSize(const ge::Shape& shape);
}""",
    "asc-devkit/impl/adv_api/tiling/math/fold.cpp": """
#include "../../../../include/adv_api/math/fold_tiling.h"
uint32_t AscendC::GetFoldTmpSize(const ge::Shape& shape) { return shape.GetShapeSize() + 1; }""",
    "asc-devkit/impl/adv_api/tiling/math/unused.cpp": "This is never compiled.",
    "opbase/include/op_common/op_host/util/math_util.h": """namespace Ops::Base {
template <typename T> T CeilDiv(T x, T y) { return (x + y - 1) / y; }
template <typename T> T CeilAlign(T x, T y) { return CeilDiv(x, y) * y; }
}""",
    "opbase/pkg_inc/op_common/atvoss/plan.h": "namespace Ops::Base { struct Plan { Plan(); int factor; }; }",
    "opbase/src/op_common/atvoss/plan.cpp": """#include "op_common/atvoss/plan.h"
namespace Ops::Base { Plan::Plan() : factor(10) {} }""",
}


@pytest.fixture(scope="module")
def cann(tmp_path_factory):
    return write(tmp_path_factory.mktemp("cann"), CHECKOUTS)


def test_a_tiling_is_found_in_a_sibling_and_calls_the_repository_and_the_libraries(edited, tmp_path, cann):
    folder = edited(TILING, REGISTERED, "")
    lent = (folder / TILING).read_text().replace("../op_kernel", f"../../../{folder.name}/op_kernel")
    lent = lent.replace("*context->GetAttrs()->GetFloat(0)", "Factor(context)").replace(
        "namespace optiling {",
        """#include "atvoss/plan.h"
        #include "tiling/tiling_api.h"
        #include "toolchain/slog.h"
        int Shared();
        float Factor(gert::TilingContext* context) {
            map<string, int> parts = {{"private", *context->GetAttrs()->GetInt(1)}};
            return AscendC::GetFoldTmpSize(ge::Shape({2, 3})) + Ops::Base::Plan().factor + Shared() +
                   parts["private"] + context->GetDeterministicLevel();
        }
        namespace optiling {""",
    )
    (folder / TILING).unlink()
    registration = 'IMPL_OP_OPTILING(ScaleRows).Tiling(optiling::Tiling).PrivateAttr("own", int64_t(1000));'
    files = {"common/inc/none.h": "", "common/src/shared.cpp": "int Shared() { return 100; }"}
    write(tmp_path, files | {"norm/lender/op_host/tilings.cpp": lent + registration})
    assert open_folder(folder, shape=8, cann=cann).run().tiling["alpha"] == 7 + 10 + 100 + 1000


def test_a_library_tiling_without_a_checkout_says_who_publishes_it(edited):
    edited(TILING, '"log/log.h"', '"tiling/tiling_api.h"')
    with pytest.raises(SourceError, match=r"asc-devkit\. Name a checkout of it with --cann"):
        open_folder(edited(TILING, "uint64_t ubBytes", "TopkTiling plan; uint64_t ubBytes"), cann=[])


def test_a_key_that_is_not_selected_has_no_kernel(edited):
    folder = edited("op_kernel/scale_rows_tiling.h", "BOOL_SEL(hasScale, 0, 1)", "BOOL_SEL(hasScale, 1)")
    with pytest.raises(SourceError, match="picks hasScale=0, which ASCENDC_TPL_SEL does not list"):
        open_folder(folder, shape=8).run()


def test_the_ub_and_the_schedule_that_a_tiling_asks_for_are_held_against_the_kernel(edited):
    edited("op_kernel/scale_rows.cpp", "    TPipe pipe;", "    TPipe pipe; SyncAll();")
    asking = "context->SetLocalMemorySize(tiling->alpha * 64); context->SetScheduleMode(tiling->alpha > 1);"
    folder = edited(TILING, "context->SetTilingKey", f"{asking} context->SetTilingKey")
    tight, roomy = (open_folder(folder, shape="2x8", attrs={"alpha": x}, chip="950pr").run() for x in (1, 2))
    assert tight.findings["severity"].tolist() == ["warning", "note"]
    assert "reserves 128 B of UB, but the tiling asks for 64 B" in tight.findings["message"][0]
    assert "SetScheduleMode(1)" in tight.findings["message"][1]
    assert roomy.findings.empty


def test_a_samples_main_calls_the_librarys_tiling(tmp_path, cann):
    sample = """#include "acl/acl.h"
    #include "kernel_operator.h"
    #include "tiling/tiling_api.h"
    namespace optiling {
    BEGIN_TILING_DATA_DEF(Sizes) TILING_DATA_FIELD_DEF(uint32_t, scratch); END_TILING_DATA_DEF;
    }
    __global__ __aicore__ void copy(__gm__ uint32_t* from, __gm__ uint32_t* to) { *to = *from; }
    int main() {
        void *from, *to;
        aclrtMalloc(&from, 4, ACL_MEM_MALLOC_HUGE_FIRST), aclrtMalloc(&to, 4, ACL_MEM_MALLOC_HUGE_FIRST);
        optiling::Sizes sizes;
        sizes.set_scratch(AscendC::GetFoldTmpSize(ge::Shape({4, COLUMNS})));
        sizes.SaveToBuffer(from, 4);
        copy<<<1, nullptr, nullptr>>>((uint32_t*)from, (uint32_t*)to);
        return 0;
    }"""
    run = open_sample(
        str(write(tmp_path, {"a.asc": sample}) / "a.asc"), cann=cann, define={"COLUMNS": 5}
    ).run()
    assert run.outputs["to"].view(np.uint32).tolist() == [21]


def test_a_kernel_file_of_another_name_is_found_by_its_entry(tmp_path):
    for name, entry in (
        ("op_host/def", ""),
        ("op_kernel/a_kernel", "add"),
        ("op_kernel/b_kernel", "add_one"),
    ):
        (path := tmp_path / f"{name}.cpp").parent.mkdir(exist_ok=True)
        path.write_text(f"__global__ __aicore__ void {entry}(GM_ADDR x) {{}}")
    assert Files.at(tmp_path).kernel_source(Arch.A2, "add_one").name == "b_kernel.cpp"
