"""--save, --baseline, and saved runs as a command's target."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest

import npuscope
from npuscope.cli import main
from npuscope.cli.printing.baseline import parse_slowdown
from output.saved.gallery import EXAMPLES, Unpacked, made

ADD = "run add --shape 65536 --set cores=2"
SLOW = f"{ADD} --set tile=256 --set buffers=1"


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """Runs a command in a folder where ADD has been saved as `base`."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        return main(line.split()), *capsys.readouterr()

    assert run(f"{ADD} --save base")[0] == 0
    return run


def test_a_saved_run_reports_what_the_kernel_did(cli):
    for options in ("", "--json", "--advice", "--l2 warm", "--chip 910b2 --json"):
        assert cli(f"run base {options}") == cli(f"{ADD} {options}")
    assert cli("check base") == cli(ADD.replace("run", "check"))
    assert cli("export base -o trace.json")[0] == 0 and json.loads(Path("trace.json").read_text())


@pytest.mark.parametrize("line", ["run base --shape 8", "run base --set tile=8", "check base --shapes"])
def test_a_saved_run_takes_no_knobs(cli, line):
    status, _, error = cli(line)
    assert status == 2 and "is a saved run" in error


def test_a_saved_fault_is_still_a_fault(cli):
    made("fault").save("fault.toml")
    assert [cli(f"{verb} fault.toml")[0] for verb in ("run", "check", "report")] == [1, 1, 1]
    assert "The kernel stopped at line" in Path("report.html").read_text("utf-8")
    assert cli("run fault.toml --save copy")[0] == 1 and npuscope.open_run("copy").fault
    status, _, error = cli(f"{ADD} --baseline fault.toml")
    assert status == 2 and "stopped early" in error


def test_a_slower_run_fails_and_says_what_grew(cli):
    status, text, error = cli(f"{SLOW} --baseline base --max-slowdown 5%")
    assert status == 1 and "more than the 5 % allowed" in error
    assert "buffers from 2 to 1" in text and "Critical path" in text
    status, text, _ = cli(f"{SLOW} --baseline base --max-slowdown 5% --json")
    report, before = json.loads(text), npuscope.open_run("base").time_us
    found = report["baseline"]
    assert status == 1 and not found["passed"]
    assert found["slowdown"] == pytest.approx(report["time_us"] / before - 1)
    assert sum(pipe["change_us"] for pipe in found["pipes"]) == pytest.approx(report["time_us"] - before)
    assert found["pipes"][0]["pipe"] == "mte2" and "data_copy_pad" in found["lines"][0]["source"]
    limit = 100 * found["slowdown"]
    assert [cli(f"{SLOW} --baseline base --max-slowdown {limit + x}%")[0] for x in (-1e-3, 1e-3)] == [1, 0]


def test_the_same_or_a_faster_run_passes(cli):
    assert "As fast as the baseline" in cli(f"{ADD} --baseline base")[1]
    assert cli(f"{SLOW} --baseline base --save slow")[0] == 1
    status, text, _ = cli("run base --baseline slow")
    assert status == 0 and "faster than the baseline" in text


def test_only_a_run_that_passes_replaces_its_baseline(cli):
    before = Path("base").read_bytes()
    for failing in (SLOW, f"{ADD} --l2 warm"):
        assert "is kept" in cli(f"{failing} --baseline base --save ./base")[2]
        assert Path("base").read_bytes() == before
    assert cli(f"{SLOW} --baseline base --save base --max-slowdown 900%")[0] == 0
    assert npuscope.open_run("base").knobs["buffers"] == 1


def test_no_output_replaces_its_source(cli):
    for line in ("report base -o base", "run base --save base", "export base --format trace -o base"):
        assert cli(line)[0] == 2 and npuscope.open_run("base")
    kernel = Path(shutil.copytree(EXAMPLES / "row_softmax", "k"), "kernel.py")
    for verb in ("run --save", "report -o", "export --format trace -o"):
        assert cli(f"{verb} {kernel} k/launch.toml")[0] == 2 and kernel.read_text("utf-8").startswith('"""')


