"""Names from uploads and kernels that look like markup are shown as they are, on every page."""

import json
import re
import sys

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save

from app_driver import Browser, listening, settle
from npuscope.recipes.launchfile.draft import Draft
from npuscope.service import starters
from npuscope.support.resources import app_root
from pages.state.addresses import page_names

NAME = "<img src=x>**a**:red[x]$x$%{x}=1+1 www.a.invalid"
IDENTIFIER = "__a__"
LIVE_IN_MARKDOWN = re.compile(r"(?<!\\)<img|\*\*a\*\*|(?<!\\):red\[x|(?<!\\)\$x|www\.a|(?<![\\\w])__a__")
LIVE_IN_PLOTLY = re.compile(r"<img|\$x\$|%\{x\}=")
NOT_SHOWN = ("customdata", "meta")
AS_MARKDOWN = ("body", "label", "help", "text", "content")
AS_HTML = ("rows", "html")
"""What components give to innerHTML."""
AS_TEXT = ("code", "text", "dataframe")


def kernel(fault=""):
    swiglu = starters.draft("fused_swiglu")
    rename = lambda text: re.sub(r"\b(up|y_queue|beta|swiglu)\b", lambda x: names[x[1]], text)  # noqa: E731
    names = {"up": IDENTIFIER, "y_queue": "__a__q", "beta": "__a__b", "swiglu": "__a__k"}
    code = re.sub(r"(?m)^( +asc\.\w+\(.*\))$", lambda x: f"{x[1]}  # {NAME}", rename(swiglu.code))
    code = code.replace("asc.exp(", f"{fault}asc.exp(")
    changes = {
        ("source",): f"{NAME}.py",
        ("description",): NAME,
        ("reference",): None,
        ("parameters", "length", "default"): 20_000,
        ("parameters", "cores", "default"): 2,
        ("parameters", "tile", "help"): NAME,
        ("parameters", "__a__c"): {"default": 1, "choices": [1, 2]},
    }
    return Draft(rename(swiglu.launch), code).edited(changes)


def elements(node):
    for child in getattr(node, "children", {}).values():
        yield child
        yield from elements(child)


def strings(value, key=""):
    if isinstance(value, dict):
        for name, each in value.items():
            yield from () if name in NOT_SHOWN else strings(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from strings(each, key)
    elif isinstance(value, str):
        yield key, value


def live_markup(app):
    """Each piece of the page in which a browser would act on the name. Also counts where it is shown."""
    from google.protobuf.json_format import MessageToDict

    found, shown = [], 0
    for element in elements(app._tree):
        if getattr(element, "proto", None) is None:
            continue
        data = MessageToDict(element.proto)
        shown += "src=x" in str(data)
        if element.type == "plotly_chart":
            found += [text for _, text in strings(json.loads(data["spec"])) if LIVE_IN_PLOTLY.search(text)]
        elif element.type == "html":
            found += [data["body"]] * ("<img src=x" in data["body"])
        elif element.type == "bidi_component":
            given = strings(json.loads(data.get("json", "{}")))
            found += [text for key, text in given if key in AS_HTML and "<img src=x" in text]
        elif element.type not in AS_TEXT and element.type != "component_instance":
            found += [x for key, x in strings(data) if key in AS_MARKDOWN and LIVE_IN_MARKDOWN.search(x)]
    return found, shown


@pytest.mark.parametrize("page", page_names())
def test_a_kernel_s_names(open_page, page):
    extra = {"sweep.x": "__a__c", "sweep.y": "buffers", "core": 1, "critical": True, NAME: NAME}
    app = open_page(page, op="workbench", draft=kernel().link(), **extra)
    assert not app.error and not app.warning
    found, shown = live_markup(app)
    assert not found
    assert shown


@pytest.mark.parametrize("page", ["layer", "timeline"])
def test_a_sequence_s_names(open_page, page):
    draft, file = kernel(), json.dumps(f"{NAME}.toml")
    sequence = f"""version = 1
title = {json.dumps(NAME)}
description = {json.dumps(NAME)}
parameters.__a__c = {{ default = 1, help = {json.dumps(NAME)} }}
launches.__a__ = {{ run = {file} }}
launches.__a__b = {{ run = {file} }}
"""
    app = open_page(page, op="layer", layer="upload")
    files = {"sequence.toml": sequence, f"{NAME}.toml": draft.launch, f"{NAME}.py": draft.code}
    app.file_uploader(key="layer-files").set_value(
        [(x, text.encode(), "text/plain") for x, text in files.items()]
    ).run()
    assert not app.exception and not app.error and app.header
    found, shown = live_markup(app)
    assert not found
    assert shown


@pytest.mark.parametrize("page", ["workbench", "checks", "timeline"])
@pytest.mark.parametrize(
    "fault",
    ids=["misaligned", "unknown"],
    argvalues=[f"asc.abs(y_ub[1:], y_ub, count)  # {NAME}\n        ", f"{IDENTIFIER}x({NAME!r})\n        "],
)
def test_a_kernel_s_names_in_errors(open_page, page, fault):
    found, shown = live_markup(open_page(page, op="workbench", draft=kernel(fault).link()))
    assert not found
    assert shown


@pytest.mark.parametrize("page", ["timeline", "memory", "hans", "model", "what_if"])
def test_an_upload_s_names(open_page, page):
    weights = np.random.default_rng(0).normal(0, 0.02, 65_536).astype(ml_dtypes.bfloat16)
    app = open_page(page, data="upload", cores=1)
    content = save({NAME: weights, f"{NAME}.1": weights[:5]})
    app.file_uploader(key="uploader").upload(f"{NAME}.safetensors", content).run()
    assert not app.exception and not app.error
    found, shown = live_markup(app)
    assert not found
    assert shown

    app.sidebar.file_uploader[0].upload(f"{NAME}.npy", b"not an array").run()
    assert "src=x" in app.error[0].value and not live_markup(app)[0]


def test_the_sweep_sees_markup():
    def page():
        import plotly.graph_objects as go
        import streamlit as st

        st.button("**a**")
        st.html("<img src=x>")
        st.plotly_chart(go.Figure(go.Bar(x=[1], y=[1], hovertemplate="%{x}=1")))

    from streamlit.testing.v1 import AppTest

    assert len(live_markup(AppTest.from_function(page).run(timeout=60))[0]) == 3


TEXTS = [
    *(NAME, "http://a.invalid/b", "a@b.invalid", ":smile:", ":material/home:", ":streamlit:", "&lt;", "---"),
    *("a -> b <= c -- d <-> e", "- a", "+ a", "12. a", "# a", "> a", "![a](b)", "`a`", "~~a~~", "a\\", "a:1"),
]


def test_plain_text_is_what_the_browser_shows(chromium, tmp_path):
    script = tmp_path / "texts.py"
    script.write_text(
        f"import sys\nsys.path.insert(0, {str(app_root())!r})\n"
        "import streamlit as st\nfrom pages.widgets.text import plain\n"
        f"for text in {TEXTS!r}:\n    st.markdown(plain(text))\nst.header('End')\n"
    )
    options = ["--server.address=127.0.0.1", "--server.headless=true", "--browser.gatherUsageStats=false"]

    def command(port):
        return [sys.executable, "-m", "streamlit", "run", script, f"--server.port={port}", *options]

    with listening(command) as url, Browser(chromium, url) as browser:
        page = browser.open()
        settle(page)
        shown = page.locator("[data-testid=stMarkdown] [data-testid=stMarkdownContainer]")
        assert [text.replace("\u2060", "") for text in shown.all_inner_texts()] == TEXTS
        assert shown.locator("*").count() == len(TEXTS)
