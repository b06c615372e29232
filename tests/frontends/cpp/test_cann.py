"""Huawei's library from a user's checkouts, of which these tests make a small mock."""

import numpy as np
import pytest

import npuscope
from npuscope.frontends.cpp.cann.checkouts import VARIABLE, Cann, find_cann
from npuscope.output.baseline.comparison import compare
from npuscope.output.baseline.small import SmallBaseline

FILES = {
    "asc-devkit/include/basic_api/kernel_tensor.h": "#error The basic API must be ours.",
    "asc-devkit/impl/basic_api/utils/kernel_utils_constants.h": """
namespace AscendC {
constexpr int ONE_BLK_SIZE = 1, ALSO_HIDDEN = 0;
enum Terms { ONE_TERM = 1, TWO_TERMS };
}""",
    "asc-devkit/include/adv_api/kernel_api.h": '#include "math/sin.h"\n#include "matmul/matmul.h"',
    "asc-devkit/include/adv_api/matmul/matmul.h": "#error There is no Cube.",
    "asc-devkit/include/adv_api/math/sin_tilingdata.h": """
BEGIN_TILING_DATA_DEF(SinTiling)
TILING_DATA_FIELD_DEF(uint32_t, length);
TILING_DATA_FIELD_DEF_ARR(uint32_t, 2, spare);
END_TILING_DATA_DEF;""",
    "asc-devkit/include/adv_api/math/sin.h": """
#include "kernel_tensor.h"
#include "../../../impl/adv_api/detail/series.h"
namespace AscendC {
inline void Unused() { NoSuchIntrinsic(); }
inline void Sin(no_such_type angle) {}
inline void Lacking() {
    NoSuchIntrinsic();
}
inline void SinTilingFunc(SinTiling& tiling) { volatile int none = 0; tiling.spare[0] = 9 / none; }
template <typename T>
__aicore__ inline void Sin(const LocalTensor<T>& dst, const LocalTensor<T>& src, uint32_t count) {
    ASCENDC_ASSERT(count < ONE_BLK_SIZE, { KERNEL_LOG(KERNEL_ERROR, "only on the CPU"); });
    static_assert(ONE_BLK_SIZE == 32);
    if (count == 32) Lacking();
    SinTiling tiling{count};
    if (__NPU_ARCH__ != 2201) SinTilingFunc(tiling);
    Series::Terms<TWO_TERMS>().Run(dst, src, tiling.length + tiling.spare[1]);
}
}""",
    "asc-devkit/impl/adv_api/detail/series.h": """
#include "../../../include/basic_api/kernel_tensor.h"
namespace AscendC::Series {
template <int terms> struct Terms;
template <> struct Terms<sizeof(int16_t)> {
    __aicore__ void Run(LocalTensor<float> dst, LocalTensor<float> src, int count);
};
__aicore__ inline void Terms<2>::Run(LocalTensor<float> dst, LocalTensor<float> src, int count) {
    Mul(dst, src, src, count), Muls(dst, dst, -1.0f / 6, count);
    Adds(dst, dst, 1.0f, count), Mul(dst, dst, src, count);
}
}""",
    "opbase/pkg_inc/op_common/atvoss/twice.h": """
template <typename Step> struct TwiceTiling { int passes; };
template <typename Step> __aicore__ void Twice(Step step) {
    for (int pass = 0; pass < 2; ++pass) step();
}""",
}
KERNEL = """
#include "adv_api/math/sin.h"
#if __has_include("atvoss/twice.h")
#include "atvoss/twice.h"
#endif
__global__ __aicore__ void sine(GM_ADDR x, GM_ADDR y, int count) {
    GlobalTensor<float> in{(float*)x}, out{(float*)y};
    LocalTensor<float> a(TPosition::VECCALC, 0, 64), b(TPosition::VECCALC, 256, 64);
    DataCopy(a, in, 64);
    PipeBarrier<PIPE_ALL>();
    Sin(b, a, count);  // sine
#if __has_include("atvoss/twice.h")
    Twice([&] { Abs(a, a, 64); });  // twice
#endif
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, b, 64);
}
"""
X = np.linspace(-0.1, 0.1, 64, dtype=np.float32)


@pytest.fixture(scope="module")
def checkouts(tmp_path_factory):
    top = tmp_path_factory.mktemp("cann")
    for name, text in FILES.items():
        (top / name).parent.mkdir(parents=True, exist_ok=True)
        (top / name).write_text(f"#pragma once\n{text.lstrip()}\n")
    return top


