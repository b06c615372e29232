"""Compiling: errors at the user's line, the cache, and files as people save them."""

# C++ stays on the lines that the tests count on.
# ruff: noqa: E501
from collections import Counter

import numpy as np
import pytest

import npuscope
from npuscope import InputError, SourceError
from npuscope.frontends.cpp import toolchain
from npuscope.frontends.cpp.instrument import plain_tokens
from npuscope.frontends.cpp.outline import Outline
from npuscope.frontends.cpp.unit import Source, Unit, preprocess
from npuscope.machine.isa import Arch
from npuscope.support.resources import app_root


def error_of(load, statement):
    with pytest.raises(SourceError) as raised:
        load(f"__global__ __aicore__ void k() {{\n    LocalTensor<float> t;\n    {statement}\n}}").launch()
    assert raised.value.file.endswith("kernel.cpp") and raised.value.line == 5
    return raised.value.message


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("int a = missing;", "missing"),
        ("AscendC::Teleport(t, t, 8);", "npuscope does not have the Ascend C API Teleport"),
        ("Teleport(t, t, 8);", "Teleport is not declared. If it is an Ascend C API"),
        ("t.Teleport();", "npuscope does not have the Ascend C API Teleport"),
        ("DataCopy(t, GlobalTensor<half>(), 8);", "same element type"),
        ("DTYPE_W w;", "no array named w"),
        ("Matmul<half> product;", "needs Matmul, of the Matmul library"),
        ("Simt::GetThreadIdx();", "This is a SIMT kernel"),
        ('#include "atvoss/util/dag.h"', "in its repository opbase"),
        ('#include "lib/matmul_intf.h"', "of the Matmul library"),
        ('#include "mine.h"', "Cannot find the header mine.h"),
        ("#error not for this chip", "not for this chip"),
        ("f(];", "This ( is closed by a ]"),
    ],
)
def test_a_compile_error_names_the_users_line(load, each_compiler, statement, message):
    assert message in error_of(load, statement)


def test_a_function_without_a_body_is_named(load):
    with pytest.raises(SourceError, match=r"helper\(int\) is declared but never defined"):
        load("void helper(int);\n__global__ void k() { helper(1); }").launch()


def test_no_compiler_says_what_to_install(load, monkeypatch, tmp_path):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(InputError, match=r"no-such-compiler, which was not found.*apt install g"):
        load("__global__ void k() {}")
    monkeypatch.delenv("CXX")
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(InputError, match=r"No C\+\+ compiler"):
        load("__global__ void k() {}")


def test_the_cache_follows_included_files(load, tmp_path, monkeypatch):
    compiles, run_compiler = [], toolchain.run_compiler

    def counting(arguments, *rest):
        compiles.extend(each for each in arguments if each == "c++-cpp-output")
        return run_compiler(arguments, *rest)

    monkeypatch.setattr(toolchain, "run_compiler", counting)
    header, y = tmp_path / "value.h", np.zeros(1, np.int64)
    first = int(np.random.default_rng().integers(1 << 60))
    header.write_text("")
    kernel = load('#include "value.h"\n__global__ void k(int64_t* y) { *y = VALUE; }')
    for value, expected in ((first, 1), (first, 1), (first + 1, 2)):
        header.write_text(f"constexpr int64_t VALUE = {value};")
        kernel.launch(y)
        assert (y[0], len(compiles)) == (value, expected)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "gbk"])
def test_chinese_paths_and_comments(tmp_path, each_compiler, encoding):
    folder = tmp_path / '算子 "一"'
    (folder / "头文件").mkdir(parents=True)
    header = "// 写入\r\ninline void put(GM_ADDR y) {\r\n  AscendC::GlobalTensor<int>{(int*)y}.SetValue(0, 7); // 结果\r\n}"
    (folder / "头文件" / "put.h").write_bytes(header.encode(encoding))
    text = '/* 核函数 */\r\n#include "put.h"\r\n__global__ void k(GM_ADDR y) { put(y); }'
    (folder / "核.cpp").write_bytes(text.encode(encoding))
    y = np.zeros(1, np.int32)
    trace = npuscope.load(folder / "核.cpp", include=[folder / "头文件"]).launch(y).trace
    site = trace.site_of(0)
    assert (y[0], site.file, site.line) == (7, str(folder / "头文件" / "put.h"), 3)
    assert "结果" in trace.sources[site.file]


