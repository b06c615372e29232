"""Kernels as people have them: entries, macros, tiling keys, tiling structs, workspaces and samples."""

# C++ stays on the lines that the tests count on.
# ruff: noqa: E501
import dataclasses
import struct

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope import InputError
from npuscope.cli import main

NESTED = """
struct Axis { int16_t length; half scale; };
struct Base { uint8_t flag = 9; };
#pragma pack(push, 4)
namespace ops {
enum class Mode : int32_t { A, B };
typedef struct : Base { uint64_t total; Axis axes[2]; float grid[2][2]; Mode mode; } MyTiling;
}
#pragma pack(pop)
using namespace ops;
extern "C" __global__ __aicore__ void echo(GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(MyTiling);
    GET_TILING_DATA(t, tiling);
    GlobalTensor<double> out;
    out.SetGlobalBuffer((__gm__ double*)y);
    double values[] = {t.flag, t.total, t.axes[1].length, t.axes[1].scale, t.grid[1][0], int(t.mode)};
    for (int i = 0; i < 6; ++i) out(i) = values[i];
}
"""


def test_a_tiling_is_filled_by_field_name(load, each_compiler):
    y = np.zeros(6)
    tiling = {
        "total": 1 << 40,
        "axes": [{}, {"length": -3, "scale": 0.5}],
        "grid": [[1, 2], [3, 4]],
        "mode": 1,
    }
    run = load(NESTED).launch(y, tiling=tiling)
    assert y.tolist() == [9, 1 << 40, -3, 0.5, 3, 1]
    assert list(run.outputs) == ["y"]


def test_a_tiling_may_be_bytes_an_array_or_a_dataclass(load):
    kernel, y = load(NESTED), np.zeros(6)
    raw = struct.pack("<B3xQhehe4fi", 1, 2, 0, 0, 3, 4, 0, 0, 5, 0, 6)
    for tiling in (raw, np.frombuffer(raw, np.uint8)):
        y[:] = 0
        kernel.launch(y, None, tiling)
        assert y.tolist() == [1, 2, 3, 4, 5, 6]
    kernel.launch(y, tiling=dataclasses.make_dataclass("Tiling", ["total"])(7))
    assert y[1] == 7


@pytest.mark.parametrize(
    ("tiling", "message"),
    [
        ({"totl": 1}, "no field totl. Did you mean total"),
        ({"flag": 256}, "tiling.flag must be a whole number from 0 to 255"),
        ({"total": 1.5}, "whole number"),
        ({"total": float("nan")}, "whole number"),
        ({"total": "8"}, "give a number"),
        ({"axes": [{}] * 3}, "holds 2 values, not 3"),
        ({"axes": [4]}, r"tiling.axes\[0\] is a struct"),
        ({"grid": 1}, "is an array"),
        (3, "give a dict of its fields"),
    ],
)
def test_a_tiling_that_does_not_fit_is_explained(load, tiling, message):
    with pytest.raises(InputError, match=message):
        load(NESTED).launch(np.zeros(6), tiling=tiling)


BARE = """
extern "C" __global__ __aicore__ void bare(GM_ADDR y, GM_ADDR tiling) {
    GET_TILING_DATA(t, tiling);
    *(__gm__ float*)y = t.count * t.scale + sizeof(t);
}
"""


def test_a_struct_that_huaweis_build_would_generate(load, tmp_path):
    y = np.zeros(1, np.float32)
    load(BARE).launch(y, {"count": 3, "scale": 0.5})
    assert y[0] == 1.5 + 8
    (tmp_path / "bare_tiling.h").write_text(
        '#include "register/tilingdata_base.h"\n#include "no/such/host.h"\nnamespace optiling {\n'
        "BEGIN_TILING_DATA_DEF(Data)\nTILING_DATA_FIELD_DEF(int64_t, count);\nTILING_DATA_FIELD_DEF(float, scale);\n"
        "TILING_DATA_FIELD_DEF_ARR(int, 5, shape);\nEND_TILING_DATA_DEF;\nREGISTER_TILING_DATA_CLASS(Bare, Data)\n}"
    )
    load(BARE).launch(y, {"count": 3, "scale": 0.5})
    assert y[0] == 1.5 + 32


