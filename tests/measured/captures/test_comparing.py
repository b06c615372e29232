"""Ranking, comparing and calibrating, mostly through the command line."""

import json
from pathlib import Path

import pytest

import npuscope
from npuscope.cli import main
from npuscope.measured.calibration.accuracy import timeline_times
from npuscope.measured.calibration.measurements import read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.measured.captures import open_capture
from npuscope.measured.captures.matching import match, matches
from paths import ROOT

CHIP = npuscope.chip("910b3")
SOFTMAX = ROOT / "examples/row_softmax/launch.toml"


@pytest.fixture
def command(capsys):
    def command(*words, status=0):
        assert main(list(map(str, words))) == status
        output = capsys.readouterr()
        return output.err if status else json.loads(output.out) if "--json" in words else output.out

    return command


def test_the_ranking_by_hand(write, step):
    ranking = open_capture(write(step)).ranking("910b3")
    assert (
        ranking["type"].to_dict() == {2: "Transpose", 1: "Add", 3: "Relu", 4: "MatMul"}
        and ranking.index[0] == 2
    )
    add, moved = ranking.loc[1], 3 * 512 * 1024 * 4
    launch = (CHIP.launch_ns + CHIP.core_start_ns + 39 * CHIP.block_launch_ns) / 1e3
    assert add[["launches", "total_us", "task_us", "bytes"]].tolist() == [2, 27, 12.5, moved]
    assert add["roof_share"] == pytest.approx(moved / 12.5e-6 / 1.76e12)
    assert add["saving_us"] == pytest.approx(2 * (12.5 - launch - moved / 1.76e6 / CHIP.hbm_efficiency))


@pytest.mark.parametrize(
    ("kind", "us", "inputs", "outputs", "moved", "standing"),
    [
        ("ZerosLike", 90, "1024,1024", "1024,1024", 4 << 20, "below the roof"),
        ("GatherV2", 90, "50000,1024;256", "256,1024", (2 << 20) + 1024, "below the roof"),
        ("ScatterUpdate", 90, "50000,1024;256;256,1024", "50000,1024", (2 << 20) + 2048, "below the roof"),
        ("Mul", 20, "2048,2048;", "2048,2048", (32 << 20) + 4, "at the roof"),
        ("Relu", 10, "2048,2048", "2048,2048", 32 << 20, "above the roof"),
        ("Cast", 3, "64", "64", 512, "launch-bound"),
        ("Transpose", 30, "64", "64", 512, "below the roof"),
        ("PagedLookup", 5, "50000,1024", "64", None, "unknown"),
        ("Relu", 5, "2.32E+08", "2.32E+08", None, "unknown"),
        ("Relu", 5, "-1,64", "-1,64", None, "unknown"),
    ],
)
def test_bytes_and_standing(write, task, kind, us, inputs, outputs, moved, standing):
    row = open_capture(write([task(kind, us, inputs, outputs)])).ranking().loc[1]
    assert row["standing"] == standing and (row["bytes"] == moved if moved else row["note"])
    assert (row["saving_us"] > 0) == (standing == "below the roof")


def test_a_match_has_the_rows_type_shapes_dtype_and_blocks(write, task):
    rows = [
        task("Add", 9, "64,1024;64,1024", "64,1024", blocks=8, dtype="FLOAT16"),
        task("Relu", 9, "131072", "131072", blocks=37),
        task("ZerosLike", 9, "16384", "16384", blocks=16),
        task("Add", 9, "64,1024;1024", "64,1024"),
        task("Add", 9, "4096;4096", "4096", dtype="DT_BF16"),
        task("OnesLike", 9, "64", "64", blocks=8),
        task("Add", 9, "65536;65536", "65536", blocks=48),
        task("Softmax", 9, "64", "64"),
        [*task("Relu", 9, "64", "64")[:6], "N/A", "N/A", *task("Relu", 9, "64", "64")[8:]],
    ]
    capture = open_capture(write(rows))
    found = matches(capture.operators, CHIP, "")
    assert {row: rebuild(each).trace.cores for row, each in found.items()} == {1: 8, 2: 37, 3: 16}
    for row, why in {
        4: "one shape",
        5: "bfloat16",
        6: "would launch 1",
        7: "48 blocks",
        8: "stand only for",
    }.items():
        with pytest.raises(npuscope.InputError, match=why):
            match(capture.operators.loc[row], CHIP, "")
    summary = npuscope.profile("add", shape=(64, 1024), dtype="float16", cores=8, chip=CHIP).summary()
    times = capture.compare(1, chip=CHIP)
    assert times.loc["task"].tolist() == pytest.approx([9, summary["time_us"], summary["time_us"] / 9 - 1])
    assert times.loc["mte2"].tolist()[:2] == pytest.approx([4.5, summary["busy_us"]["mte2"]])


