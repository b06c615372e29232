"""Models that need no download. Each has the figures of its config.json that decide a layer."""

from typing import Any

_SIZES = ("hidden_size", "intermediate_size", "num_attention_heads", "num_key_value_heads", "head_dim")


def _config(
    model_type: str, sizes: tuple[int, ...], layers: int, epsilon: float, theta: float
) -> dict[str, Any]:
    others = {"num_hidden_layers": layers, "rms_norm_eps": epsilon, "rope_theta": theta, "dtype": "bfloat16"}
    return {"model_type": model_type, **dict(zip(_SIZES, sizes, strict=True)), **others}


EXAMPLES = {
    "SmolLM2-135M": _config("llama", (576, 1536, 9, 3, 64), 30, 1e-5, 1e5),
    "Qwen2.5-0.5B": _config("qwen2", (896, 4864, 14, 2, 64), 24, 1e-6, 1e6),
    "Qwen3-4B-2507": _config("qwen3", (2560, 9728, 32, 8, 128), 36, 1e-6, 5e6),
    "Llama-3.1-8B": _config("llama", (4096, 14336, 32, 8, 128), 32, 1e-5, 5e5)
    | {"rope_scaling": {"rope_type": "llama3"}},
}
