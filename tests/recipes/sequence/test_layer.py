"""A decoder layer from a config.json."""

import json

import numpy as np
import pytest

from npuscope import InputError, Limits, cli, decoder_layer, open_sequence
from npuscope.recipes.layer.config import read_layer
from npuscope.recipes.layer.examples import EXAMPLES
from npuscope.recipes.sequence.execution import rehearse

LLAMA = {
    **{"model_type": "llama", "hidden_size": 256, "intermediate_size": 400, "num_attention_heads": 4},
    **{"num_key_value_heads": 2, "rms_norm_eps": 1e-2, "rope_theta": 50.0, "torch_dtype": "float16"},
}
QWEN3 = LLAMA | {"model_type": "qwen3", "head_dim": 128, "num_key_value_heads": 1}
BIASED = [f"{name}_proj" for name in ("q", "k", "v", "o", "gate", "up", "down")]


def numpy_layer(config, weights, x, biased):
    """As transformers has it, on (batch, length, hidden) in float64, with each prompt at positions from 0."""
    batch, length, _ = x.shape
    heads, kv_heads = config["num_attention_heads"], config["num_key_value_heads"]

    def norm(values, name):
        mean_square = (values**2).mean(-1, keepdims=True)
        return values / np.sqrt(mean_square + config["rms_norm_eps"]) * weights[f"{name}_weight"]

    def linear(values, name):
        return values @ weights[f"{name}_weight"].T + (weights[f"{name}_bias"] if name in biased else 0)

    def by_head(name, count):
        values = linear(normed, f"{name}_proj").reshape(batch, length, count, -1).swapaxes(1, 2)
        if name == "v":
            return values
        values = norm(values, f"{name}_norm") if config["model_type"] == "qwen3" else values
        half = values.shape[-1] // 2
        turns = np.exp(1j * np.arange(length)[:, None] / config["rope_theta"] ** (np.arange(half) / half))
        turned = (values[..., :half] + 1j * values[..., half:]) * turns
        return np.concatenate([turned.real, turned.imag], -1)

    normed = norm(x, "attention_norm")
    q, (k, v) = by_head("q", heads), (by_head(name, kv_heads).repeat(heads // kv_heads, 1) for name in "kv")
    powers = np.tril(np.exp(q @ k.swapaxes(2, 3) / np.sqrt(q.shape[-1])))
    attended = (powers / powers.sum(-1, keepdims=True)) @ v
    x = x + linear(attended.swapaxes(1, 2).reshape(batch, length, -1), "o_proj")
    gate, up = (linear(norm(x, "mlp_norm"), name) for name in ("gate_proj", "up_proj"))
    return x + linear(gate / (1 + np.exp(-gate)) * up, "down_proj")


@pytest.mark.parametrize(
    ("config", "biased", "chip", "dtype", "error"),
    [
        (LLAMA, [], "910b1", "float16", 0.002),
        (LLAMA | {"attention_bias": True, "mlp_bias": True}, BIASED, "910b3", "float16", 0.002),
        (LLAMA | {"model_type": "qwen2"}, BIASED[:3], "950pr", "float16", 0.002),
        (QWEN3 | {"attention_bias": True}, BIASED[:4], "910b1", "bfloat16", 0.015),
    ],
)
def test_the_output_is_numpys(config, biased, chip, dtype, error):
    layer = decoder_layer(config, 2, 75, chip=chip, dtype=dtype)
    given = {name: each.make(Limits()) for name, each in layer.wiring().given.items()}
    given["hidden"] = given["hidden"][::-1].copy()
    outputs = layer.with_tensors(given).run().outputs
    weights = {name: each.astype(np.float64) for name, each in given.items()}
    wanted = numpy_layer(
        config, weights, (weights["hidden"] + weights["residual"]).reshape(2, 75, -1), biased
    )
    found = sum(outputs[name].astype(np.float64) for name in ("down_proj.y", "mlp_norm.total"))
    assert np.abs(found - wanted.reshape(150, -1)).max() < error * np.abs(wanted).max()


def test_a_single_token_attends_to_itself():
    outputs = decoder_layer(LLAMA | {"num_key_value_heads": 4}, 3, 1).run().outputs
    assert np.array_equal(outputs["attention.y"].reshape(3, -1), outputs["v_proj.y"])


def test_a_launch_opens_with_its_values_and_its_time():
    run = decoder_layer(LLAMA, 1, 64).run()
    opened = run["o_proj"]
    assert opened.verified and opened.time_us == run.launches.set_index("launch")["time_us"]["o_proj"]
    assert np.array_equal(opened.outputs["y"], run.outputs["o_proj.y"])


def test_only_the_950_hands_a_product_to_the_vector_cores():
    for chip, passed in (("910b1", ""), ("950pr", "up_proj.y")):
        fusions = decoder_layer(LLAMA, 1, 64, chip=chip).run().fusions.set_index("first")
        assert fusions["passed"]["up_proj"] == passed
        assert fusions["overlapped_us"]["up_proj"] > fusions["saved_us"]["up_proj"]
        assert np.isnan(fusions["overlapped_us"]["gate_proj"])


def sizes(config):
    layer = read_layer(config)
    return (
        layer.hidden,
        layer.intermediate,
        layer.heads,
        layer.kv_heads,
        layer.head_dim,
        layer.theta,
        layer.window,
    )


def test_configs_as_they_come():
    llava = {
        "model_type": "llava",
        "text_config": {"model_type": "llama"},
        "vision_config": {"hidden_size": 9},
    }
    assert sizes(llava) == (4096, 11008, 32, 32, 128, 1e4, None)
    assert sizes({"text_config": {"model_type": "mistral"}}) == (4096, 14336, 32, 8, 128, 1e4, 4096)
    newer = QWEN3 | {
        "model_type": "qwen3_vl_text",
        "rope_parameters": {"rope_theta": 7, "rope_type": "default"},
    }
    assert sizes({"model_type": "qwen3_vl", "text_config": newer}) == (256, 400, 4, 1, 128, 7, None)
    unused = {"model_type": "qwen2", "sliding_window": 8, "use_sliding_window": False, "head_dim": None}
    assert sizes(LLAMA | unused | {"num_key_value_heads": None}) == (256, 400, 4, 4, 64, 50, None)
    assert "not 'llama3' ones" in decoder_layer("llama-3.1-8b").description
    assert "stored as 'awq'" in decoder_layer(LLAMA | AWQ, dtype="fp16").description


AWQ = {"quantization_config": {"quant_method": "awq"}}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"model_type": "mixtral", "num_local_experts": 8}, r"a mixture of experts \(num_local_experts\)"),
        (
            {"model_type": "deepseek_v3", "kv_lora_rank": 512, "n_routed_experts": 256},
            "experts .* and latent",
        ),
        (
            {"model_type": "gemma2", "hidden_activation": "gelu_pytorch_tanh"},
            "activation 'gelu_pytorch_tanh'",
        ),
        ({"model_type": "phi3", "partial_rotary_factor": 0.75}, "part of each head"),
        ({"layer_types": ["linear_attention", "full_attention"]}, "layers of the type 'linear_attention'"),
        ({"model_type": "olmo2"}, "model_type is 'olmo2'"),
        ({"model_type": None}, "model_type is missing"),
        ({"model_type": "mistral", "sliding_window": 256}, "sliding window of 256 tokens"),
        (AWQ, r"quantised \('awq'\)"),
        ({"hidden_size": None}, "no hidden_size"),
        ({"hidden_size": "256"}, "hidden_size must be a whole number"),
        ({"hidden_size": 250}, "no multiple of num_attention_heads"),
        ({"num_key_value_heads": 3}, "no multiple of num_key_value_heads"),
        ({"rms_norm_eps": float("nan")}, "rms_norm_eps must be a number"),
        ({"mlp_bias": "false"}, "mlp_bias must be true or false"),
        ({"intermediate_size": 1 << 24}, "Launch gate_proj: .* the limit is"),
    ],
)
def test_what_cannot_be_made_is_refused_by_name(changes, words):
    with pytest.raises(InputError, match=words):
        decoder_layer(LLAMA | changes).run(progress=lambda _: pytest.fail("A launch has run."))


def test_a_window_also_holds_for_a_length_that_is_set_later():
    layer = decoder_layer(LLAMA | {"model_type": "mistral", "sliding_window": 256}, length=64)
    with pytest.raises(InputError, match="length <= 256"):
        layer.changed({"length": 257}).run()


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_is_planned_on_both_architectures(name):
    for chip in ("910b1", "950pr"):
        assert rehearse(decoder_layer(name, chip=chip).wiring(), Limits(), keeps=False) < 1 << 28


def test_the_command_and_the_file_that_it_writes(tmp_path, capsys):
    (tmp_path / "config.json").write_text(json.dumps(LLAMA), "utf-8-sig")
    words, file = ["layer", str(tmp_path), "--batch", "2", "--length", "32"], tmp_path / "layer.toml"
    assert cli.main([*words, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert cli.main([*words, "--write", str(file)]) == 0
    assert cli.main([*words, "--write", str(file)]) == 2
    assert open_sequence(file).changed(chip="950pr").run().time_us == pytest.approx(
        report["chips"]["950pr"]["time_us"]
    )
    assert len(report["chips"]) == 5
