"""Cube and mixed runs in the formats of other tools."""

import pandas as pd
import pytest

import npuscope
from cube_runs import MIXED, product_run
from npuscope.machine.architecture import CUBE_ONLY, Mix
from npuscope.output.report import report_html
from output.export.trace_rules import load

RUNS = [(CUBE_ONLY, 2), (Mix(1, 1), 2), (MIXED, 25)]


@pytest.mark.parametrize("launch", RUNS, ids=str)
def test_a_trace_has_a_process_for_each_core_and_arrows_between_them(launch, tmp_path):
    run, mix = product_run(*launch), launch[0]
    run.export(tmp_path / "trace.json")
    loaded, table = load((tmp_path / "trace.json").read_text()), run.instructions
    units = ["cubecore0", "veccore0", "veccore1"][: mix.size]
    assert {each.pid for each in loaded.slices} == {
        f"core{n}.{unit}" for n in range(min(launch[1], 24)) for unit in units
    }
    assert len(loaded.slices) == len(table)
    mmads = [each for each in loaded.slices if each.name == "MMAD"]
    assert sum(each.end - each.begin for each in mmads) >= 1000 * run.cores["cube_busy_us"].sum()
    assert mmads[0].args["detail"] == "CALL:Mmad,DTYPE:float16,M:128,K:64,N:128,"
    assert {each.name for each in loaded.slices if each.tid == "MTE2" and "cube" in each.pid} >= {
        "MOV_OUT_TO_L1"
    }
    assert max(level for _, level in loaded.counters["core0.cubecore0", "L0C reserved"]) == 128 << 10
    assert len(loaded.crossings) == len(table.query("op == 'CrossCoreWaitFlag' and cause == 'cross_flag'"))
    assert all(
        source.pid != wait.pid and source.args["block"] == wait.args["block"]
        for source, wait in loaded.crossings
    )


@pytest.mark.parametrize("launch", RUNS, ids=str)
def test_msprof_files_read_back_as_the_run_that_wrote_them(launch, tmp_path):
    run, mix = product_run(*launch), launch[0]
    run.export(tmp_path / "op", "msprof")
    pipes = pd.read_csv(tmp_path / "op" / "PipeUtilization.csv")
    assert pipes["sub_block_id"][: mix.size].tolist() == ["cube0", "vector0", "vector1"][: mix.size]
    assert pipes["aic_cube_time(us)"].notna().tolist() == (run.cores["kind"] == "cube").tolist()
    memory = pd.read_csv(tmp_path / "op" / "Memory.csv")
    assert memory["GM_to_L1_datas(KB)"].sum() == launch[1] * 16 * 32
    times = npuscope.open_capture(tmp_path / "op").compare(1, run)
    assert ("vector" in times.index, "fix" in times.index) == (bool(mix.vectors), True)
    assert times["error"].abs().max(skipna=False) < 1e-4


def test_a_cut_keeps_the_share_of_the_fractals(tmp_path):
    run = product_run(m=24)
    for table in ("lines", "cores"):
        run.export(tmp_path / "cut.csv", table=table, window=(1, run.time_us / 2))
        assert set(pd.read_csv(tmp_path / "cut.csv")["fractal_utilisation"].dropna()) == {0.75}


def test_a_report_has_a_section_for_each_memory():
    alone, mixed = (report_html(product_run(mix)) for mix in (CUBE_ONLY, MIXED))
    assert all(f'id="{name}-curve"' in mixed for name in ("l1", "l0a", "l0b", "l0c", "ub"))
    assert 'id="ub-curve"' not in alone and "<dt>Mask use" not in alone and "<dt>Cube use" in alone
