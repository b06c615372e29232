"""No search offers a setting whose output is wrong or has changed."""

import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest

import npuscope
from npuscope.cli import main
from paths import ROOT

KERNEL = """
from npuscope import asc

@asc.jit
def scale(x: asc.GlobalAddress, y: asc.GlobalAddress, rounds: int, waits: int, skimps: int):
    x_gm, y_gm = asc.GlobalTensor(), asc.GlobalTensor()
    x_gm.set_global_buffer(x)
    y_gm.set_global_buffer(y)
    given = asc.LocalTensor(asc.float32, asc.TPosition.VECIN, 0, 4096)
    scaled = asc.LocalTensor(asc.float32, asc.TPosition.VECOUT, 16384, 4096)
    asc.data_copy(given, x_gm, 4096)
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    for _ in range(rounds if skimps else rounds + 20):
        asc.muls(scaled, given, 2.001 if skimps else 2.0, 4096)
        asc.pipe_barrier(asc.PipeID.PIPE_V)
    if waits:
        asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(y_gm, scaled, 4096)
"""
LAUNCH = """
version = 1
source = "scale.py"
parameters = { n = 4096, rounds = 16, waits = { default = 1, choices = [0, 1] }, skimps = false, spare = 1 }
tensors.x = { shape = ["n"], dtype = "float32" }
tensors.y = { shape = [4096], dtype = "float32", output = true }
"""
SQUARES = """
version = 1
source = "squares.asc"
cores = 8
tensors.x = { shape = [16384], dtype = "float32" }
tensors.y = { shape = [16384], dtype = "float32", output = true }
"""


@pytest.fixture
def threads():
    with ThreadPoolExecutor(1) as executor:
        yield executor


@pytest.fixture
def launch(tmp_path):
    def write(text=LAUNCH):
        (tmp_path / "scale.py").write_text(KERNEL)
        (tmp_path / "scale.toml").write_text(text)
        return tmp_path / "scale.toml"

    return write


def test_one_core_that_writes_an_eighth_of_the_squares_is_not_crowned(launch, tmp_path, capsys):
    shutil.copy(ROOT / "examples/ascend_c/squares.asc", tmp_path)
    assert main(["sweep", str(launch(SQUARES)), "--vary", "cores=1,8"]) == 0
    _, one, eight = capsys.readouterr().out.splitlines()
    assert "fastest" not in one and "14,336" in one
    assert eight.endswith("fastest")
    assert main(["sweep", str(launch(SQUARES)), "--vary", "cores=1,2"]) == 1


def test_each_size_is_held_to_its_own_original(launch, threads):
    table = npuscope.sweep(launch(), {"n": [4096, 8192], "skimps": [False, True]}, executor=threads)
    assert table["error"].str.contains("y has changed").tolist() == [False, True, False, True]
    assert table["same_output"][:2].tolist() == [True, False]


def test_another_size_is_no_error_and_is_not_crowned(threads):
    table = npuscope.sweep("add", {"size": [64, 4096], "buffers": [1, 2]}, shape=4096, executor=threads)
    assert (table["error"] == "").all()
    assert table["same_output"].tolist() == [False, False, True, True]


@pytest.mark.parametrize(("rtol", "skimps"), [(1e-5, False), (1e-2, True)])
def test_an_output_may_move_within_its_tolerance(launch, threads, rtol, skimps):
    path = launch(f"{LAUNCH}tolerance = {{ rtol = {rtol} }}")
    assert npuscope.tune(path, ["skimps"], executor=threads).best == {"skimps": skimps}
    assert ("skimps" in set(npuscope.open_launch(path).run().advice["knob"].dropna())) == skimps


def test_advice_offers_no_setting_that_keeps_an_error(launch):
    recipe = npuscope.open_launch(launch())
    assert set(recipe.run().advice["knob"].dropna()) - {""} == {"rounds"}
    racing = recipe.changed({"waits": 0}).run()
    assert not racing.correctness.passed and "rounds" not in set(racing.advice["knob"].dropna())


def test_a_parameter_that_nothing_uses_is_not_varied(launch):
    with pytest.raises(npuscope.InputError, match="uses spare"):
        npuscope.sweep(launch(), {"spare": [1, 2]})
