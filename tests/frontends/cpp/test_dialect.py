"""What the device's compiler takes: arrays in GM, names that the API has too, and clang's ways."""

import numpy as np
import pytest

import npuscope

KERNEL = """
constexpr __gm__ int32_t steps[16] = {0, 10, 20,
                                      30};
static volatile __gm__ uint32_t turn[] = {0, 0};
typedef int32_t quad __attribute__((ext_vector_type(4)));
namespace { enum class KernelMetaType { MINE = 7 }; }
struct TPosition { int own; };
template <typename T, int n> struct Filler {
    constexpr static __gm__ T halves[8] = {0.5, 1.5};
    __aicore__ void Run(GM_ADDR x, int count);
};
template <typename T, int n> using Short = Filler<T, n>;
template <typename T, int n> __aicore__ void Short<T, n>::Run(GM_ADDR x, int count) {
    GlobalTensor<int32_t> table, out;
    table.SetGlobalBuffer((__gm__ int32_t*)steps), out.SetGlobalBuffer((__gm__ int32_t*)x);
    LocalTensor<int32_t> tile(AscendC::TPosition::VECCALC, 0, 32);
    DataCopy(tile, table, count);  // table
    PipeBarrier<PIPE_ALL>();
    const __gm__ int32_t local[2] = {int(KernelMetaType::MINE), TPosition{n}.own};
    tile(4) = 2 * this->halves[1], tile(5) = sizeof(quad), tile(6) = local[0], tile(7) = local[1];
    PipeBarrier<PIPE_ALL>();
    DataCopy(out, tile, 8);
    turn[1] = 1;
}
template <int n> __global__ __aicore__ void abs(GM_ADDR x, int count) { Short<float, n>().Run(x, count); }
"""


def test_a_kernel_in_the_devices_dialect_runs(load, errors, each_compiler):
    kernel, x = load(KERNEL), np.zeros(8, np.int32)
    run = kernel.launch(x, count=8, n=9, cores=1)
    assert x.tolist() == [0, 10, 20, 30, 3, 16, 7, 9] and not errors(run)
    assert list(run.outputs) == ["x"]
    assert {each.name for each in run.trace.tensors if each.written} == {"x", "turn"}
    with pytest.raises(npuscope.KernelFault, match="past the end of steps"):
        kernel.launch(x, count=24, n=9, cores=1)


def test_a_tiling_struct_may_be_a_template_that_only_the_kernel_names(load):
    kernel = load("""
struct PlainTiling { int first; };
template <int rank> struct RankedTiling { int lengths[rank]; };
__global__ __aicore__ void k(int* y, GM_ADDR tiling) {
    constexpr int rank = 2;
    GET_TILING_DATA_WITH_STRUCT(RankedTiling<rank>, data, tiling);
    *y = data.lengths[1];
}""")
    kernel.launch(y := np.zeros(16, np.int32), tiling=np.int32([3, 4]).tobytes(), cores=1)
    assert y[0] == 4


@pytest.mark.parametrize(
    ("text", "define"),
    [
        ("#include <bits/mathcalls.h>  // here\n__global__ void k(GM_ADDR x) {}", {}),
        ("__global__ void k(GM_ADDR x) { *x = BAD; }  // here", {"BAD": "1 : 2"}),
        ("__global__ void k(GM_ADDR x) { GlobalTensor<int> t; t.SetValue(0, t); }  // here", {}),
    ],
)
def test_an_error_inside_a_header_of_ours_is_shown_at_the_users_line(load, tmp_path, text, define):
    with pytest.raises(npuscope.SourceError) as error:
        load(text, define=define).launch(np.zeros(8, np.uint8), cores=1)
    assert error.value.file.endswith("kernel.cpp") and "npuscope/frontends" not in str(error.value)
    assert (tmp_path / "kernel.cpp").read_text().split("\n")[error.value.line - 1].endswith("// here")


def test_a_half_is_read_and_written_through_a_pointer_to_volatile(load, each_compiler):
    text = """
__global__ __aicore__ void twice(GM_ADDR x) {
    auto values = (volatile __gm__ half*)x;
    half first = values[0];
    values[1] = values[1] * 2.0f, values[2] = first;
}
"""
    x = np.array([1.5, 3, 0], np.float16)
    load(text).launch(x)
    assert x.tolist() == [1.5, 6, 1.5]
