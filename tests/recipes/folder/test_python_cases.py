"""Cases from a project's PyTorch tests, which are followed without PyTorch."""

import shutil
from pathlib import Path

import numpy as np

from npuscope import open_folder
from npuscope.support.limits import Limits

OF_A_FUNCTION = """
import os, pytest, torch
from the_project.utils import enable

enable()
os.remove(__file__)
open(__file__ + ".log", "w")

def reference(x):
    while True:
        x = x + 1

@torch.inference_mode()
@pytest.mark.parametrize("rows", [4096])
@pytest.mark.parametrize("dtype, step", [pytest.param(torch.half, 3, id="half")])
def test_it(rows, dtype, step):
    x = torch.rand(rows, 4, 4, dtype=dtype, device="npu").flatten(1) + 2
    picked = torch.cat([torch.tensor([0]), torch.cumsum(torch.full((3,), step), dim=0)]).int()
    expected = torch.no_such_function(reference(torch.ones(1)))
    assert expected.shape == (1,)
    with pytest.raises(RuntimeError):
        torch.ops.demo.add_twice(x.repeat(4, 1))
    unset = torch.empty(2, dtype=torch.int32)
    torch.ops.demo.fill_rows(unset)
    torch.ops.demo.add_twice(x.repeat(4, 1), rows=unset)
    torch.ops.demo.add_twice(x.npu(), rows=picked)
"""
ACLNN_BINDING = """
at::Tensor scaled(const c10::optional<at::Tensor>& by, const at::Tensor& x, bool halved) {
    const at::Tensor& scale = c10::value_or_else(by, [] { return at::Tensor(); });
    double alpha = halved ? 0.125 : 4;
    at::Tensor y = at::empty({x.size(0), x.size(-1)}, x.options());
    EXEC_NPU_CMD(aclnnScaleRows, x, scale, alpha, y);
    return y;
}
TORCH_LIBRARY(demo, ops) {
    ops.def("npu_scaled(Tensor? by, Tensor x, bool halved=False) -> Tensor");
    ops.impl("npu_scaled", torch::kPrivateUse1, &scaled);
}
"""
OF_A_DEFINITION = """
import unittest, torch
from sizes import COLUMNS

class TestIt(unittest.TestCase):
    def setUp(self):
        self.x = torch.randn((2, COLUMNS)).to(torch.float16)

    def test_it(self):
        torch.ops.demo.npu_scaled(torch.ones_like(self.x[0]), self.x, halved=True)
"""


def test_a_function_gets_what_its_test_and_its_binding_give_it(tmp_path):
    shutil.copytree(Path(__file__).with_name("csrc"), tmp_path / "csrc")
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/test_twice.py").write_text(OF_A_FUNCTION)
    settled = open_folder(tmp_path / "csrc/twice").settled(Limits())
    assert settled.source == "../../tests/test_twice.py:26"
    assert str(settled.node) == "x 4096x16 float16, indices 4 int32, amount=0.5"
    x, indices = (settled.node.operands[name][0].values for name in ("x", "indices"))
    assert indices.tolist() == [0, 3, 6, 9]
    np.testing.assert_allclose([x.min(), x.max()], [2, 3], atol=0.01)
    assert [each.name for each in (tmp_path / "tests").iterdir()] == ["test_twice.py"]


def test_a_definition_gets_what_the_binding_passes_to_aclnn(tmp_path, example):
    shutil.copytree(example, tmp_path / "csrc/scale_rows")
    (tmp_path / "csrc/binding.cpp").write_text(ACLNN_BINDING)
    (tmp_path / "tests").mkdir()
    (tmp_path / "tests/sizes.py").write_text("COLUMNS = 8 * 8")
    (tmp_path / "tests/test_scaled.py").write_text(OF_A_DEFINITION)
    folder = open_folder(tmp_path / "csrc/scale_rows")
    assert folder.has_cases
    assert str(folder.settled(Limits()).node) == "x 2048x64 float16, scale 64 float16, alpha=0.125"
