"""What a folder's outputs start as, what they are compared with, and which chips it is for."""

import numpy as np
import pytest

import npuscope
from npuscope.cli import main

DEFINITION = "op_host/scale_rows_def.cpp"
OUTPUT = 'Output("y").ParamType(REQUIRED).DataType(dtypes).Format(formats)'


def junk(run):
    return {tensor.name for tensor in run.trace.tensors if tensor.junk}


def test_outputs_and_the_workspace_start_as_junk(example):
    run = npuscope.open_folder(example, shape="4x100").run()
    assert junk(run) == {"y", "workspace"} and run.findings.empty and run.verified is None


def test_a_reference_judges_a_folder(example, capsys):
    line = ["check", str(example), "--shape", "4x100", "--reference", str(example / "reference.py")]
    assert main([*line, "--attr", "alpha=1e-6", "--shape", "scale=100"]) == 0
    assert "the output is right" in capsys.readouterr().out
    zeros = npuscope.open_folder(example, shape="4x100", attrs={"alpha": 1e-6}, reference=lambda x: 2e-6 * x)
    assert zeros.run().verified is False
    assert main([*line, "--atol", "z=1"]) == 2 and "z, which is not an output" in capsys.readouterr().err


def test_a_reference_takes_lists_and_tensors_changed_in_place(project):
    def reference(parts, bounds, total, mode):
        added = sum(parts)[bounds[0] : bounds[1]]
        return total + added, abs(added) if mode == "abs" else added

    data = {"parts": [np.ones(16, np.float32)] * 2, "bounds": [2, 10], "total": np.ones(8, np.float32)}
    run = npuscope.open_folder(project, data, attrs={"mode": "abs"}, reference=reference).run()
    assert run.verified and junk(run) == {"magnitude", "workspace"}


def test_init_value_follow_and_the_named_chips(edited):
    values = "{{ScalarType::FLOAT32, 1.5}, {ScalarType::INT16, 0x4000}}"
    edited(DEFINITION, OUTPUT, f'{OUTPUT};\nOutput("z").Follow("scale").InitValue({values}).DataType(dtypes)')
    edited(DEFINITION, 'AICore().AddConfig("ascend910b");', "")
    edited("op_host/scale_rows_infershape.cpp", "IMPL_OP_INFERSHAPE", "// ")
    folder = edited("op_kernel/scale_rows.cpp", "GM_ADDR y,", "GM_ADDR y, GM_ADDR z,")
    run = npuscope.open_folder(folder, shape={"x": "4x100", "scale": 100}, chip="910b1").run()
    assert junk(run) == {"y", "workspace"} and run.outputs["z"].tolist() == [1.5] * 100
    warnings = " ".join(run.findings.query("severity == 'warning'")["message"])
    assert "names ascend950, and not the Ascend 910B1" in warnings and "SetNeedAtomic(true)" in warnings
    assert run.correctness.passed


def test_a_missing_reference_is_named(example):
    with pytest.raises(npuscope.InputError, match=r"Cannot read absent\.py"):
        npuscope.open_folder(example, reference="absent.py")