def test_the_report_and_its_json(write, step, command):
    step[1][1] = "Trans\x1b[2Jpose"
    path = write(step)
    text = " ".join(command("compare", path).split())
    assert "Skipped 1 row: communication" in text and "fits the 910b3 and 910b2" in text
    assert "device's kernel may" in text and "\x1b" not in text
    document = command("compare", path, "--row", "2", "--against", "add", "--json")
    assert [each["match"] for each in document["operators"]] == [None, "add", "relu", None]
    (compared,) = document["comparisons"]
    ours = npuscope.profile("add", shape=(2048, 1024), chip=CHIP)
    assert compared["times"]["task"]["predicted_us"] == pytest.approx(ours.time_us)
    assert compared["caveats"] == ["The row moves 16 MiB, and the run 24 MiB."]
    assert "--row" in command("compare", path, "--against", "add", status=2)
    assert "rows 1 to 4" in command("compare", path, "--row", "9", status=2)


def test_our_export_reads_back_as_predicted_and_is_not_fitted_to(tmp_path, command, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = npuscope.profile("add", shape=(256, 1024), chip=CHIP)
    run.export("out", "msprof")
    capture = open_capture("out")
    assert capture.predicted and capture.ranking().loc[1, "bytes"] == 3 << 20
    assert capture.compare(1, run)["error"].abs().max() < 1e-4
    assert "predicted by npuscope, not measured" in command("compare", "out")
    assert capture.name.startswith("OpBasicInfo.csv")
    assert "predicted by npuscope" in command("calibrate", "out", status=2)
    assert "predicted by npuscope" in command(
        "compare", "out", "--against", "add", "--sheet", "t.csv", status=2
    )

    header, row = Path("out/OpBasicInfo.csv").read_text().splitlines()
    Path("pasted.csv").write_text(f"kernel,chip,{header}\nadd,910b3,{row}\n".replace("Predicted By", "Other"))
    assert "predicted by npuscope" in command("calibrate", "pasted.csv", status=2)
    assert open_capture("pasted.csv").predicted and not list(tmp_path.glob("*.toml"))


def test_a_capture_becomes_a_profile_of_its_device(write, task, tmp_path, command):
    device, rows = CHIP.replace(hbm_efficiency=0.55, launch_ns=900), []
    for size, cores in [(1 << 22, 40), (1 << 21, 40), (4096, 1), (1 << 16, 8), (1 << 14, 2)]:
        run = npuscope.profile("add", shape=(size,), cores=cores, chip=device)
        us, core, scalar, vector, *copies = timeline_times(run.timeline).round(3)
        rows.append(
            task("Add", us, f"{size};{size}", str(size), cores, pipes=(core, vector, scalar, *copies))
        )
    path, sheet = write(rows), tmp_path / "times.csv"
    command("compare", path, "--row", "1,3", "--sheet", sheet)
    command("compare", path, "--sheet", sheet)
    assert len(read_measurements(sheet)) == 5
    unseen = {"shape": (3 << 20,), "cores": 32}
    for given in (sheet, path):
        command("calibrate", given, "-o", tmp_path / "lab.toml", "--force")
        fitted = npuscope.chip(tmp_path / "lab.toml")
        assert fitted.hbm_efficiency == pytest.approx(0.55, rel=0.05)
    truth = npuscope.profile("add", chip=device, **unseen).time_us
    assert npuscope.profile("add", chip=fitted, **unseen).time_us == pytest.approx(truth, rel=0.04)
    assert "other columns" in command("compare", path, "--sheet", path, status=2)


@pytest.mark.parametrize("kind", ["operator", "launch", "saved", "saved launch"])
def test_a_sheet_rebuilds_the_run_that_was_chosen(write, task, tmp_path, command, kind):
    path, sheet = write([task("=Mine", 9, "64,1024", "64,1024", blocks=8)]), tmp_path / "times.csv"
    against = {"operator": ["add", "--set", "tile=512"], "launch": [SOFTMAX, "--set", "columns=64"]}.get(kind)
    if kind == "saved":
        npuscope.profile("ones_like", shape=(4096,)).save(tmp_path / "a.npuscope")
    if kind == "saved launch":
        against = [tmp_path / "no_ending"]
        npuscope.open_launch(SOFTMAX).changed({"rows": 8}).run().save(*against)
    against = against or [tmp_path / "a.npuscope"]
    (compared,) = command("compare", path, "--against", *against, "--sheet", sheet, "--json")["comparisons"]
    (row,) = read_measurements(sheet)
    assert row.chip.name == ("910b1" if "saved" in kind else "910b3")
    assert row.id == "'=Mine (row 1)" and row.times["scalar_us"] == 0.5
    assert rebuild(row).time_us == pytest.approx(compared["times"]["task"]["predicted_us"])