def test_a_library_call_is_its_own_instructions_at_the_users_line(load, checkouts, tmp_path):
    y, kernel = np.empty_like(X), load(KERNEL, cann=checkouts)
    run = kernel.launch(X, y, 64, cores=1)
    assert np.allclose(y, np.sin(X), atol=1e-6)
    assert run.findings.query("severity == 'error'").empty

    (text,) = run.trace.sources.values()
    stacks = {
        (
            text.split("\n")[site.line - 1].partition("// ")[2],
            *((each.file, each.function) for each in beside),
        )
        for site in run.trace.sites
        if (beside := (*site.callers[1:], *site.library))
    }
    assert stacks == {
        (
            "sine",
            ("asc-devkit/include/adv_api/math/sin.h", "Sin"),
            ("asc-devkit/impl/adv_api/detail/series.h", "Terms::Run"),
        ),
        ("twice", ("opbase/pkg_inc/op_common/atvoss/twice.h", "Twice")),
    }

    run.save(tmp_path / "sine.npuscope")
    assert npuscope.open_run(tmp_path / "sine.npuscope").trace.library == run.trace.library
    assert [part.split()[0] for part in run.trace.library.split(", ")] == ["asc-devkit", "opbase"]

    with pytest.raises(npuscope.KernelFault, match=r"sin\.h, line 8: .*NoSuchIntrinsic") as fault:
        kernel.launch(X, y, 32, cores=1)
    assert text.split("\n")[fault.value.line - 1].endswith("// sine")

    ours = load(KERNEL, cann=[]).launch(X, y, 64, cores=1)
    assert ours.trace.library == "npuscope"
    assert compare(SmallBaseline.of(run), run, 0).passed
    with pytest.raises(
        npuscope.InputError, match="library is that of npuscope, and this run's is that of asc"
    ):
        compare(SmallBaseline.of(ours), run, 0)


def test_a_library_tiling_on_the_950_may_divide_by_its_empty_scratch(load, checkouts):
    load(KERNEL, cann=checkouts).launch(X, y := np.empty_like(X), 64, cores=1, chip="950pr")
    assert np.allclose(y, np.sin(X), atol=1e-6)


def test_a_tiling_that_is_a_template_of_the_librarys_stays_bytes(load, checkouts):
    text = """#include "atvoss/twice.h"
__global__ __aicore__ void k(int* y, GM_ADDR tiling) { *y = ((TwiceTiling<int>*)tiling)->passes; }"""
    y = np.zeros(16, np.int32)
    load(text, cann=checkouts / "opbase").launch(y, tiling=np.int32(9).tobytes(), cores=1)
    assert y[0] == 9


def test_checkouts_are_known_by_what_they_hold(checkouts, monkeypatch, tmp_path):
    both = Cann(checkouts / "asc-devkit", checkouts / "opbase")
    assert find_cann(checkouts) == find_cann([both.opbase, str(both.devkit)]) == both
    monkeypatch.setenv(VARIABLE, str(both.opbase))
    assert find_cann() == Cann(opbase=both.opbase)
    assert find_cann([]) == Cann()
    for wrong in (tmp_path, tmp_path / "absent", "\0"):
        with pytest.raises(npuscope.InputError, match="not a checkout"):
            find_cann(wrong)
    with pytest.raises(npuscope.InputError, match="list of folders"):
        find_cann(7)


def test_without_a_checkout_an_error_says_who_publishes_the_call(load):
    with pytest.raises(npuscope.SourceError, match=r"TopKInfo is part of .* asc-devkit"):
        load("__global__ void k(GM_ADDR x) { TopKInfo info; }", cann=[]).launch(X, cores=1)


def test_what_a_launch_cannot_reach_is_not_compiled(load, tmp_path):
    (tmp_path / "kinds.h").write_text("""
constexpr int CUBE_KEY = 2;
template <int n> struct Filler { __aicore__ void Run(GM_ADDR x); };
template <int n> __aicore__ void Filler<n>::Run(GM_ADDR x) { *x = n; }
struct Cube { Matmul<half> product; };
inline void unused() { NoSuchCall(); }
template <int n> std::enable_if_t<n < 9, int> small() { return n; }
struct Row { int cells[1]; };
inline int* begin(Row& row) { return row.cells; }
inline int* end(Row& row) { return row.cells + 1; }
""")
    kernel = load("""
#include "kinds.h"
__global__ __aicore__ void k(GM_ADDR x) {
    if (TILING_KEY_IS(0x1) || TILING_KEY_IS(7)) {
        Filler<5>().Run(x);
        for (int cell : Row{{small<3>()}}) x[1] = cell;
    } else if (TILING_KEY_IS(CUBE_KEY) && x) {
        Cube cube;
    }
}""")
    x = np.zeros(64, np.uint8)
    kernel.launch(x, tiling_key=7, cores=1)
    assert x[:2].tolist() == [5, 3]
    with pytest.raises(npuscope.SourceError, match="Matmul library"):
        kernel.launch(x, tiling_key=2, cores=1)
