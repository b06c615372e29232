"""The Layer page, and its launches on the other pages."""

import json

import pytest

from app_driver import settle, turn_to
from npuscope import decoder_layer
from npuscope.analysis.wording import format_time
from pages.state.addresses import page_names
from paths import ROOT

SMALL = {"layer.length": 64}
CONFIG = {"model_type": "qwen3", "hidden_size": 128, "intermediate_size": 256, "num_attention_heads": 2}


@pytest.fixture(scope="module")
def layer():
    return decoder_layer("SmolLM2-135M", 1, 64).run()


@pytest.fixture
def local(monkeypatch):
    monkeypatch.setattr("pages.state.audience.is_local", lambda: True)


def figures(app):
    return {figure.label: figure.value for figure in app.metric}


def upload(app, **files):
    given = [(name.replace("_", "."), text.encode(), "text/plain") for name, text in files.items()]
    app.sidebar.file_uploader[0].set_value(given).run()
    assert not app.exception
    return app


def test_it_opens_on_the_librarys_answer(open_page, layer):
    app = open_page("layer", **SMALL)
    assert app.header[0].value.replace("\\", "") == layer.verdict
    assert figures(app)["All on a dirty L2"] == format_time(layer.alone["dirty_us"].sum())
    on_950 = decoder_layer("SmolLM2-135M", 1, 64, chip="950pr").run()
    assert app.dataframe[0].value["on 950pr"].tolist() == on_950.launches["time_us"].tolist()


@pytest.mark.parametrize("launch", ["swiglu", "o_proj", "attention"])
def test_a_launch_has_its_time_in_the_layer_on_every_page(open_page, layer, launch):
    app = open_page("timeline", op="layer", **SMALL, **{"layer.launch": launch})
    assert format_time(layer[launch].time_us) in app.header[0].value
    assert figures(app)["Output"] == "Verified"
    for page in page_names() if launch == "swiglu" else ():
        if page != "workbench":
            assert not turn_to(app, page).exception and not app.error, page


def test_applied_knobs_start_from_the_same_l2(open_page, layer):
    app = open_page(
        "timeline", op="layer", **SMALL, **{"layer.launch": "swiglu", "layer.knobs": '{"cores":4}'}
    )
    assert format_time(layer["swiglu"].recipe.changed({"cores": 4}).run().time_us) in app.header[0].value


def test_an_uploaded_config_is_used_until_another_is_accepted(open_page):
    app = upload(open_page("layer", layer="upload", **SMALL), config_json=json.dumps(CONFIG))
    assert format_time(decoder_layer(CONFIG, 1, 64).run().time_us) in app.header[0].value
    upload(app, config_json="{")
    assert "not valid JSON" in app.error[0].value and app.header
    upload(app, config_json=json.dumps(CONFIG | {"num_experts": 8}))
    assert "mixture of experts" in app.error[0].value


def test_a_faulty_launch_is_named(open_page):
    example = ROOT / "examples/fused_swiglu"
    launch, code = ((example / name).read_text("utf-8") for name in ("launch.toml", "kernel.py"))
    sequence = 'version = 1\nlaunches.own = { run = "launch.toml", knobs = { length = 4096 } }'
    app = open_page("layer", layer="upload")

    def with_call(call):
        faulty = code.replace("asc.exp(", f"{call}; asc.exp(")
        return upload(app, sequence_toml=sequence, launch_toml=launch, kernel_py=faulty)

    assert "errors in own" in with_call("asc.abs(y_ub[1:], y_ub, 8)").warning[0].value
    assert "stopped in swiglu" in with_call("asc.abs(y_ub[1 << 20 :], y_ub, 8)").header[0].value
    assert "kernel.py, line" in app.error[0].value


@pytest.mark.parametrize("way", ["path", "model"])
def test_a_stranger_gets_no_path_and_no_download(open_page, way):
    app = open_page("layer", layer=way, **SMALL, **{f"layer.{way}": "a/b"})
    assert app.selectbox("setting-layer").value == "SmolLM2-135M" and "Ignored" in app.info[0].value


def test_a_stranger_is_held_to_the_limits(open_page):
    assert "the limit is 134,217,728" in open_page("layer", layer="Llama-3.1-8B").error[0].value
    many = "version = 1\n" + "".join(f'launches.n{number}.run = "add"\n' for number in range(33))
    assert "32 launches" in upload(open_page("layer", layer="upload"), many_toml=many).error[0].value


def test_a_link_reads_a_path_only_after_a_click_and_sees_it_saved_again(open_page, local, tmp_path):
    (file := tmp_path / "sequence.toml").write_text('version = 1\nlaunches.own.run = "launch.toml"')
    (launch := tmp_path / "launch.toml").write_text('version = 1\noperator = "add"\ntensors.x.shape = [64]')
    app = open_page("layer", layer="path", **{"layer.path": file})
    assert "asks to read" in app.warning[0].value and not app.header
    before = app.button("offer").click().run().header[0].value
    launch.write_text(launch.read_text().replace("64", "640000"))
    assert app.run().header[0].value != before


def test_a_click_on_a_launch_opens_it(browse, layer):
    page = browse("layer", **SMALL)
    row = layer.launches.set_index("launch").loc["down_proj"]
    box = page.locator(".st-key-chart-layer .nsewdrag").bounding_box()
    across = (row["start_us"] + row["time_us"] / 2) / layer.time_us
    page.mouse.click(box["x"] + across * box["width"], box["y"] + 0.1 * box["height"])
    page.locator("[data-timeline=ready]").wait_for(state="attached")
    settle(page)
    assert "layer.launch=down_proj" in page.url
    assert format_time(row["time_us"]) in page.locator("[data-testid=stMain] h2").inner_text()
    page.get_by_role("button", name="All launches").click()
    page.get_by_text("Launches in order").wait_for()
