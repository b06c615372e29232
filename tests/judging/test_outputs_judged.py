"""When an output is called right."""

import json
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import npuscope
from npuscope.judging import stores, verify
from paths import TESTS


def launched():
    return npuscope.open_launch("launch.toml").run()


def test_a_right_run_is_called_right(cli):
    status, text, _ = cli("check launch.toml")
    assert status == 0 and "No findings; the output is right" in text
    assert [tensor.junk for tensor in launched().trace.tensors] == [False, True, True]


def test_a_partial_reference_names_what_it_leaves_out(cli, edit):
    edit("reference.py", ', "small": x * 1e-6', "")
    assert cli("run launch.toml --save saved")[0] == 0
    for line in ("check launch.toml", "run launch.toml", "check saved", "report saved"):
        status, *said = cli(line)
        assert status == 0 and "y matches, and the reference leaves out small" in "".join(said)
    assert launched().verified is None


def test_a_written_tensor_that_is_not_declared_is_an_output_left_out(edit):
    edit("reference.py", ', "small": x * 1e-6', "")
    edit("launch.toml", ", output = true }\n\n", " }\n\n")
    assert launched().correctness.output == "partial"
    edit("launch.toml", " }\n\n", ", scratch = true }\n\n")
    assert launched().verified and launched().trace.tensors[2].junk


def test_junk_near_zero_is_wrong(cli, edit):
    edit("kernel.py", "others, 64)", "others, 56)")
    run = launched()
    assert abs(run.outputs["small"][56:] - run.expected["small"][56:]).max() < 1e-3
    assert run.verified is False and run.wrong_outputs == ("small",)
    assert run.mismatches[["stored", "wrong", "first"]].to_numpy().tolist() == [[False, 8, 56]]
    for line in ("check", "run", "report", "export -o trace.json"):
        status, *said = cli(f"{line} launch.toml")
        assert status == 1 and ("the output is wrong" in "".join(said) or "DIFFERS" in said[0])
    edit("launch.toml", "output = true }\n\n", "output = true, fill = 0 }\n\n")
    assert launched().verified


def test_the_gaps_of_a_strided_store_are_found(edit):
    edit("kernel.py", "others, 64)", "others, asc.DataCopyParams(3, 1, 0, 2))")
    run = launched()
    stored = ~stores.never_stored(run.trace, "small", run.outputs["small"])
    assert np.flatnonzero(stored).tolist() == [*range(8), *range(24, 32), *range(48, 56)]


def test_an_overwritten_input_fails(cli, edit):
    edit("kernel.py", "", "    asc.data_copy(gm(x), others, 8)\n")
    assert cli("run launch.toml --save saved")[0] == 1
    for target in ("launch.toml", "saved"):
        status, text, _ = cli(f"check {target}")
        assert status == 1 and "kernel.py:19: error" in text and "8 elements of its input x" in text
        assert "1 error; the kernel overwrites its input x" in text
    assert launched().verified is False
    edit("kernel.py", "others, 8)", "others, 8)  # npuscope: waive misuse: x is given up")
    assert launched().verified and launched().correctness.passed


def test_work_in_place_overwrites_no_input(edit):
    edit("launch.toml", 'y = { shape = [64], dtype = "float32",', 'y = { same_as = "x",')
    assert launched().verified and launched().findings.empty


def test_each_output_may_have_its_own_tolerance(cli, edit):
    edit("kernel.py", "1e-6", "0.0")
    assert launched().verified
    edit("launch.toml", "", "[tolerance.small]\nrtol = 1e-4\n")
    assert cli("run launch.toml --save saved")[0] == 1
    assert launched().wrong_outputs == npuscope.open_run("saved").wrong_outputs == ("small",)
    edit("launch.toml", "tolerance.small", "tolerance.smal")
    assert "Did you mean small?" in cli("run launch.toml")[2]
    edit("launch.toml", "version = 2", "version = 1")
    assert "Start the file with version = 2" in cli("run launch.toml")[2]


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16])
@pytest.mark.parametrize("scale", [1e-4, 1, 1e3])
def test_a_chosen_tolerance_follows_dtype_and_magnitude(dtype, scale):
    expected = (np.random.default_rng(0).normal(size=1000) * scale).astype(dtype)
    tolerance = verify.suitable_tolerance(expected)
    assert verify.matches(np.nextafter(expected, np.zeros_like(expected)), expected, tolerance)
    assert verify.mismatches(np.zeros_like(expected), expected, tolerance).mean() > 0.95
    assert not verify.matches((expected * 1.05).astype(dtype), expected, tolerance)
    assert verify.suitable_tolerance(np.arange(4)) is None


def test_junk_is_junk_in_every_dtype_unless_the_host_clears_it():
    assert npuscope.profile("ones_like", shape=(100,), dtype="bool").verified
    assert npuscope.profile("add", shape=(64,)).trace.tensors[2].junk
    assert not any(each.junk for each in npuscope.profile("scatter_add", shape=(64,)).trace.tensors)


def test_a_loaded_kernel_takes_a_reference_and_the_callers_arrays_are_not_junk(cli):
    x, y, small = np.ones((3, 64), np.float32)
    run = npuscope.load("kernel.py", "halve", reference="reference.py").launch(x, y, small, 0.25)
    assert run.verified and not any(tensor.junk for tensor in run.trace.tensors)
    wrong = npuscope.load("kernel.py", "halve", reference=lambda x: (x, x), tolerance={"y": {"atol": 1}})
    assert wrong.launch(x, y, small, 0.25).wrong_outputs == ("small",)


def test_a_print_in_a_reference_leaves_json_whole(cli, edit):
    edit("reference.py", "    return", "    print('inside')\n    return")
    edit("reference.py", "", "print('outside')\n")
    for verb in ("run", "check"):
        _, text, error = cli(f"{verb} launch.toml --json")
        assert json.loads(text)["verified"] and error == "outside\ninside\n"


def test_python_files_may_be_in_gbk(cli):
    for file in map(Path, ("kernel.py", "reference.py")):
        file.write_text(f"# -*- coding: gbk -*-\n# 减半\n{file.read_text('utf-8')}", "gbk", newline="\r\n")
    run = launched()
    assert run.verified and "# 减半\n" in run.trace.sources["kernel.py"]
    assert npuscope.load("kernel.py", "halve").name == "halve"
    Path("kernel.py").write_text("# 减半\n", "gbk")
    assert "# coding: gbk" in cli("run launch.toml")[2]


def test_a_released_run_keeps_its_verdict_under_a_partial_reference(cli):
    run = npuscope.open_run(TESTS / "output" / "saved" / "version_1" / "partial.npuscope")
    assert (list(run.expected), list(run.outputs), run.verified) == (["y"], ["y", "small"], True)
    run.save("again")
    assert "the output is right" in cli("check again")[1]


def test_without_declared_outputs_the_reference_says_what_may_change(edit):
    edit("kernel.py", "gm(small), others", "gm(x), others")
    for reference, output in [(lambda x: x / 2, "wrong"), (lambda x: (x * 1e-6, x / 2), "right")]:
        run = npuscope.load("kernel.py", "halve", reference=reference).launch(
            *np.ones((3, 64), np.float32), 0.5
        )
        assert (run.correctness.output, run.correctness.passed) == (output, output == "right")
        assert not run.wrong_outputs
