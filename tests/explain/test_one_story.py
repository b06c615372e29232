"""Every page, the command line and the report give one account of a run."""

import math

import pytest

import npuscope
from npuscope import cli
from npuscope.analysis.start_up import without_start_up
from npuscope.analysis.wording import format_percent, format_time
from npuscope.explain import barriers
from npuscope.output.report import report_html

HANS = {"op": "hans_pdf", "shape": "131072"}


@pytest.fixture(scope="module")
def hans():
    return npuscope.profile("hans_pdf", shape=(131072,))


def figure(app, label):
    return next(each for each in app.metric if each.label == label)


@pytest.mark.parametrize("page", ["timeline", "why", "workbench"])
def test_every_page_gives_the_one_verdict(open_page, page):
    app = open_page(page, op="workbench", start="add")
    assert app.header[0].value.replace("\\", "") == str(npuscope.profile("add").verdict)


def test_no_text_gives_a_second_verdict(hans, capsys):
    assert cli.main(["run", "hans_pdf", "--shape", "131072", "--advice"]) == 0
    for text in (capsys.readouterr().out, report_html(hans)):
        assert str(hans.verdict) in text and str(hans.roofline) in text
        assert "atency bound" not in text
    assert hans.roofline.verdict.startswith("latency bound")


@pytest.mark.parametrize("page", ["timeline", "memory", "why"])
def test_the_atomic_wait_beside_the_time_is_one_cores(open_page, hans, page):
    waits = hans.cores["atomic_wait_us"]
    shown = figure(open_page(page, **HANS), "Atomic wait")
    assert shown.value.replace("\\", "") == format_time(waits.max()) != format_time(waits.sum())
    assert "core that waits longest" in shown.help


def test_the_command_line_calls_a_sum_a_sum(hans, capsys):
    cli.main(["run", "hans_pdf", "--shape", "131072"])
    assert f"{format_time(hans.summary()['atomic_wait_us'])} summed over cores" in capsys.readouterr().out


@pytest.mark.parametrize("cores", [1, 8])
@pytest.mark.parametrize("start_ns", [430, 50_000])
def test_a_cores_start_is_the_launchs_and_no_lines(cores, start_ns):
    chip = npuscope.chip("910b1").replace(core_start_ns=start_ns)
    run = npuscope.profile("add", shape=(64,), cores=cores, chip=chip)
    path = run.critical_path
    assert (run.verdict.bound, run.verdict.lines) == ("launch", ())
    assert run.verdict.share == pytest.approx(path["share"][path["pipe"] == "launch"].sum())
    assert run.lines["start_up_us"].sum() == pytest.approx(cores * start_ns / 1e3)
    assert without_start_up(run.lines)["scalar_busy_us"].max() < 0.2 * cores


def test_a_scalar_bound_share_leaves_the_start_out():
    def blamed_us(start_ns):
        chip = npuscope.chip("910b1").replace(core_start_ns=start_ns, issue_cycles=2000)
        verdict = npuscope.profile("add", shape=(64,), cores=1, chip=chip).verdict
        assert verdict.bound == "scalar"
        return verdict.share * verdict.time_us, verdict.lines

    (quick, lines), (slow, same) = blamed_us(0), blamed_us(8000)
    assert (slow, same) == (pytest.approx(quick), lines)


def test_scalar_work_before_the_first_instruction_is_not_the_launchs():
    chip = npuscope.chip("910b1").replace(buffer_init_cycles=100_000)
    run = npuscope.profile("add", shape=(64,), cores=1, chip=chip)
    assert run.verdict.bound == "scalar"
    assert run.critical_path.iloc[0][["file", "line"]].tolist() == list(run.verdict.lines[0])


def test_the_why_page_gives_the_launch_one_share(open_page):
    share = format_percent(npuscope.profile("add", shape=(64,)).verdict.share)
    app = open_page("why", op="add", shape="64")
    assert share in app.header[0].value and figure(app, "Launch and start-up").value == share


@pytest.mark.parametrize(("change", "cost", "note"), [(0.25, "0 µs", "250 ns longer"), (math.nan, "–", "")])
def test_a_barrier_never_costs_less_than_nothing(monkeypatch, capsys, change, cost, note):
    monkeypatch.setattr(barriers, "time_of", lambda run, _: run.time_us + change)
    run = npuscope.profile("hans_pdf", shape=(32768,))
    assert len(run.barriers) and set(map(barriers.cost_text, run.barriers["cost_us"])) == {cost}
    assert not (run.barriers["narrower_us"] >= run.time_us).any()
    cli.main(["run", "hans_pdf", "--shape", "32768", "--advice"])
    said = capsys.readouterr().out
    assert ("Without it the run takes" in said) == bool(note) and note in said
