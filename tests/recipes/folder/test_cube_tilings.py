"""What host code needs to tile a matrix product: the Cube's memories, the library's classes, closed parts."""

import numpy as np
import pytest

from npuscope import InputError, open_folder
from npuscope.recipes.sample import open_sample
from paths import write

TILING = "op_host/scale_rows_tiling.cpp"
DEFINITION = "op_host/scale_rows_def.cpp"
ALPHA = "*context->GetAttrs()->GetFloat(0)"
CHECKOUT = {
    "include/adv_api/kernel_api.h": "",
    "include/adv_api/matmul/tiling.h": "struct Planner;\n#error This one is the kernel's.",
    "include/adv_api/matmul/plan_tiling.h": """#include "tiling/platform/platform_ascendc.h"
namespace matmul_tiling {
class Planner {
public:
    Planner(const platform_ascendc::PlatformAscendC& platform);
    uint32_t Rows() const;
    uint64_t bytes;
};
}""",
    "impl/adv_api/tiling/matmul/plan.cpp": """#include "../../../../include/adv_api/matmul/plan_tiling.h"
namespace matmul_tiling {
Planner::Planner(const platform_ascendc::PlatformAscendC& platform) {
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L0_C, bytes);
}
uint32_t Planner::Rows() const { return bytes / 1024; }
}""",
}
CLOSED = """#pragma once
namespace optiling {
struct BatchmatmulCompileParas {};
struct BatchmatmulRunParas { int64_t m, k, n, batch; int32_t dtype_a; };
struct CacheTilingData {
    int64_t m_l0 = 1, k_l0 = 1, n_l0 = 1, batch_dim = 1, m_dim = 1, n_dim = 1, kal1_16 = 1, kbl1_16 = 1;
    int64_t db_al1 = 1, db_bl1 = 1, db_l0c = 1;
};
struct QuantBatchMatmulRunParas;
enum class QbmmType;
bool GenTiling(const std::string&, const BatchmatmulCompileParas&, BatchmatmulRunParas&, CacheTilingData&,
               gert::TilingContext*);
}"""
CHECK_OF_TILES = """#include "op_host/op_cache_tiling.h"
namespace optiling {
float Misfits(gert::TilingContext* context) {
    int misfits = 0;
    for (int64_t m : {1, 7, 300}) for (int64_t k : {1, 17, 512}) for (int64_t n : {1, 9, 900})
    for (int64_t batch : {1, 8, 100}) for (int32_t dtype : {ge::DT_INT8, ge::DT_FLOAT16}) {
        BatchmatmulRunParas product{m, k, n, batch, dtype};
        CacheTilingData t;
        GenTiling("Product", {}, product, t, context);
        misfits += t.batch_dim * t.m_dim * t.n_dim > 24 || std::max(t.m_l0, t.n_l0) * t.k_l0 > 64 ||
                   t.m_l0 * t.n_l0 * t.db_l0c > 128 || t.kal1_16 % t.k_l0 ||
                   (t.m_l0 * t.kal1_16 * t.db_al1 + t.n_l0 * t.kbl1_16 * t.db_bl1) * 512 > 512 << 10;
        misfits += m == 300 && n == 900 && t.batch_dim * t.m_dim * t.n_dim < 20;
    }
    BatchmatmulRunParas one_row{1, 128, 256, 1, ge::DT_INT8};
    CacheTilingData t;
    GenTiling("Product", {}, one_row, t, context);
    return misfits + (t.n_dim != 16);
}"""


@pytest.mark.parametrize(("chip", "kibibytes"), [("910b1", 128), ("950pr", 256)])
def test_a_samples_main_calls_a_tiling_class_that_knows_the_chips_l0c(tmp_path, chip, kibibytes):
    sample = """#include "acl/acl.h"
    #include "kernel_operator.h"
    #include "tiling/tiling_api.h"
    __global__ __aicore__ void keep(__gm__ uint32_t* to, uint32_t rows) { *to = rows; }
    int main() {
        void* to;
        aclrtMalloc(&to, 4, ACL_MEM_MALLOC_HUGE_FIRST);
        matmul_tiling::Planner planner(*platform_ascendc::PlatformAscendCManager::GetInstance());
        keep<<<1, nullptr, nullptr>>>((uint32_t*)to, planner.Rows());
        return 0;
    }"""
    path, cann = write(tmp_path, {"a.asc": sample}) / "a.asc", write(tmp_path / "devkit", CHECKOUT)
    run = open_sample(str(path), cann=cann).changed(chip=chip).run()
    assert run.outputs["to"].view(np.uint32).tolist() == [kibibytes]


def test_tiles_in_place_of_the_closed_librarys_fit_the_chip_and_are_noted(edited, tmp_path):
    edited(TILING, "namespace optiling {", CHECK_OF_TILES)
    folder = edited(TILING, ALPHA, "Misfits(context)")
    write(tmp_path, {"common/inc/op_host/op_cache_tiling.h": CLOSED})
    run = open_folder(folder, shape=8, cann=[]).run()
    assert run.tiling["alpha"] == 0
    assert run.findings["severity"].tolist() == ["note"]
    assert "does not publish" in run.findings["message"][0]


def test_an_input_in_fractal_nz_is_blocked_for_the_host_and_the_kernel(edited):
    listed = 'Input("x").ParamType(REQUIRED).DataType(dtypes).Format('
    edited(DEFINITION, f"{listed}formats)", f"{listed}{{ge::FORMAT_ND, ge::FORMAT_FRACTAL_NZ}})")
    told = "context->GetInputShape(0)->GetOriginShape()[0]"
    told += " + (context->GetInputDesc(0)->GetStorageFormat() == ge::FORMAT_FRACTAL_NZ)"
    x = np.arange(30 * 20, dtype=np.float16).reshape(30, 20)
    folder = open_folder(edited(TILING, ALPHA, told), {"x": x}, shape={"y": (2, 2, 16, 16)})
    run = folder.changed({"x.format": "FRACTAL_NZ"}).run()
    assert (run.tiling["alpha"], run.tiling["rows"], run.tiling["columns"]) == (31, 64, 16)
    stored = run.inputs["x"]
    assert all(stored[j // 16, i // 16, i % 16, j % 16] == x[i, j] for i, j in np.ndindex(x.shape))
    assert np.count_nonzero(stored) == x.size - 1
    with pytest.raises(InputError, match="does not take x in FRACTAL_NZ"):
        open_folder(folder.files.root, shape="4x8", dtype="f32").changed({"x.format": "FRACTAL_NZ"}).run()