def test_missing_folders_are_made(cli):
    assert cli(f"{ADD} --save a/b/run")[0] == cli("report a/b/run -o c/d/run.html")[0] == 0
    assert Path("c/d/run.html").is_file()


def test_an_older_timing_model_does_not_count(cli):
    file = Unpacked(Path("base").read_bytes())
    for name in ("ready", "start", "end", "core_start", "core_end", "busy", "waiting"):
        file.array(f"timeline.{name}")[:] /= 2
    file.manifest["timeline"]["time_us"] /= 2
    file.manifest["chip"]["figures"]["mhz"] *= 2
    Path("old").write_bytes(bytes(file))
    status, text, _ = cli(f"{ADD} --baseline old --json")
    found = json.loads(text)["baseline"]
    assert (status, found["slowdown"], found["time_us"]) == (0, 0, 2 * found["saved_time_us"])
    assert "timed again" in found["notes"][0]
    assert "As fast as the baseline" in cli("run old --baseline old")[1]


def test_lines_are_followed_through_an_edit(cli):
    kernel = Path(shutil.copytree(EXAMPLES / "row_softmax", "k"), "kernel.py")
    assert cli("run k/launch.toml --save base")[0] == 0
    kernel.write_text("\n\n\n" + kernel.read_text("utf-8"), "utf-8")
    lines = json.loads(cli("run k/launch.toml --baseline base --json")[1])["baseline"]["lines"]
    assert lines and not any(line["change_us"] for line in lines)
    assert all(kernel.read_text("utf-8").split("\n")[x["line"] - 1].strip() == x["source"] for x in lines)
    exp = "    asc.exp(y, y, count)\n"
    kernel.write_text(
        kernel.read_text("utf-8").replace(exp, f"{exp}    asc.muls(y, y, 1.0, count)\n"), "utf-8"
    )
    status, text, _ = cli("run k/launch.toml --baseline base")
    (grown,) = text.partition("Change  Source\n")[2].partition("\n\n")[0].splitlines()
    assert status == 1 and grown.endswith("asc.muls(y, y, 1.0, count)")


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{ADD} --chip 910b3 --baseline base", "chip is 910b1, and this run's is 910b3"),
        (f"{ADD} --shape 4096 --baseline base", "x is 65536 float32, and this run's is 4096 float32"),
        (f"{ADD} --dtype f16 --baseline base", "65536 float16"),
        ("run ones_like --shape 65536 --baseline base", "kernel is add"),
        (f"{ADD} --max-slowdown 5%", "needs a --baseline"),
        (f"{ADD} --baseline absent", "There is no file absent"),
        ("run absent.npuscope", "There is no file absent.npuscope"),
        (f"{ADD} --save base/folder", "base is a file, not a folder"),
        (f"{ADD} --save .", "names a folder"),
    ],
)
def test_bad_input(cli, line, words):
    status, text, error = cli(line)
    assert status == 2 and words in error and not text


def test_other_values_are_noted(cli):
    assert "The values of x, y are not the baseline's" in cli(f"{ADD} --seed 5 --baseline base")[1]


def test_strict_applies_to_a_saved_run(cli):
    run = made("add")
    warning = dataclasses.replace(made("fault").fault, severity="warning", row=0)
    dataclasses.replace(run, trace=dataclasses.replace(run.trace, findings=(warning,))).save("warned")
    assert (cli("check warned")[0], cli("check warned --strict")[0]) == (0, 1)


def test_percentages():
    assert {parse_slowdown(text) for text in ("5", "5%", " 5 % ", "+5.0%", "５％")} == {0.05}
    assert [parse_slowdown(text) for text in ("0", "1", "2.5", "0.5%", "200%")] == [0, 0.01, 0.025, 0.005, 2]
    for text in ("0.05", "1.05"):
        with pytest.raises(npuscope.InputError, match=f"could mean 5% or {text}%"):
            parse_slowdown(text)
    for text in ("-5%", "nan", "inf", "", "5%%", "5us", "2,5%", "9" * 400):
        with pytest.raises(npuscope.InputError, match="percentage"):
            parse_slowdown(text)