TEMPLATED = """
#include "ascendc/host_api/tiling/template_argument.h"
#define WIDE 40
ASCENDC_TPL_ARGS_DECL(Op,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_BF16, ASCENDC_TPL_INPUT(0)),
    ASCENDC_TPL_UINT_DECL(N, ASCENDC_TPL_4_BW, ASCENDC_TPL_UI_MIX, 1, 5, 7, WIDE),
    ASCENDC_TPL_BOOL_DECL(NEGATE, 0, 1),);
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_BOOL_SEL(NEGATE, 0, 1)));
namespace inner {
template <typename T, uint32_t N, bool NEGATE = false>
__global__ __aicore__ void fill(GM_ADDR y) { *(__gm__ T*)y = NEGATE ? -float(N) : float(N); }
}
"""


def test_template_arguments_come_by_name_by_key_or_with_the_entry(load, each_compiler):
    y = np.zeros(1, ml_dtypes.bfloat16)
    load(TEMPLATED).launch(y, tiling_key=27 | 3 << 8 | 1 << 12)
    assert y[0] == -40
    load(TEMPLATED).launch(y, N=6)
    assert y[0] == 6
    load(TEMPLATED, "fill<bfloat16_t, 6, false>").launch(y)
    assert y[0] == 6
    with pytest.raises(InputError, match="template parameter N, or the tiling_key"):
        load(TEMPLATED).launch(y)
    with pytest.raises(InputError, match="picks no value"):
        load(TEMPLATED).launch(y, tiling_key=9 << 8)


def test_an_undeclared_key_is_the_first_template_argument(load):
    y = np.zeros(1, np.int32)
    kernel = load("template <int MODE> __global__ void k(int* y) { *y = MODE + TILING_KEY_VAR; }")
    kernel.launch(y, tiling_key=3)
    assert y[0] == 6


def test_tiling_keys_dtype_macros_and_defines(load):
    kernel = load(
        """
        extern "C" __global__ __aicore__ void pick(GM_ADDR x, GM_ADDR y) {
            KERNEL_TASK_TYPE_DEFAULT(KERNEL_TYPE_AIV_ONLY);
            auto* out = (__gm__ DTYPE_Y*)y;
            if (TILING_KEY_IS(1)) *out = sizeof(DTYPE_X) * SCALE;
            else if (TILING_KEY_IS(20)) *out = sizeof(OTHER);
        #if ORIG_DTYPE_X == DT_FLOAT16 && __NPU_ARCH__ == 2201
            *out += 100;
        #endif
        }""",
        define={"SCALE": 3, "OTHER": "int64"},
    )
    y = np.zeros(1, np.int16)
    kernel.launch(np.zeros(1, np.float16), y, tiling_key=1)
    assert y[0] == 106
    kernel.launch(np.zeros(1, np.float32), y, tiling_key=20)
    assert y[0] == 8
    with pytest.raises(InputError, match=r"needs a tiling_key. It tests for 1, 20"):
        kernel.launch(y, y)


def test_a_workspace_is_shared_by_the_cores(load):
    kernel = load("""
        __global__ __aicore__ void rotate(GM_ADDR y, GM_ADDR workspace) {
            GlobalTensor<int64_t> shared, out;
            shared.SetGlobalBuffer((__gm__ int64_t*)GetUserWorkspace(workspace));
            out.SetGlobalBuffer((__gm__ int64_t*)y);
            shared.SetValue(8 * GetBlockIdx(), GetBlockIdx());
            SyncAll();
            out.SetValue(GetBlockIdx(), shared.GetValue(8 * ((GetBlockIdx() + 1) % GetBlockNum())));
        }""")
    whole = np.zeros((16 << 20) + 256, np.uint8)
    for workspace in ({}, {"workspace": (16 << 20) + 256}, {"workspace": whole}):
        y = np.zeros(4, np.int64)
        kernel.launch(y, cores=4, **workspace)
        assert y.tolist() == [1, 2, 3, 0]
    assert whole[16 << 20 :].view(np.int64)[::8].tolist() == [0, 1, 2, 3]


def test_tensor_lists_scalars_and_null_pointers(load):
    kernel = load("""
        __global__ __aicore__ void each(GM_ADDR list, GM_ADDR absent, half add, const int8_t times) {
            ListTensorDesc tensors(list);
            for (uint32_t i = 0; i < tensors.GetSize() && absent == nullptr; ++i) {
                TensorDesc<DTYPE_LIST> desc;
                tensors.GetDesc(desc, i);
                desc.GetDataObj().SetValue(0, desc.GetShape(desc.GetDim() - 1) * times + add);
            }
        }""")
    arrays = [np.zeros((2, 3), np.float32), np.zeros(5, np.float32)]
    kernel.launch(arrays, None, 0.5, 2)
    assert [each.flat[0] for each in arrays] == [6.5, 10.5]
    with pytest.raises(InputError, match="times must be a whole number from -128 to 127"):
        kernel.launch(arrays, None, 0.5, 200)
    with pytest.raises(InputError, match="needs a value for add, times"):
        kernel.launch(arrays, None)


