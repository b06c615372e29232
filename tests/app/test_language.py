"""The app in Chinese shows no English, and nothing else follows its language."""

import re
from dataclasses import replace

import pytest

import npuscope
from checks.drafts import draft
from english import english_in
from npuscope.cli import main
from npuscope.criteria import Criteria, Waiver
from npuscope.support.translation import speaking
from pages.state.addresses import page_names

CHINESE = re.compile("[一-鿿]")
RACE = draft("sum_across_cores", "        asc.sync_all()\n", "")
WRONG = draft("row_softmax", "asc.exp(y, y, count)", "asc.exp(y, y, count // 64 * 64)")
STUCK = draft("row_softmax", "    asc.set_flag(asc.HardEvent.V_S, 0)\n", "")
MISSPELT = draft("row_softmax", "asc.exp(y, y, count)", "asc.expp(y, y, count)")
CASES = {
    **{page: (page, {"shape": "65536"}) for page in page_names()},
    "registers": ("vector", {"op": "adjacent_difference", "shape": "4096"}),
    "atomics": ("memory", {"op": "scatter_add"}),
    "capture": ("device", {"capture": "demo"}),
    "lesson": ("learn", {"learn.lesson": "tails", "learn.guess": 248, "learn.value": 250}),
    "sequence": ("layer", {"layer": "vector_layer", "layer.set.tokens": 8}),
    "race": ("checks", RACE),
    "wrong output": ("checks", WRONG),
    "deadlock": ("why", STUCK),
    "syntax": ("workbench", MISSPELT),
    "bad input": ("timeline", {"op": "add", "shape": "4x", "cores": "many", "nonsense": 1}),
}
NAMES = "Compare atomic attention buffers empty gate loops many queues tokens total tuned up upstream"
"""Of the calls, parameters, values and tensors in these kernels and links, and of measured families."""


@pytest.mark.parametrize("case", CASES)
def test_a_page_in_chinese_has_no_english(open_page, case):
    page, settings = CASES[case]
    assert english_in(open_page(page, lang="zh", **settings), NAMES) == {}


def test_english_is_found_in_labels_charts_tables_and_components(open_page):
    found = english_in(open_page("checks", **WRONG)) | english_in(open_page("step", op="add", shape="4096"))
    assert {"Wrong elements", "Tile", "Largest error", "body", "Run to this line"} <= found.keys()


def test_visitors_of_one_run_each_get_their_language(open_page):
    headlines = [open_page("checks", lang=lang, **WRONG).header[0].value for lang in ("zh", "en", "zh")]
    assert headlines == [
        "未发现问题，但输出有误",
        "No findings, but the output is wrong",
        "未发现问题，但输出有误",
    ]


def test_the_command_line_stays_english_beside_a_chinese_visitor(open_page, monkeypatch, capsys):
    monkeypatch.setenv("LANGUAGE", "zh_CN")
    open_page("checks", lang="zh", shape="65536")
    main(["check", "hans_pdf", "--shape", "65536"])
    main(["run", "hans_pdf", "--shape", "65536", "--json"])
    printed = capsys.readouterr().out
    assert "both write" in printed and '"verdict"' in printed
    assert not CHINESE.search(printed)


@pytest.mark.parametrize("operator", ["hans_pdf", "scatter_add"])
def test_only_the_sentences_in_a_runs_tables_follow_the_language(operator):
    names = ("instructions", "tiles", "cores", "lines", "atomics", "critical_path", "barriers", "findings")
    tables = {}
    for language in ("en", "zh"):
        with speaking(language):
            run = npuscope.profile(operator, shape=(16, 64, 64))
            tables[language] = {name: getattr(run, name) for name in names}
    for name, table in tables["zh"].items():
        sentences = table.columns.intersection(["message", "reason"])
        assert table.drop(columns=sentences).equals(tables["en"][name].drop(columns=sentences)), name


def test_a_capture_follows_a_change_of_language(tmp_path):
    (file := tmp_path / "op_summary.csv").write_text("Op Name,Task Duration(us)\nAdd,2.5\nMul,soon\n")
    with speaking("zh"):
        capture = npuscope.open_capture(file)
        assert all(map(CHINESE.search, [*capture.notes, *capture.skipped]))
    assert capture.skipped == {"Task Duration(us) is not a plain number": 1}
    assert capture.notes[0].startswith("The capture does not say")


def test_a_waiver_holds_in_either_language():
    run = npuscope.profile("hans_pdf", shape=(65536,))
    first = run.findings.iloc[0]
    waiver = Waiver(kind=first["kind"], reason="Reviewed", file=first["file"], line=int(first["line"]))
    with speaking("zh"):
        (waived,) = replace(run, criteria=Criteria(waivers=(waiver,))).findings.dropna(subset="waived")[
            "message"
        ]
    assert CHINESE.search(waived)
