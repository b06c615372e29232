"""A link reproduces its page in a new session, and a mangled one opens with a note."""

import ast
import base64
import random
import zlib
from urllib.parse import urlencode

import pytest
from streamlit.testing.v1 import AppTest

from app_driver import _page_script
from npuscope.service import starters
from npuscope.support.resources import app_root
from pages.state import names
from pages.state.addresses import page_names

SMALL = {"op": "add", "shape": "65536", "cores": "2"}
READERS = {"read": 0, "choice": 0, "switch": 0, "number": 0, "toggle": 0, "text": 0, "control": 1}
JUNK = [
    *("", " ", "nan", "inf", "-inf", "-1", "0", "1", "2", "1e308", "1e-320", "9" * 40, "9" * 5000, "0x10"),
    *("True", "None", "1_", "_", "0_nan", "1e9_1e10", "1,2", "1:1e12", "x:0_0", "x:0_1e308", "y9:0_1", "a:1"),
    *("\0", "%", "é中", "../..", "[", "{0}", "1x" * 400, "upload", "path", "default", "-", "1AAAA"),
]


def ignored(app):
    return "".join(each.value.replace("\\", "") for each in app.info if "Ignored in this link" in each.value)


def answer(app):
    assert not app.exception
    return [each.value for each in (*app.header, *app.metric)]


def test_every_setting_that_the_pages_name_is_known():
    named = set()
    for file in (app_root() / "pages").rglob("*.py"):
        for call in ast.walk(ast.parse(file.read_text("utf-8"))):
            match call:
                case ast.Call(ast.Attribute(ast.Name("settings"), "update"), _, keywords):
                    named |= {each.arg for each in keywords if each.arg}
                case ast.Call(ast.Name("typed_path"), [ast.Constant(name), *_]):
                    named.add(name)
                case ast.Call(ast.Attribute(ast.Name("settings"), how), given) if how in READERS:
                    named |= {x.value for x in given[READERS[how] :][:1] if isinstance(x, ast.Constant)}
    assert {"window", "sweep.mode"} <= named
    assert not [name for name in named if not names.is_known(name)], "Add these to pages/state/names.py"


@pytest.mark.parametrize("page", page_names())
def test_any_value_of_any_setting_opens(open_page, page):
    """Each link mangles a few of the settings that the page reads, and some that other pages read."""
    start = {"shape": "131072", "cores": "2"} if page in ("hans", "model") else SMALL
    asked = sorted(open_page(page, **start).session_state["settings"].asked)
    assert not [name for name in asked if not names.is_known(name)], "Add these to pages/state/names.py"
    own = [name for name in asked if not name.startswith("chip.")]
    rng = random.Random(page)
    for _ in range(5):
        chosen = [*rng.sample(own, min(len(own), 7)), *rng.sample(asked, 1), f"baseline.{rng.choice(own)}"]
        link = start | {name: rng.choice(JUNK) for name in chosen} | {"shape": start["shape"], "bogus": "1"}
        app = AppTest.from_function(_page_script, args=(page,), default_timeout=240)
        app.query_params.update(link)
        assert not app.run().exception, (urlencode(link), app.exception[0].stack_trace)
        assert ignored(app) and "bogus" not in app.query_params, link


def test_what_is_ignored_is_named_and_other_pages_settings_travel_along(open_page):
    app = open_page(**SMALL, **{"sweep.x": "tile"}, tiel=256, seed="9" * 2000, l2="tepid", window="nan_3")
    for part in ("tiel=256 (there is no such setting)", "seed=999", "l2=tepid", "window=nan_3"):
        assert part in ignored(app)
    assert "sweep" not in ignored(app)
    assert app.query_params == SMALL | {"sweep.x": "tile"}
    assert answer(app) == answer(open_page(**SMALL))
    assert not ignored(app.run())


def test_the_last_of_a_repeated_setting_counts():
    app = AppTest.from_function(_page_script, args=("timeline",), default_timeout=240)
    app.query_params.update(SMALL | {"cores": ["3", "4"]})
    assert "cores=3 (given more than once" in ignored(app.run())
    assert app.slider(key="setting-cores").value == 4


def test_the_note_stays_short(open_page):
    note = ignored(open_page(**SMALL, **{f"x{number}" * 50: "y" * 900 for number in range(300)}))
    assert note.endswith("and 292 more.") and len(note) < 1500


def packed(content):
    return "1" + base64.urlsafe_b64encode(zlib.compress(content, 9)).decode()


@pytest.mark.parametrize(
    "draft",
    [
        lambda: starters.draft("row_softmax").link()[:-40],
        lambda: packed(b'["", "' + b"#" * 20_000_000 + b'", null]'),
        lambda: packed(b"[" * 1_000_000),
        lambda: "2" + starters.draft("row_softmax").link()[1:],
        lambda: "-" + "0" * 32,
    ],
    ids=["cut short", "bomb", "deep", "later version", "forgotten"],
)
def test_a_damaged_draft_gives_way_to_an_example(open_page, draft):
    app = open_page("workbench", op="workbench", draft=draft())
    assert "draft=" in ignored(app) and app.metric[-1].value == "Verified"


@pytest.mark.parametrize("pinned", [True, False])
def test_a_link_carries_the_baseline(open_page, pinned):
    app = open_page("what_if", **SMALL, tile=512)
    if pinned:
        app.button(key="pin").click().run()
        app.selectbox(key="setting-op").set_value("ones_like").run()
    app.slider(key="setting-cores").set_value(4).run()
    app.slider(key="setting-chip.mhz").set_value(1000.0).run()
    again = open_page("what_if", **app.query_params)
    assert "against the baseline's" in app.header[0].value
    assert answer(again) == answer(app) and again.query_params == app.query_params
    assert [each.value for each in again.markdown] == [each.value for each in app.markdown]
    assert not ignored(again)


def test_a_link_carries_a_workbench_baseline(open_page):
    app = open_page("what_if", op="workbench", start="strided_copy")
    app.number_input(key="bench-knob-rows_per_tile").set_value(2).run()
    assert "slower" in app.header[0].value
    assert answer(open_page("what_if", **app.query_params)) == answer(app)


def test_a_link_carries_the_tuner_s_knobs(open_page):
    app = open_page("sweep", **SMALL, **{"sweep.mode": "Tune"})
    app.multiselect(key="tune-knobs").set_value(["tile"]).run()
    assert open_page("sweep", **app.query_params).multiselect(key="tune-knobs").value == ["tile"]