SAMPLE = """
#include "acl/acl.h"
template <int STEP>
__global__ __vector__ void count(__gm__ uint8_t* y, int first) {
    GlobalTensor<int32_t> out;
    out.SetGlobalBuffer((__gm__ int32_t*)y);
    out.SetValue(16 * block_idx, first + STEP * block_idx);
    printf("core %d\\n", GetBlockIdx());
}
__global__ __vector__ void unused() {}
static void count_do(uint32_t blocks, void* stream, uint8_t* y) { count<(2 > 1) + 1><<<blocks, nullptr, stream>>>(y, 5); }
int32_t main(int32_t argc, char* argv[]) {
    int32_t result[48];
    uint8_t* device;
    aclrtStream stream = nullptr;
    aclInit(nullptr);
    aclrtCreateStream(&stream);
    aclrtMalloc((void**)&device, sizeof(result), ACL_MEM_MALLOC_HUGE_FIRST);
    count_do(3, stream, device);
    aclrtMemcpy(result, sizeof(result), device, sizeof(result), ACL_MEMCPY_DEVICE_TO_HOST);
    printf("last %d\\n", result[32]);
    return result[32] != EXPECTED;
}
"""


def test_a_sample_runs_by_its_own_main(load, each_compiler, capsys):
    run = load("#define EXPECTED 9" + SAMPLE, name="sample.asc").launch()
    assert capsys.readouterr().out == "core 0\ncore 1\ncore 2\nlast 9\n"
    assert (run.name, run.trace.cores, run.outputs["y"][::16].tolist()) == ("count", 3, [5, 7, 9])
    assert run.findings.query("severity == 'error'").empty


def test_a_samples_kernel_takes_other_tensors(load):
    y = np.zeros(32, np.int32)
    load(SAMPLE, "count<10>").launch(y, 1, cores=2)
    assert y[::16].tolist() == [1, 11]


def test_a_sample_that_fails_its_own_check_fails_on_the_command_line(load, tmp_path, capsys):
    load("#define EXPECTED 0" + SAMPLE, name="sample.asc")
    assert main(["run", str(tmp_path / "sample.asc")]) == 1
    output = capsys.readouterr().out
    assert "last 9" in output and "main ended with the status 1" in output


def test_entries_are_named(load):
    two = "__global__ void first() {}\n__global__ void second() {}"
    with pytest.raises(InputError, match=r"several kernels.*first, second"):
        load(two)
    with pytest.raises(InputError, match="Did you mean second"):
        load(two, "secnd")
    with pytest.raises(npuscope.SourceError, match="no function is marked __global__"):
        load("void plain() {}")


def test_a_selection_of_the_key_names_its_own_tiling_struct(load):
    kernel = load("""
struct Usual { int32_t first, wanted; };
struct Short { int32_t wanted; };
ASCENDC_TPL_ARGS_DECL(Op, ASCENDC_TPL_UINT_DECL(way, 4, ASCENDC_TPL_UI_RANGE, 1, 3, 9),
                      ASCENDC_TPL_BOOL_DECL(brief, 0, 1));
ASCENDC_TPL_SEL(
    ASCENDC_TPL_ARGS_SEL(ASCENDC_TPL_KERNEL_TYPE_SEL(ASCENDC_TPL_AIV_ONLY),
                         ASCENDC_TPL_UINT_SEL(way, ASCENDC_TPL_UI_RANGE, 1, 4, 6),
                         ASCENDC_TPL_BOOL_SEL(brief, true), ASCENDC_TPL_TILING_STRUCT_SEL(Short)), );
template <int way, bool brief>
__global__ __aicore__ void k(TypeFromId<DT_INT32>::type* y, GM_ADDR tiling) {
    REGISTER_TILING_DEFAULT(Usual);
    GET_TILING_DATA(data, tiling);
    COPY_TILING_WITH_ARRAY(int32_t, 2, tiling, words)
    y[0] = data.wanted, y[1] = (*words)[1];
}""")
    y, tiling = np.zeros(16, np.int32), np.array([5, 7], np.int32).tobytes()
    for key, wanted in ((16 + 2, 5), (16, 7)):
        kernel.launch(y, tiling=tiling, tiling_key=key, cores=1)
        assert y[:2].tolist() == [wanted, 7]