def test_counters_leave_any_statement_as_it_is(load, each_compiler):
    y = np.zeros(1, np.int64)
    load("""
        constexpr int square(int n) { int total = 0; for (int i = 0; i < n; ++i) { total += n; } return total; }
        struct alignas(8) Pair { int a, b; Pair(int n) : a{n}, b(n) { a++; } int operator()() const { return a + b; } };
        template <class T> __aicore__ inline auto twice(T n) -> decltype(n + n) { return n * 2; }
        __global__ __aicore__ void k(int64_t* y) {
            static_assert(square(3) == 9);
            struct Local { int n = 1; int get() { return n; } } local;
            int numbers[] = {1, 2, 3}, sum = 0;
            auto add = [&](int n) { sum += n; };
            for (int n : numbers) add(n);                                    // 6
            [&]() mutable { sum *= 2; }();                                   // 12
            if (sum > 99) sum = 0; else if (sum < 0) { sum = 1; } else sum++;  // 13
            do sum++; while (sum < 15);                                      // 15
            #pragma unroll
            for (;;) { if (++sum == 17) break; }                             // 17
            while (int left = 19 - sum) sum += left > 0;                     // 19
            switch (sum) { case 19: sum++; [[fallthrough]]; case 1: { sum++; break; } default: sum = 0; }  // 21
        again:
            if (++sum < 23) goto again;                                      // 23
            try { throw 1; } catch (int n) { sum += n; }                     // 24
            sum += ({ int n = 2; n; }) + (Pair){1}() + twice(local.get());   // 31
            const char* text = R"x({ ; )" #)x";
            *y = sum + text[0] - '{' + 1'000;
        }""").launch(y)
    assert y[0] == 1031


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"include": ["no/such/folder"]}, "not a folder"),
        ({"include": 3}, "list of folders"),
        ({"define": ["A"]}, "must be a dict"),
        ({"define": {"A B": 1}}, "is not a macro"),
        ({"define": {"A": [1]}}, "takes a number"),
    ],
)
def test_bad_options(load, options, message):
    with pytest.raises(InputError, match=message):
        load("__global__ void k() {}", **options)


def test_half_typed_code_is_left_to_the_compiler(tmp_path):
    """With any few tokens gone, reading the code gives a result or one of our errors."""
    rng, folder = np.random.default_rng(0), app_root() / "examples" / "ascend_c"
    outcomes = Counter()
    for file in (folder / "tanh_residual" / "kernel.cpp", folder / "squares.asc"):
        source = Source(file.name, file.read_text("utf-8"), folder, ())
        words = Unit(source, preprocess(source, Arch.A2, {})).tokens
        for _ in range(150):
            first = rng.integers(len(words))
            kept = words[:first] + words[first + rng.choice([1, 1, 2, 5]) :]
            try:
                outline = Outline(Unit(source, f'# 1 "<kernel>"\n{" ".join(kept)}\n'))
                plain_tokens(outline, "Tiling", keeps_host=True), outline.field_names()
                outcomes["read"] += 1
            except SourceError:
                outcomes["refused"] += 1
    assert outcomes["read"] > 50 and outcomes["refused"] > 50


def test_a_call_with_template_arguments_is_found_by_its_tensors(tmp_path):
    path = tmp_path / "kernel.cpp"
    path.write_text("""#include "kernel_operator.h"
__global__ __aicore__ void k(GM_ADDR y) {
    AscendC::LocalTensor<float> t(AscendC::TPosition::VECCALC, 0, 8);
    Duplicate<float>(t, 3.0f, 8);
    AscendC::PipeBarrier<PIPE_ALL>();
    *(float*)y = t.GetValue(0);
}""")
    y = np.zeros(16, np.float32)
    npuscope.load(path).launch(y, cores=1)
    assert y[0] == 3
