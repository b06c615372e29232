"""Fitting, checked on times that a known chip produced, and the two commands."""

import json

import pandas as pd
import pytest

import npuscope
from npuscope.cli import main
from npuscope.measured.calibration import fit
from npuscope.measured.calibration.measurements import read_measurements
from npuscope.measured.calibration.rebuild import rebuild
from npuscope.timing.profile_file import chip

BASE = chip("910b3")
TRUTH = BASE.replace(hbm_efficiency=0.55, launch_ns=900)


@pytest.fixture
def table(tmp_path):
    lines = ["id,kernel,chip,dtype,shape,cores,family,startup,task_us"]
    for family, elements, cores in [("small", 64, 1), ("small", 4096, 1), ("small", 8192, 4)] + [
        ("large", 1 << power, 40) for power in (21, 22)
    ]:
        time = npuscope.profile(
            "add", shape=(elements,), dtype="f32", cores=cores, chip=TRUTH, startup="loop"
        ).time_us
        lines.append(f"={elements},add,910b3,f32,{elements},{cores},{family},loop,{time}")
    (tmp_path / "times.csv").write_text("\n".join(lines))
    return str(tmp_path / "times.csv")


def trials(table):
    return fit.Trials([(row, rebuild(row).trace) for row in read_measurements(table)])


def test_a_fit_recovers_the_figures_and_leaves_alone_what_no_row_bears_on(table):
    priors = {name: getattr(BASE, name) for name in ("hbm_efficiency", "launch_ns", "sync_all_ns")}
    found = fit.fit(trials(table), priors)
    assert found.values == pytest.approx({"hbm_efficiency": 0.55, "launch_ns": 900}, rel=0.04)
    assert found.rows["hbm_efficiency"] == 2


def test_an_estimate_follows_a_measurement_that_is_far_from_it(tmp_path):
    time = npuscope.profile("scatter_add", chip=BASE.replace(atomic_ns=10 * BASE.atomic_ns)).time_us
    (tmp_path / "t.csv").write_text(f"kernel,chip,task_us\nscatter_add,910b3,{time}")
    assert main(["calibrate", str(tmp_path / "t.csv"), "--output", str(tmp_path / "new.toml")]) == 0
    fitted = chip(tmp_path / "new.toml")
    assert fitted.atomic_ns == pytest.approx(10 * BASE.atomic_ns, rel=0.1)
    assert dict(fitted.evidence)["atomic_ns"].single_row


def test_a_family_that_is_left_out_has_no_say(table):
    left_out = trials(table)
    ratios = fit.left_out_times(left_out) / left_out.truth[:, 0]
    assert (ratios[3:] < 0.8).all()


def test_calibrate_writes_a_profile_that_validate_then_passes(table, tmp_path, capsys):
    output, errors = str(tmp_path / "mine.toml"), tmp_path / "errors.csv"
    assert main(["validate", table]) == 1
    assert "MISSED" in capsys.readouterr().out
    assert main(["calibrate", table, "--output", output]) == 0
    evidence = dict(chip(output).evidence)
    assert (evidence["hbm_efficiency"].source, evidence["sync_all_ns"].grade) == (
        "Fitted to times.csv",
        "estimated",
    )
    capsys.readouterr()
    assert main(["validate", table, "--chip", output, "--json", "--output", str(errors)]) == 0
    assert [row["chip"] for row in json.loads(capsys.readouterr().out)["rows"]] == ["mine"] * 5
    assert pd.read_csv(errors)["id"][0] == "'=64"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["calibrate"], "several chips"),
        (["calibrate", "TABLE", "--output", "TABLE", "--force"], "would overwrite the measurements"),
        (["calibrate", "TABLE", "--output", "OLD"], "add --force"),
        (["calibrate", "TABLE", "--output", "NEW", "--fit", "launch"], "Did you mean launch_ns"),
        (
            ["calibrate", "TABLE", "--output", "NEW", "--fit", "sync_all_ns"],
            "No row's time depends on sync_all_ns",
        ),
        (["validate", "TABLE", "--output", "TABLE"], "would overwrite the measurements"),
        (["validate", "TABLE", "--chip", "950pr"], "is of a chip like 950pr"),
        (["validate", "NEW"], "Cannot read"),
    ],
)
def test_the_commands_refuse_what_would_lose_work_or_mean_nothing(table, tmp_path, capsys, words, message):
    (tmp_path / "old.toml").write_text("")
    paths = {"TABLE": table, "OLD": str(tmp_path / "old.toml"), "NEW": str(tmp_path / "new.toml")}
    assert main([paths.get(word, word) for word in words]) == 2
    assert message in capsys.readouterr().err
