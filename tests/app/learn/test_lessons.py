"""Every lesson at every value of its control, against runs that the page has no part in."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.analysis.wording import format_time
from pages.views import learn
from pages.views.learn.diagram import scene
from pages.views.learn.lessons import LESSONS

KERNELS = Path(learn.__file__).parent / "kernels"
SYNCS = ["nothing", "vector-barrier", "flag", "full-barrier"]


def launch(name, tensors, length, **scalars):
    arrays = np.random.default_rng(1).uniform(1, 2, (tensors, length)).astype(np.float32)
    try:
        return npuscope.load(KERNELS / f"{name}.py").launch(*arrays, length=length, **scalars)
    except npuscope.KernelFault as fault:
        return fault.run


@cache
def independent(name, value):
    match name:
        case "pipes":
            return launch("stream", 3, 16384, tile=4096, adds=value, buffers=1)
        case "tiling":
            return launch("stream", 3, 65536, tile=value, adds=1, buffers=1)
        case "buffering":
            return launch("stream", 3, 16384, tile=2048, adds=8, buffers=value)
        case "tails":
            return launch("tail", 3, value)
        case "cores":
            return npuscope.profile("add", shape=1 << 20, cores=value, startup="loop")
        case "race":
            return launch("race", 2, 16384, tile=4096, sync=SYNCS.index(value))
        case "atomics":
            return npuscope.profile(
                "scatter_add", shape=(16, 32, 64), cores=16, overlap=(value - 1) / 15, startup="loop"
            )
        case "cube":
            return npuscope.profile("matmul", shape=(value, 1024), n=256, cores=1, startup="loop")
        case "hans":
            return npuscope.profile("hans_pdf", variant=value, startup="loop")


def ratio(name, slow, fast):
    return independent(name, slow).time_us / independent(name, fast).time_us


def nearest(factor, options):
    return min(options, key=lambda option: max(option / factor, factor / option))


def expected_answer(name):
    """The right option, and something that the answer must say."""
    lesson = LESSONS[name]
    times = {value: independent(name, value).time_us for value in lesson.values}
    match name:
        case "pipes":
            busy = {pipe: independent(name, 1).cores[f"{pipe}_busy_us"][0] for pipe in lesson.options}
            return max(busy, key=busy.get), format_time(max(busy.values()))
        case "tiling":
            best = min((tile for tile in lesson.options if 3 * 4 * tile <= 192 * 1024), key=times.get)
            return best, format_time(times[best])
        case "tails":
            return 250 // 8 * 8, "248"
        case "race":
            best = min(["flag", "full-barrier"], key=times.get)
            return best, format_time(times[best])
        case "atomics":
            return nearest(ratio(name, 16, 1), (1, 5, 16)), f"{ratio(name, 16, 1):.1f}×"
    compared = {"buffering": (1, 2), "cores": (1, 48), "cube": (64, 1), "hans": ("upstream", "tuned")}
    gain = ratio(name, *compared[name])
    return nearest(gain, lesson.options), f"{gain:.1f}×"


def expected_reading(name, value, chinese):
    run = independent(name, value)
    if name == "tails":
        return [f"**{value // 8 * 8}**", f"**{value}**"]
    if name == "tiling" and 3 * 4 * value > 192 * 1024:
        return ["UB 溢出" if chinese else "UB overflows"]
    said = [format_time(run.time_us)]
    if name == "race":
        said.append(":red[" if value in SYNCS[:2] else ":green[")
    if name == "atomics":
        said.append(f"有 {16 - 16 // value} 个" if chinese else f"{16 - 16 // value} of 16")
    return said


def open_lesson(open_page, name, lang="en", **settings):
    return open_page(
        "learn", lang=lang, **{f"learn.{key}": x for key, x in {"lesson": name, **settings}.items()}
    )


def paragraph(app, key):
    return " ".join(each.value for each in app.container(key=key).markdown).replace("\xa0", " ")


def marks(app):
    return [each.key.removeprefix("guess-") for each in app.button if each.key.startswith("guess-")]


@pytest.mark.parametrize("lang", ["en", "zh"])
@pytest.mark.parametrize("name", LESSONS)
def test_a_lesson_answers_from_its_runs(open_page, name, lang):
    lesson, (right, fact) = LESSONS[name], expected_answer(name)
    app = open_lesson(open_page, name, lang)
    assert marks(app) == [f"open-{option}" for option in lesson.options]
    assert len(app.get("plotly_chart")) == (name != "pipes")
    assert any("模型翻译" in each.value for each in app.markdown) == (lang == "zh")

    app.button(key=f"guess-open-{right}").click().run()
    assert f"right-{right}" in marks(app)
    assert ":green[" in paragraph(app, "lesson-question")
    assert fact in paragraph(app, "lesson-question")
    for value in lesson.values:
        app.button_group(key="setting-learn.value").set_value(value).run()
        assert not app.exception
        assert len(app.get("plotly_chart")) == 2 * (name != "pipes")
        for said in expected_reading(name, value, lang == "zh"):
            assert said in paragraph(app, "lesson-control")


def test_a_wrong_guess_is_marked_and_shown(open_page):
    app = open_lesson(open_page, "tiling")
    app.button(key="guess-open-32768").click().run()
    assert marks(app) == ["other-256", "other-4096", "right-16384", "wrong-32768"]
    assert "Not quite" in paragraph(app, "lesson-question")
    assert "196608 B available" in app.error[0].value


def lesson_runs(name):
    lesson = LESSONS[name]
    return {value: lesson.subject(value).request().execute(lambda _: None) for value in lesson.values}


@pytest.mark.parametrize(
    ("name", "figures", "option"),
    [
        ("pipes", {"write_gb_s": 1}, "mte3"),
        ("cores", {"hbm_gb_s": 450}, 3),
        ("buffering", {"launch_ns": 1e5}, 1),
        ("atomics", {"launch_ns": 1e5}, 1),
        ("hans", {"launch_ns": 1e6}, 1.2),
    ],
)
def test_another_chip_would_give_another_answer(name, figures, option):
    lesson, runs = LESSONS[name], lesson_runs(name)
    retimed = {value: run.retime(run.chip.replace(**figures)) for value, run in runs.items()}
    assert lesson.answer(retimed).option == option != lesson.answer(runs).option


def test_wrong_sums_would_be_the_answer():
    runs = lesson_runs("atomics")
    runs[16] = replace(runs[16], outputs={"y": runs[16].outputs["y"] + 1})
    assert LESSONS["atomics"].answer(runs).option == "wrong"


@pytest.mark.parametrize("name", ["pipes", "buffering", "race", "cube"])
def test_the_lessons_kernels_compute_what_they_say(name):
    assert all(run.verified for run in lesson_runs(name).values())


def test_the_diagram_follows_each_tile_through_the_core():
    run = independent("pipes", 4)
    shown = scene(run)
    assert [(job["pipe"], job["reads"], job["writes"]) for job in shown["jobs"] if job["tile"] == 2] == [
        ("mte2", ["x 2"], "x_queue"),
        ("mte2", ["y 2"], "y_queue"),
        ("vector", ["x_queue", "y_queue"], "z_queue"),
        *[("vector", ["z_queue", "y_queue"], "z_queue")] * 3,
        ("mte3", ["z_queue"], "z 2"),
    ]
    assert {job["line"] for job in shown["jobs"]} <= {number for number, _ in shown["source"]}
    for pipe, busy_us in run.summary()["busy_us"].items():
        states = shown["pipes"][pipe]["states"]
        assert states.count("busy") / len(states) == pytest.approx(busy_us / run.time_us, abs=0.015)


def test_next_and_previous_cover_the_answer_again(open_page):
    app = open_lesson(open_page, "pipes", guess="mte2", value=4)
    visited = []
    for _ in LESSONS:
        app.button(key="next").click().run()
        visited.append(app.radio[0].value)
        assert all(mark.startswith("open-") for mark in marks(app))
    assert visited == [*list(LESSONS)[1:], "glossary"]
    assert app.button(key="previous").click().run().radio[0].value == "hans"


def test_a_stale_link_opens_with_a_note(open_page):
    app = open_lesson(open_page, "gone", value=7, guess="cube")
    assert app.radio[0].value == "pipes"
    assert all(text in app.info[0].value for text in ("lesson=gone", "value=7", "guess=cube"))


@pytest.mark.parametrize("name", LESSONS)
def test_the_full_pages_show_the_same_run(open_page, monkeypatch, name):
    """Whatever the sidebar had been set to before."""
    visited, value = [], LESSONS[name].values[2 % len(LESSONS[name].values)]
    monkeypatch.setattr("pages.state.addresses.go_to", visited.append)
    before = {"op": "add", "chip": "910b4", "l2": "warm", "dtype": "float16", "tile": 512, "seed": 3}
    app = open_page("learn", **before, **{"learn.lesson": name, "learn.value": value})
    page = LESSONS[name].pages[0]
    app.button(key=f"chip-open-{page}").click().run()
    assert visited == [page]
    timeline = open_page("timeline", **app.query_params)
    assert timeline.metric[0].value == format_time(independent(name, value).time_us)
