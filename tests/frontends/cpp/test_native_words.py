"""What our headers, the runtime and the worker say is in the asker's language. The rest stays."""

import re

import numpy as np
import pytest

from npuscope import KernelFault, SourceError
from npuscope.frontends.cpp.headers import INCLUDE
from npuscope.support.translation import speaking, with_its_language

FAULTS = """
__global__ __aicore__ void k(int* y, int way) {
    if (way == 0) Trap();
    if (way == 1) ascendc_assert(y[0] || y[1], "Size");
    if (way == 2) y[0] = y[1] / y[2];
}
"""
WORDS = [
    ("核函数调用了 Trap。", "The kernel called Trap."),
    ("断言 `y[0] || y[1]` 失败。Size", "The assertion `y[0] || y[1]` failed. Size"),
    ("此处的整数除以了零。", "This divides an integer by zero."),
]


def test_a_reused_worker_answers_each_launch_in_its_language(load):
    kernel = load(FAULTS)

    def message(way):
        with pytest.raises(KernelFault) as raised:
            kernel.launch(np.zeros(8, np.int32), way)
        return raised.value.message

    for way, (chinese, english) in enumerate(WORDS):
        with speaking("zh"):
            assert with_its_language(lambda way=way: message(way)) == (chinese, "zh")
        assert message(way) == english


def test_our_static_assertions_are_translated_and_the_users_are_not(load, each_compiler):
    kernel = load(
        'static_assert(sizeof(int) == 1, "Size");\n'
        "__global__ void k() { LocalTensor<float> t; Add<float, false>(t, t, t, 8); }"
    )
    with speaking("zh"), pytest.raises(SourceError) as raised:
        kernel.launch()
    users, ours = raised.value.message.split("\n")
    assert "Size" in users
    assert "Add 的这种形式没有 isSetMask" in ours
    assert "@" not in ours


def test_a_missing_library_is_named_whatever_else_is_wrong(load):
    kernel = load("__global__ void k() { first = 1;\nMatmul<half> product; }")
    with speaking("zh"), pytest.raises(SourceError, match=r":4: [^\n]*gitcode[^\n]*$"):
        kernel.launch()


def test_every_refusal_in_the_headers_is_marked():
    code = "".join(header.read_text("utf-8") for header in INCLUDE.rglob("*.h"))
    refusals = re.findall(r'static_assert\([^;"]*"|npuscope_trap\(at\.line, "[\w-]+",[^;"]*"', code)
    assert refusals
    assert [each for each in refusals if not each.endswith('NPUSCOPE_TR("')] == []
