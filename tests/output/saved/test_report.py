"""The HTML report, and a run's display in a notebook."""

import base64
import dataclasses
import re
from xml.etree import ElementTree

import pytest

import npuscope
from npuscope.charts.theme import format_time
from npuscope.machine.architecture import VECTOR_ONLY
from npuscope.output.report import report_html
from output.saved.gallery import as_bytes, made, opened

NASTY = "</script><img src=//x.invalid onerror=alert(1)><a href='//x.invalid'>{{7*7}}<!--<script>"


def _nasty(run, text=NASTY):
    """The run with that text in every name and on every line."""
    trace, new = run.trace, dataclasses.replace
    trace = new(
        trace,
        sites=tuple(new(site, file=text.replace("/", ""), name=text) for site in trace.sites),
        sources={text.replace("/", ""): f"{text}\n" * 100},
        tensors=tuple(new(tensor, name=text + tensor.name) for tensor in trace.tensors),
        printed=text,
    )
    inputs, outputs = ({text + name: x for name, x in each.items()} for each in (run.inputs, run.outputs))
    named = {"name": text, "chip": new(run.chip, title=text), "knobs": {text: text}, "tiling": {text: [text]}}
    return new(run, trace=trace, inputs=inputs, outputs=outputs, origin=None, reference=None, **named)


@pytest.mark.parametrize("kind", ["empty", "registers", "polling", "gathering", "fault", "deadlock"])
def test_a_reopened_run_gives_the_same_report(kind):
    run = made(kind)
    page = report_html(run)
    assert page == report_html(opened(as_bytes(run)))
    assert format_time(run.time_us) in page and "Times are predictions" in page
    assert page.count('<div class="card">') == len(run.findings) + len(run.advice)


def test_the_size_is_bounded():
    large = npuscope.profile("add", shape=(1 << 20,), tile=64)
    assert len(report_html(dataclasses.replace(large, origin=None))) < 8e6
    assert len(report_html(_nasty(made("add"), "<" * 50_000))) < 16e6
    assert len(large._repr_html_()) < 60_000


@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_in_a_browser_names_stay_text(chromium, tmp_path, scheme):
    path, trouble = tmp_path / "report.html", []
    path.write_text(report_html(_nasty(made("add"))), "utf-8")
    page = chromium.new_page(color_scheme=scheme, offline=True)
    page.on(
        "request",
        lambda request: request.url.startswith(("file:", "data:", "blob:")) or trouble.append(request),
    )
    page.on("pageerror", lambda error: trouble.append(error))
    page.on("console", lambda message: message.type != "error" or trouble.append(message.text))
    page.goto(path.as_uri())
    page.wait_for_selector("#path .bars")
    assert page.locator(".chart.js-plotly-plot").count() == 4
    assert page.locator("img, .chart a").count() == 0
    assert NASTY in page.inner_text(".subject") and NASTY in page.inner_text("#lines")
    assert "</script>" in page.text_content("#ub-map svg")
    colour = page.evaluate("getComputedStyle(document.querySelector('#path .xtick text')).fill")
    assert colour == {"light": "rgb(29, 36, 48)", "dark": "rgb(227, 231, 238)"}[scheme]
    page.close()
    assert not trouble


def test_a_notebook_shows_the_summary_and_each_pipes_busy_time():
    run = made("hans")
    html = run._repr_html_()
    assert str(run.verdict) in html and format_time(run.time_us) in html
    assert "<script" not in html and "http" not in html
    picture = ElementTree.fromstring(base64.b64decode(re.search(r'base64,([^"]+)', html)[1]))
    for pipe in VECTOR_ONLY.pipes:
        (band,) = picture.findall(f"*[@stroke='{pipe.colour}']")
        ink = sum(float(x.get("opacity")) * sum(map(int, re.findall(r"h(\d+)", x.get("d")))) for x in band)
        busy = run.timeline.busy[:, pipe].mean() / run.time_us
        assert ink / (200 * run.trace.cores) == pytest.approx(busy, abs=0.1)


@pytest.mark.parametrize("kind", ["add", "fault", "deadlock"])
def test_in_a_notebook_names_stay_text(kind):
    html = _nasty(made(kind))._repr_html_()
    assert html.count("<img") == 1 and "<a" not in html and "&lt;img" in html
