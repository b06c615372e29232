import re

import pytest

import npuscope
from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import parse_launch
from npuscope.recipes.launchfile.examples import example_files
from npuscope.support.resources import app_root
from representative import REPRESENTATIVE

SETTINGS = {
    "fused_swiglu": [
        {"length": 1},
        {"length": 12_289, "tile": 100, "buffers": 1},
        {"dtype": "float32", "cores": 5},
    ],
    "row_softmax": [
        {"rows": 1, "columns": 1},
        {"rows": 50, "columns": 8192},
        {"columns": 13, "tile": 8192, "cores": 1},
    ],
    "strided_copy": [
        {"rows": 49, "width": 7, "dtype": "int8"},
        {"start": 0, "width": 768, "rows_per_tile": 1},
    ],
    "sum_across_cores": [{"length": 1}, {"atomic": True}, {"length": 100_001, "tile": 12_288, "cores": 3}],
}


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
@pytest.mark.parametrize("name", example_files())
def test_is_right_and_clean(name, chip):
    for knobs in [{}, *SETTINGS[name]]:
        run = npuscope.open_launch(example_files()[name]).changed(knobs, chip=chip).run(strict=True)
        assert run.verified, knobs
        assert list(run.findings["message"][run.findings["severity"] != "note"]) == [], knobs


def test_the_manuals_launch_files_run():
    manual = (app_root() / "docs" / "launch-files.md").read_text("utf-8")
    whole = re.findall(r"```toml\n(version = 2\n.*?)```", manual, re.DOTALL)
    access = npuscope.open_launch(example_files()["fused_swiglu"]).access
    assert [parse_launch(text, access=access).run().verified for text in whole] == [True, True]


@pytest.mark.parametrize("name", REPRESENTATIVE)
def test_an_operator_in_a_launch_file_follows_each_switch_as_profile_does(name):
    launch = parse_launch(f'version = 1\noperator = "{name}"')
    for knob in OPERATORS[name].knobs:
        for value in knob.choices or ([True, False] if knob.kind == "bool" else []):
            run, wanted = (
                launch.changed({knob.name: value}).run(),
                npuscope.profile(name, **{knob.name: value}),
            )
            assert (run.verified, list(run.outputs)) == (True, list(wanted.outputs)), (knob.name, value)


def test_an_operators_reference_is_held_to_the_files_outputs():
    def run(name, output):
        return parse_launch(f'version = 1\noperator = "{name}"\n[tensors]\n{output}').run()

    assert run("add", "x.shape = [8, 64]\nz.shape = [512]").verified
    assert list(run("reduce_var_empty", "x.shape = [8, 0]\nmean.output = false").expected) == ["var"]
    with pytest.raises(npuscope.InputError, match="gives 8x64 for z, which is 600 float32"):
        _ = run("add", "x.shape = [8, 64]\nz.shape = [600]").verified
