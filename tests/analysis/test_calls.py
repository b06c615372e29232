"""Call stacks of Python kernels, time by function, and lines that name their file."""

import importlib
import textwrap

import numpy as np
import pytest

import npuscope
from npuscope.analysis.places import line_words, lines_words
from npuscope.analysis.work import forms_under
from npuscope.charts.flame import flame_graph
from npuscope.cli.printing import check, explanation
from npuscope.cli.printing import run as report
from npuscope.live import instructions
from npuscope.live.question import Question
from npuscope.machine.isa import Op
from npuscope.support.limits import Limits

HELPERS = """\
from npuscope import asc
@asc.jit
def step(local, source, count):
    asc.pipe_barrier(asc.PipeID.PIPE_ALL)
    asc.data_copy(local, source, count)
    asc.exp(local, local, count)
"""
MAIN = """\
from npuscope import asc
from called_helpers import step
@asc.jit
def main(x):
    source = asc.GlobalTensor()
    source.set_global_buffer(x)
    local = asc.LocalTensor(asc.float32, asc.TPosition.VECCALC, 0, 16384)
    step(local, source, 2048)
    step(local, source, 8192)
    asc.adv.swish(local[8192:], local, 64, 1.0)
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    """Each `step` races: nothing makes its Exp wait for its load."""
    folder = tmp_path_factory.mktemp("kernel")
    for name, text in {"called_helpers": HELPERS, "calling_main": MAIN}.items():
        (folder / f"{name}.py").write_text(textwrap.dedent(text))
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(folder)
        return importlib.import_module("calling_main").main[2](np.ones(8192, np.float32))


def rows_of(run, op):
    return np.flatnonzero(run.trace.forms["op"][run.trace.form] == op)


def test_two_calls_of_a_helper_have_their_own_stacks(run):
    stacks = [run.trace.site_of(row).stack for row in rows_of(run, Op.LOAD)[:2]]
    assert [[(frame.function, frame.line) for frame in stack] for stack in stacks] == [
        [("main", 8), ("step", 5)],
        [("main", 9), ("step", 5)],
    ]
    first_call = forms_under(run.trace, stacks[0][0][:2])
    assert sorted(run.trace.forms["op"][first_call]) == sorted([Op.PIPE_BARRIER, Op.LOAD, Op.EXP])


def test_time_adds_up_by_function(run):
    calls = run.functions
    top = calls[calls["depth"] <= 1]
    assert top[["function", "line", "library"]].to_numpy().tolist() == [
        ["main", 4, False],
        ["step", 8, False],
        ["step", 9, False],
        ["swish", 10, True],
    ]
    whole, short, long, _ = top["busy_us"]
    assert whole == pytest.approx((run.lines["busy_us"] - run.lines["start_up_us"]).sum())
    assert calls["own_busy_us"].sum() == pytest.approx(whole)
    assert calls["instructions"][0] == len(run.trace)
    assert top["vector_busy_us"].iloc[2] > 2 * top["vector_busy_us"].iloc[1] and long > short


def test_a_saved_run_keeps_its_stacks(run, tmp_path):
    run.save(tmp_path / "run.npuscope")
    again = npuscope.open_run(tmp_path / "run.npuscope")
    assert again.trace.sites == run.trace.sites
    assert again.functions.equals(run.functions)
    assert len(run.portability) and again.portability.equals(run.portability)


def test_the_flame_graph_puts_each_bar_under_its_caller(run):
    (bars,) = flame_graph(run).data
    spans = [
        (depth, start, start + length) for depth, start, length in zip(bars.y, bars.base, bars.x, strict=True)
    ]
    assert spans[0][2] == pytest.approx(run.functions["busy_us"][0] / 2, rel=0.01)
    for depth, start, end in spans[1:]:
        assert any(above == depth - 1 and low <= start and end <= high + 1e-3 for above, low, high in spans)
    assert {(depth, line) for depth, (_, line) in zip(bars.y, bars.customdata, strict=True)} >= {
        (1, 9),
        (2, 6),
    }


def test_a_picked_instruction_shows_its_stack(run):
    asked = Question(start=0, end=run.time_us, row=int(rows_of(run, Op.LOAD)[1]))
    stack = instructions.one(run, asked)["stack"]
    assert [frame["title"] for frame in stack] == ["calling_main.py:9", "called_helpers.py:5"]


def test_a_helper_that_is_called_twice_has_one_finding_and_one_barrier(run):
    races = run.findings[run.findings["line"] == 6]
    assert races["count"].tolist() == [4]
    assert "DataCopy on called_helpers.py:5" in races["message"].iloc[0]
    assert run.barriers["count"][run.barriers["line"] == 4].tolist() == [4]


def test_the_command_line_names_each_lines_file(run):
    sections = report.sections(run) + explanation.sections(run, explanation.tables(run, Limits()))
    text = "\n".join(line for section in sections for line in section)
    assert "called_helpers.py:5  " in text and "called_helpers.py:4  " in text
    assert any("step" in line and line.endswith("calling_main.py:9") for line in text.split("\n"))
    assert "line 5" not in text + check.as_text(run)


def test_a_file_gets_as_many_folders_as_tell_it_from_the_others():
    files = ["op/kernel/tail.h", "op/kernel/arch35/tail.h", "op/kernel/main.cpp"]
    assert [line_words(files, file, 3) for file in files] == [
        "kernel/tail.h:3",
        "arch35/tail.h:3",
        "main.cpp:3",
    ]
    assert lines_words(files[:1], [(files[0], 3), (files[0], 9)]) == "lines 3 and 9"
