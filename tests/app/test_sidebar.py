"""Controls, links and refusals."""

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import npuscope
from npuscope.charts.theme import format_time
from npuscope.formats.distributions import generate
from npuscope.recipe import Recipe
from npuscope.service.request import Request
from pages.sidebar import choosing
from pages.state import audience
from pages.state.choice import Choice


def figures(app):
    assert not app.exception
    return {figure.label: figure.value for figure in app.metric}


def url(app):
    return {name: value[0] if isinstance(value, list) else value for name, value in app.query_params.items()}


@pytest.fixture
def local(monkeypatch):
    monkeypatch.setattr(audience, "is_local", lambda: True)


def test_controls_give_the_library_s_run_and_its_link(open_page):
    app = open_page(op="add")
    app.text_input("setting-shape").set_value("300 × 1000").run()
    app.selectbox("setting-dtype").select("float16").run()
    app.selectbox("setting-chip").set_value("910b3").run()
    app.slider("setting-cores").set_value(5).run()
    app.number_input("setting-tile").set_value(1024).run()
    expected = npuscope.profile("add", shape=(300, 1000), dtype="f16", chip="910b3", cores=5, tile=1024)
    assert figures(app)["Predicted time"] == format_time(expected.time_us)
    assert figures(open_page(**url(app))) == figures(app)


def test_a_default_leaves_the_link(open_page):
    app = open_page(op="add", tile=1024)
    app.number_input("setting-tile").set_value(4096).run()
    assert url(app) == {"op": "add"}


def test_a_distribution_s_parameters_reach_the_kernel(open_page):
    app = open_page(shape="65536", data="uniform", seed=3, **{"data.low": 1, "data.high": 1e6})
    values = generate((65536,), "bf16", "uniform", 3, low=1, high=1e6)
    assert figures(app)["Instructions"] == f"{len(npuscope.profile('hans_pdf', values).trace):,}"


@pytest.mark.parametrize(
    "stale",
    [
        {"op": "**gone**"},
        {"dtype": "int8"},
        {"shape": "many"},
        {"chip": "950pr"},
        {"chip": "profiles/910b2.toml"},
        {"cores": "999"},
        {"data.std": "nan"},
        {"core": "48"},
        {"at_tile": "0"},
        {"line": "other.py:3"},
        {"window": "9_1"},
        {"window": "nan_inf"},
    ],
    ids=str,
)
def test_a_stale_value_is_ignored_with_a_note(open_page, stale):
    app = open_page(**stale)
    assert app.info[0].value.replace("\\", "").startswith(f"Ignored in this link: {next(iter(stale))}=")
    assert "**" not in app.info[0].value
    assert (figures(app), url(app)) == (figures(open_page()), {})


def test_another_operator_gets_a_chip_that_fits_and_its_own_defaults(open_page):
    app = open_page(chip="910b3", shape="65536", cores=8, core=2, window="1_2")
    app.selectbox("setting-op").set_value("adjacent_difference").run()
    assert app.selectbox("setting-chip").value == "950pr"
    assert (figures(app)["Output"], url(app), len(app.info)) == ("Verified", {"op": "adjacent_difference"}, 0)


@pytest.mark.parametrize(
    ("link", "offer"),
    [
        ({"op": "add", "tile": 100_000}, "Set tile to 8,192"),
        ({"op": "add", "tile": 100_000, "buffers": 1}, "Set tile to 16,384"),
        ({"op": "reduce_var_empty", "dims": "7"}, "Reset dims"),
    ],
)
def test_a_refused_knob_offers_the_nearest(open_page, link, offer):
    button = open_page(**link).button("offer")
    assert button.label == offer
    assert figures(button.click().run())["Output"] == "Verified"


def test_a_refused_shape_offers_the_nearest(open_page):
    app = open_page(shape="100001")
    assert "nearest shape that works" in app.warning[0].value and not app.metric
    assert figures(app.button("offer").click().run())["Output"] == "Verified"
    assert abs(int(url(app)["shape"]) - 100_001) < 64


def test_a_mistyped_shape_stays_to_be_corrected_beside_the_other_controls(open_page):
    app = open_page(op="add")
    app.text_input("setting-shape").set_value("12y4").run()
    assert "not a shape" in app.error[0].value
    assert (app.text_input("setting-shape").value, app.number_input("setting-tile").value) == ("12y4", 4096)


