"""The operators of a language model."""

import math

import numpy as np
import pytest

from npuscope import InputError, cli, open_run, profile
from npuscope.operators import OPERATORS
from npuscope.operators.profiling import open_operator
from npuscope.recipes.launchfile import parse_launch
from npuscope.recipes.targets import as_recipe

NAMES = [name for name, operator in OPERATORS.items() if operator.named_shapes]
NAMES.remove("flash_attention")


def clean(run):
    assert run.verified and run.findings.message.tolist() == []
    return run.outputs


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    "settings",
    [
        {"shape": "decode"},
        {"shape": "decode", "dtype": "bfloat16", "chip": "950pr"},
        {"shape": (37, 3, 130), "dtype": "float32", "cores": 2, "buffers": 1},
        {"shape": (9, 5, 10), "dtype": "bfloat16", "cores": 4},
        {"shape": (3, 1000), "dtype": "float32", "chip": "950pr"},
        {"shape": 8},
        {"shape": (0, 64)},
    ],
    ids=str,
)
def test_right_and_free_of_findings(name, settings):
    clean(profile(name, **settings))


@pytest.mark.parametrize("name", [*NAMES, "hans_encode", "hans_decode"])
def test_only_what_pyasc_has(name):
    shape, knobs = ("decode", {}) if name in NAMES else (32_768, {"reshuff": True})
    assert not profile(name, shape=shape, dtype="float32", **knobs).beyond_pyasc


def test_results_worked_by_hand():
    def outputs(name, *rows, **knobs):
        return clean(profile(name, tuple(map(np.float32, rows)), **knobs))

    run = profile("add_rms_norm", (np.float32([[1, -3]]), np.float32([[0, -4]])), epsilon=0)
    assert run.outputs["total"].tolist() == [[1, -7]]
    assert run.outputs["y"][0] == pytest.approx([0.2, -1.4] * run.inputs["gamma"])
    assert outputs("swiglu", [0, math.log(3), -200], [5, 4, 1])["y"] == pytest.approx([0, 3 * math.log(3), 0])
    assert outputs("softmax", [500, 500 + math.log(3) / 2, -math.inf], scale=2)["y"] == pytest.approx(
        [0.25, 0.75, 0], abs=1e-4
    )
    # The second token's pairs, (0, 2) and (1, 3), turn by 1 and by 0.1.
    turned = outputs("rotary_embedding", [[1, 2, 3, 4], [1, 0, 0, 1]], theta=100)["y"]
    assert turned.ravel() == pytest.approx(
        [1, 2, 3, 4, math.cos(1), -math.sin(0.1), math.sin(1), math.cos(0.1)]
    )
    quantised = outputs("dynamic_quant", [[-254, 3.1, 4.9, 100], [0, 0, 0, 0]])
    assert quantised["y"].tolist() == [[-127, 2, 2, 50], [0, 0, 0, 0]]
    assert quantised["scale"] == pytest.approx([2, 0])
    for renormalize, whole in ((True, 7), (False, 10)):
        gates = outputs("top_k_gating", np.log([1, 2, 5, 2]), top_k=2, renormalize=renormalize)
        assert gates["experts"].tolist() == [2, 1]
        assert gates["weights"] == pytest.approx([5 / whole, 2 / whole])


def test_quantising_rounds_once():
    run = profile("dynamic_quant", shape="decode", dtype="float32")
    assert np.array_equal(run.outputs["y"], run.expected["y"])


@pytest.mark.parametrize("chip", ["910b1", "950pr"])
def test_gating_never_picks_an_expert_twice(chip):
    logits = np.float16([[-np.inf] * 70, [np.nan] * 69 + [1], [np.inf] * 70])
    experts = clean(profile("top_k_gating", logits, top_k=3, chip=chip, renormalize=False))["experts"]
    assert experts.tolist() == [[0, 1, 2], [69, 0, 1], [0, 1, 2]]


@pytest.mark.parametrize("name", [name for name in NAMES if name not in ("swiglu", "matmul")])
def test_the_longest_row_that_is_named_runs(name):
    width = OPERATORS[name].nearest_shape((2, 10**6))[-1]
    with pytest.raises(InputError, match=f"nearest shape that works is 2x{width}"):
        profile(name, shape=(2, 10**6))
    knobs = {"dtype": "float32", "cores": 1}
    try:
        run = profile(name, shape=(40 if width < 2000 else 2, width), **knobs)
    except InputError as error:
        longest = int(str(error).split()[-1].strip(".").replace(",", ""))
        run = profile(name, shape=(2, longest), **knobs)
    clean(run)


@pytest.mark.parametrize(
    ("name", "settings", "words"),
    [
        ("softmax", {"shape": ()}, "last axis of 1 to"),
        ("softmax", {"shape": "train"}, "Use prefill, decode"),
        ("rotary_embedding", {"shape": (4, 7)}, "even length. The nearest shape that works is 4x6"),
        ("top_k_gating", {"shape": (4, 7)}, "top_k must be at most 7"),
    ],
)
def test_refusals(name, settings, words):
    with pytest.raises(InputError, match=words):
        profile(name, **settings)


def test_a_phase_by_name_everywhere(capsys):
    assert profile("top_k_gating", shape="Prefill").inputs["logits"].shape == (512, 32)
    assert as_recipe("top_k_gating", shape="decode").run().inputs["logits"].shape == (32, 32)
    assert cli.main(["run", "top_k_gating", "--shape", "decode"]) == 0
    assert "32x32" in capsys.readouterr().out


def test_a_size_keeps_the_rows():
    assert open_operator("top_k_gating").changed({"size": 100}).run().inputs["logits"].shape == (4, 32)


def test_a_launch_file_may_give_its_own_weights():
    text = 'version = 1\noperator = "add_rms_norm"\n[tensors]\nx.shape = [4, 64]\ngamma.fill = 0'
    assert not clean(parse_launch(text).run())["y"].any()


def test_given_weights_stay_through_a_new_run_and_a_saved_one(tmp_path):
    x, gamma = np.float32([[1, -7]]), np.float32([10, 5])
    run = profile("rms_norm", {"x": x, "gamma": gamma}, epsilon=0)
    run.save(tmp_path / "run.npuscope")
    for each in (run, open_run(tmp_path / "run.npuscope")):
        assert clean(each.recipe.changed({"buffers": 1}).run())["y"][0] == pytest.approx([2, -7])
    with pytest.raises(InputError, match="takes gamma as 2 float32, and is given 1x2 float32"):
        profile("rms_norm", {"x": x, "gamma": x})
