import random
import string
from dataclasses import replace

import pytest

from npuscope.recipes.launchfile.draft import Draft
from npuscope.service import starters

SWIGLU = starters.draft("fused_swiglu")


def figure(app, label):
    return next(each.value for each in app.metric if each.label == label)


def written(app):
    return Draft.from_link(app.query_params["draft"]).launch


def said(app):
    assert not app.exception, [each.message for each in app.exception]
    texts = [*app.header, *app.markdown, *app.caption, *app.warning, *app.info, *app.error]
    return " ".join(each.value for each in texts).replace("\\", "")


def edited(old, new, text="code"):
    assert old in getattr(SWIGLU, text)
    return replace(SWIGLU, **{text: getattr(SWIGLU, text).replace(old, new)}).link()


@pytest.mark.parametrize("start", starters.titles())
def test_every_starter_runs_and_is_verified(open_page, start):
    app = open_page("workbench", op="workbench", start=start)
    assert figure(app, "Output") == "Verified"
    assert "guess" not in said(app)


def test_it_starts_from_the_operator_on_show(open_page):
    assert open_page("workbench", op="add").query_params["start"] == "add"


def test_controls_edit_the_launch_file_and_other_pages_follow(open_page):
    app = open_page("workbench")
    app.number_input(key="bench-knob-length").set_value(4096).run()
    app.segmented_control(key="bench-knob-dtype").set_value("float32").run()
    app.selectbox(key="bench-Contents-up").set_value("fill").run()
    app.text_input(key="bench-Value-up").set_value("1 / 4").run()
    app.text_input(key="bench-scalar-per_core").set_value("length // 2").run()
    assert (figure(app, "Blocks"), figure(app, "Output")) == ("2", "Verified")
    assert 'fill = "1 / 4"' in written(app)
    assert "# Whole 512-byte lines" in written(app)
    assert figure(open_page("timeline", **app.query_params), "DMA out") == "16 KiB"


def test_a_bad_value_leaves_its_control_to_correct_it(open_page):
    app = open_page("workbench", op="hans_pdf")
    app.text_input(key="bench-Shape-x").set_value("5").run()
    assert "nearest shape that works" in said(app)
    app.text_input(key="bench-Shape-x").set_value("64 x 4096").run()
    assert figure(app, "Output") == "Verified"


@pytest.mark.parametrize(
    ("old", "new", "text", "message"),
    [
        ("asc.exp(", "asc.exps(", "code", "Not run: see line 56 of kernel.py"),
        ("1.0, count", "2.0, count", "code", "The output differs from the reference"),
        ("y_queue.enque(y_ub)", "pass", "code", "The kernel stopped at line"),
        ("    tile: int,", "    tile: int, extra: float,", "code", "a guess for extra"),
        ("rtol", "rtoll", "launch", "Did you mean rtol?"),
        ("version = 1", "version =", "launch", "see line 1 of the launch file"),
    ],
)
def test_mistakes_are_shown_beside_the_draft(open_page, old, new, text, message):
    link = edited(old, new, text)
    app = open_page("workbench", op="workbench", draft=link)
    assert message in said(app)
    assert app.query_params["draft"] == link


def test_a_links_own_reference_is_not_run(open_page):
    app = open_page("workbench", op="workbench", draft=edited("1 + np", "1.0 + np", "reference"))
    assert figure(app, "Output") == "Unchecked"
    assert "is not run" in said(app)


def test_a_link_compiles_no_ascend_c(open_page):
    app = open_page("workbench", op="workbench", draft=edited("kernel.py", "kernel.cpp", "launch"))
    assert "only npuscope app" in said(app)


def test_a_damaged_link_opens_with_a_note(open_page):
    app = open_page("workbench", op="workbench", draft=SWIGLU.link()[:200])
    assert "damaged or cut short" in said(app)
    assert figure(app, "Output") == "Verified"


def test_a_draft_too_long_for_a_link_survives_a_reload(open_page):
    noise = "".join(random.Random(0).choices(string.ascii_letters, k=40_000))
    app = open_page("workbench", op="workbench", draft=edited("import asc", f"import asc  # {noise}"))
    app.slider(key="bench-knob-cores").set_value(3).run()
    assert len(app.query_params["draft"]) < 100
    assert figure(open_page("workbench", **app.query_params), "Blocks") == "3"


def test_what_the_sidebar_has_is_not_among_the_arguments(open_page):
    app = open_page("workbench")
    boxes = {each.key for each in (*app.main.text_input, *app.main.selectbox)}
    assert {"bench-scalar-per_core", "bench-blocks", "bench-Shape-gate"} <= boxes
    assert not boxes & {f"bench-scalar-{name}" for name in ("length", "beta", "tile", "buffers")}
    assert not [key for key in boxes if "Dtype" in key]
    assert "The sidebar has beta, length, tile and buffers." in said(app)


def test_a_parameter_takes_arithmetic_and_always_has_one_control(open_page):
    app = open_page("workbench").toggle(key="bench-arithmetic").set_value(True).run()
    app.text_input(key="bench-knob-tile").set_value("per_core // 8").run()
    assert 'default = "per_core // 8"' in written(app) and figure(app, "Output") == "Verified"
    for takes_text, key in ((True, "bench-knob-tile"), (False, "bench-scalar-tile")):
        app.toggle(key="bench-arithmetic").set_value(takes_text).run()
        assert [each.key for each in app.text_input if each.key.endswith("-tile")] == [key]


def test_a_tensor_with_a_dtype_of_its_own_keeps_its_control(open_page):
    app = open_page("workbench", op="add").selectbox(key="bench-Dtype-x").set_value("float16").run()
    assert 'dtype = "float16"' in written(app) and figure(app, "Output") == "Verified"


def test_only_our_own_descriptions_are_translated(open_page):
    ours = open_page("workbench", lang="zh").sidebar.caption
    assert not any("fused elementwise" in each.value for each in ours)
    link = SWIGLU.edited({("description",): "Arguments"}).link()
    theirs = open_page("workbench", lang="zh", op="workbench", draft=link).sidebar.caption
    assert "Arguments" in [each.value for each in theirs]