@pytest.mark.parametrize("data", ["normal", "uniform"])
def test_strangers_have_lower_limits(open_page, data):
    assert "limit is" in open_page(shape="16384x8192", data=data).error[0].value


FAULTY = """import asc

@asc.jit
def faulty(x: asc.GlobalAddress):
    gm = asc.GlobalTensor()
    gm.set_global_buffer(x)
    gm.set_value(0, 1.0)
    {}
"""


@pytest.mark.parametrize("statement", ["gm.set_value(4096, 1.0)", "asc.wait_flag(asc.HardEvent.V_S, 0)"])
def test_any_kernel_can_be_the_run_and_its_fault_shows_its_line(open_page, monkeypatch, tmp_path, statement):
    (tmp_path / "faulty.py").write_text(FAULTY.format(statement))

    class Faulty(Recipe):
        name = "faulty"

        def _run(self, how):
            return npuscope.load(tmp_path / "faulty.py").launch(np.zeros(8, "f4"), cores=2)

    request = Request(Faulty(chip=npuscope.chip("910b1")), npuscope.Limits(), statement)
    monkeypatch.setattr(choosing, "controls", lambda: Choice(request))
    app = open_page()
    assert "faulty.py, line 8" in app.error[0].value
    [marked] = [line for line in app.code[0].value.splitlines() if line.startswith("▶")]
    assert statement in marked
    assert figures(app)["Output"] == "Stopped"


@pytest.mark.parametrize("source", ["path", "model"])
def test_strangers_get_no_paths_and_no_models(open_page, source):
    app = open_page(data=source, **{source: "owner/name"})
    assert app.selectbox("setting-data").value == "normal"
    assert not {"File on this computer", "Hugging Face model"} & set(app.selectbox("setting-data").options)


def test_a_link_to_an_upload_says_so(open_page):
    assert "was an upload" in open_page(data="upload").info[0].value


def test_a_link_reads_and_downloads_nothing_without_a_click(open_page, local, monkeypatch, tmp_path):
    from npuscope.formats import models, tensors
    from pages.sidebar import sources

    np.save(tmp_path / "x.npy", np.ones(65536, "f4"))
    opened = []

    def record(name):
        opened.append(name)
        return tensors.list_tensors(tmp_path / "x.npy")

    monkeypatch.setattr(sources, "list_tensors", record)
    monkeypatch.setattr(models, "list_model", record)
    for source, name in {"path": str(tmp_path / "x.npy"), "model": "owner/name"}.items():
        app = open_page(data=source, **{source: name})
        app.slider("setting-cores").set_value(2).run()
        assert "This link asks to" in app.warning[0].value and name not in opened
        assert figures(app.button("offer").click().run())["DMA in"] == "256 KiB"


def test_offers_lead_from_an_awkward_file_to_a_run(open_page, local, tmp_path):
    np.save(tmp_path / "v2.npy", np.ones(40_001, ml_dtypes.bfloat16))
    np.save(tmp_path / "double.npy", np.ones(65536))
    expected = {
        "v2.npy": ["Read it as bfloat16", "Use the first 40,000 of its 40,001 elements"],
        "double.npy": ["Convert it to float32"],
    }
    app = open_page(data="path")
    for name, offers in expected.items():
        app.text_input("setting-path").set_value(f'"{tmp_path / name}"').run()
        for offer in offers:
            assert app.button("offer").label == offer
            app.button("offer").click().run()
        assert figures(app)["Output"] == "Verified"


def test_each_input_takes_a_tensor_of_one_shape(open_page, local, tmp_path):
    tensors = {"a": np.ones(100, "f4"), "b": np.full(100, 2, "f4"), "c": np.ones(7, "f4")}
    save_file(tensors, tmp_path / "m.safetensors")
    app = open_page(op="add", data="path")
    app.text_input("setting-path").set_value(str(tmp_path)).run()
    assert app.selectbox("setting-tensor.y").options == ["a", "b"]
    app.selectbox("setting-tensor.y").select("b").run()
    run = app.session_state["choice"].request.execute(lambda _: None)
    assert run.outputs["z"].tolist() == [3] * 100
