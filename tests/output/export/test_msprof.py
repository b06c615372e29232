import re
from dataclasses import replace

import pandas as pd
import pytest

import npuscope

FILES = ("OpBasicInfo.csv", "PipeUtilization.csv", "Memory.csv")


def read(folder):
    return [pd.read_csv(folder / name) for name in FILES]


def test_huaweis_conventions_and_the_runs_figures(any_run, tmp_path):
    any_run.export(tmp_path, "msprof")
    for name in FILES:
        header, *lines = (tmp_path / name).read_bytes().decode().splitlines(keepends=True)
        cell = r"(NA|\d+|\d+\.\d{6}|[a-z_]+0?),"
        assert header.endswith(",Predicted By,\n") and '"' not in header
        assert all(re.fullmatch(rf"({cell})+npuscope [\w.]+ {any_run.chip.name},\n", line) for line in lines)
        assert {line.count(",") for line in lines} == {header.count(",")}
    basic, pipes, memory = read(tmp_path)
    cores, mhz, near = any_run.cores, any_run.chip.mhz, {"abs": 1e-6}
    assert basic.loc[0, ["Op Name", "Op Type", "Block Dim", "Current Freq"]].tolist() == [
        *(f"{any_run.name}_npuscope_predicted", "vector", len(cores), mhz)
    ]
    assert basic.loc[0, "Task Duration(us)"] == pytest.approx(any_run.time_us, **near)
    time = (cores["end_us"] - cores["start_us"]).to_numpy() + any_run.timeline.cold_us
    assert pipes["block_id"].tolist() == list(range(len(cores))) and set(pipes["sub_block_id"]) == {"vector0"}
    assert pipes["aiv_total_cycles"].to_numpy() == pytest.approx(time * mhz, abs=0.51)
    for number, pipe in enumerate(["scalar", "vec", "mte2", "mte3"]):
        busy = any_run.timeline.busy[:, number]
        assert pipes[f"aiv_{pipe}_time(us)"].to_numpy() == pytest.approx(busy, **near)
        assert pipes[f"aiv_{pipe}_ratio"].to_numpy() == pytest.approx(busy / time, **near)
    written, stores = cores["bytes_out"].to_numpy(), any_run.instructions.query("bytes_out > 0")
    assert memory["UB_to_GM_datas(KB)"].to_numpy() == pytest.approx(written / 1024, **near)
    assert memory["GM_to_UB_datas(KB)"].to_numpy() == pytest.approx(cores["bytes_in"] / 1024, **near)
    assert memory["aiv_ub_to_gm_bw(GB/s)"].to_numpy() == pytest.approx(written / 2**30 / (time / 1e6), **near)
    active = written[0] / 2**30 / (cores["mte3_busy_us"][0] / 1e6)
    assert pipes["aiv_mte3_active_bw(GB/s)"][0] == pytest.approx(active, **near)
    assert memory["aiv_mte3_instructions"].sum() == len(stores)


def test_a_cut(run, tmp_path):
    run.export(tmp_path, "msprof", cores=[1, 3], window=(3, 5))
    basic, pipes, memory = read(tmp_path)
    rows = run.instructions.query("core == 3 and ready_us < 5 and end_us > 3")
    assert pipes["block_id"].tolist() == [1, 3]
    assert memory["GM_to_UB_datas(KB)"][1] == pytest.approx(rows["bytes_in"].sum() / 1024)
    assert 2 <= pipes["aiv_time(us)"].max() <= basic["Task Duration(us)"][0] < 3.5
    assert pipes.filter(like="_ratio").stack().between(0, 1).all()


def test_a_name_breaks_no_reader(run, tmp_path):
    replace(run, name='=a,"b"\n').export(tmp_path, "msprof")
    assert read(tmp_path)[0]["Op Name"].tolist() == ["_a__b___npuscope_predicted"]


def test_measurements_are_not_overwritten(run, tmp_path):
    run.export(tmp_path, "msprof")
    run.export(tmp_path, "msprof")
    (tmp_path / "Memory.csv").write_text("block_id,\n0,\n")
    with pytest.raises(npuscope.InputError, match="may be measured"):
        run.export(tmp_path, "msprof")
    assert (tmp_path / "Memory.csv").read_text() == "block_id,\n0,\n"


def test_the_importer_knows_a_prediction(run, tmp_path):
    run.export(tmp_path, "msprof")
    capture = npuscope.open_capture(tmp_path)
    assert capture.predicted
    assert capture.compare(1, run)["error"].abs().max() < 1e-4
