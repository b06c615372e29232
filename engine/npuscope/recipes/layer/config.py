"""What a config.json says of a decoder layer. What the built-in operators cannot compute is refused."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from npuscope.analysis.wording import listed
from npuscope.recipes.layer.source import Config
from npuscope.support.errors import InputError, shown
from npuscope.support.translation import marked, tr

_QKV, _MLP = ("q", "k", "v"), ("gate", "up", "down")
_LARGEST = 1 << 24


@dataclass(frozen=True)
class _Family:
    """How a `model_type` differs from Llama, and what its class in transformers assumes of missing keys."""

    defaults: Config = field(default_factory=dict)
    biased: tuple[str, ...] = ()
    biased_by: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """By flag, the projections that it gives a bias."""
    norms_heads: bool = False
    slides: bool = False
    """Whether `sliding_window` holds without `use_sliding_window`."""


_BIAS_FLAGS = {"attention_bias": (*_QKV, "o"), "mlp_bias": _MLP}
_7B = {"hidden_size": 4096, "num_attention_heads": 32}
_QWEN2 = _Family({"sliding_window": 4096}, biased=_QKV)
_QWEN3 = _Family(
    {"head_dim": 128, "sliding_window": 4096}, biased_by={"attention_bias": (*_QKV, "o")}, norms_heads=True
)
FAMILIES = {
    "llama": _Family(_7B | {"intermediate_size": 11008, "num_hidden_layers": 32}, biased_by=_BIAS_FLAGS),
    "mistral": _Family(
        _7B | {"intermediate_size": 14336, "num_key_value_heads": 8, "sliding_window": 4096}, slides=True
    ),
    "qwen2": _QWEN2,
    "qwen3": _QWEN3,
    "phi3": _Family({"rms_norm_eps": 1e-5}, slides=True),
    "granite": _Family(biased_by=_BIAS_FLAGS),
}
_ALIKE = {"qwen2_vl": "qwen2", "qwen2_5_vl": "qwen2", "qwen3_vl": "qwen3"}
"""On text, their layers are those of another family."""
_NESTS = ("thinker_config", "text_config", "llm_config", "language_config")

_BEYOND = {
    marked("a mixture of experts"): (
        *("num_local_experts", "num_experts", "n_routed_experts", "moe_num_experts", "num_experts_per_tok"),
    ),
    marked("latent attention"): ("kv_lora_rank", "q_lora_rank"),
    marked("state-space or linear attention"): (
        *("state_size", "mamba_d_state", "ssm_cfg", "linear_num_key_heads", "linear_attn_config"),
    ),
    marked("cross-attention"): ("is_encoder_decoder", "add_cross_attention", "cross_attention_layers"),
    marked("soft-capped attention"): ("attn_logit_softcapping",),
    marked("clipped queries, keys and values"): ("clip_qkv",),
    marked("ALiBi"): ("alibi",),
    marked("interleaved rotary pairs"): ("rope_interleaved",),
}
"""By the keys that give it away when they are set."""
_MULTIPLIERS = ("attention_multiplier", "residual_multiplier")


@dataclass(frozen=True)
class Layer:
    family: str
    hidden: int
    intermediate: int
    heads: int
    kv_heads: int
    head_dim: int
    epsilon: float
    theta: float
    biased: frozenset[str]
    """Among q, k, v, o, gate, up and down."""
    norms_heads: bool
    window: int | None
    """The most tokens that one may attend to."""
    dtype: str | None
    quantised: str | None
    count: int | None
    """Of such layers in the model."""
    notes: tuple[str, ...]
    """Where the values differ from the model's, though the time does not."""


def read_layer(whole: Config) -> Layer:
    config = whole
    for key in _NESTS:
        if isinstance(config.get(key), Mapping):
            config = config[key]
    written = config.get("model_type")
    name = str(written).lower().removesuffix("_text")
    family = FAMILIES.get(name := _ALIKE.get(name, name))
    if beyond := list(_beyond(config, family is not None)):
        raise InputError(
            tr(
                "The built-in operators cannot make this model's layer: it has {features}.",
                features=listed(beyond),
            )
        )
    if family is None:
        raise InputError(
            tr(
                "npuscope knows the layers of {names}, and model_type is {given}. If its layer is the same "
                "as one of those, change model_type in a copy of the file.",
                names=listed(FAMILIES),
                given=tr("missing") if written is None else shown(written),
            )
        )
    # Only a nested config leaves out the sizes that have their defaults.
    optional = {key: x for key, x in family.defaults.items() if key not in (*_7B, "intermediate_size")}
    config = {**(optional if config is whole else family.defaults), **config}
    hidden, heads = _size(config, "hidden_size"), _size(config, "num_attention_heads")
    kv_heads = _size(config, "num_key_value_heads", heads)
    _require_multiple(heads, "num_attention_heads", kv_heads, "num_key_value_heads")
    if config.get("head_dim") is None:
        _require_multiple(hidden, "hidden_size", heads, "num_attention_heads")
    flagged = (each for flag, names in family.biased_by.items() if _flag(config, flag) for each in names)
    dtype = next(
        filter(None, (x.get(key) for x in (config, whole) for key in ("dtype", "torch_dtype"))), None
    )
    return Layer(
        family=name,
        hidden=hidden,
        intermediate=_size(config, "intermediate_size"),
        heads=heads,
        kv_heads=kv_heads,
        head_dim=_size(config, "head_dim", hidden // heads),
        epsilon=_number(config, "rms_norm_eps", 1e-6),
        theta=_number({**config, **_rope(config)}, "rope_theta", 1e4),
        biased=frozenset((*family.biased, *flagged)),
        norms_heads=family.norms_heads,
        window=_window(config, family),
        dtype=dtype if isinstance(dtype, str) else None,
        quantised=_quantised(config) or _quantised(whole),
        count=_size(config, "num_hidden_layers", 0) or None,
        notes=tuple(_notes(config)),
    )


def _beyond(config: Config, is_known: bool) -> Iterator[str]:
    def because(feature: str, key: str) -> str:
        return tr("{feature} ({key})", feature=feature, key=key)

    for feature, keys in _BEYOND.items():
        yield from [because(tr(feature), key) for key in keys if config.get(key)][:1]
    for key in ("hidden_activation", "hidden_act", "activation_function"):
        if (activation := config.get(key)) is not None:
            if str(activation).lower() not in ("silu", "swish"):
                yield because(tr("the activation {name}", name=shown(activation)), key)
            break
    if not is_known and "rms_norm_eps" not in config:
        yield from [
            because("LayerNorm", key) for key in ("layer_norm_eps", "layer_norm_epsilon") if key in config
        ][:1]
    for key in ("partial_rotary_factor", "rotary_pct"):
        if {**config, **_rope(config)}.get(key) not in (None, 1):
            yield because(tr("rotary embedding of part of each head"), key)
    kinds = config.get("layer_types")
    for kind in sorted(set(map(str, kinds if isinstance(kinds, list) else ()))):
        if kind not in ("full_attention", "sliding_attention", "attention"):
            yield because(tr("layers of the type {name}", name=shown(kind)), "layer_types")


def _rope(config: Config) -> Config:
    """Under its older name or its newer one."""
    found = (config.get(key) for key in ("rope_scaling", "rope_parameters"))
    return {key: value for each in found if isinstance(each, Mapping) for key, value in each.items()}


def _window(config: Config, family: _Family) -> int | None:
    if not family.slides and not _flag(config, "use_sliding_window"):
        return None
    return _size(config, "sliding_window", 0) or None


def _quantised(config: Config) -> str | None:
    scheme = config.get("quantization_config") or config.get("quantization") or config.get("quantize")
    return scheme and shown(scheme.get("quant_method", scheme) if isinstance(scheme, Mapping) else scheme)


def _notes(config: Config) -> Iterator[str]:
    rope = _rope(config)
    if (kind := rope.get("rope_type") or rope.get("type")) not in (None, "default", "mrope"):
        yield tr(
            "The rotary tables have plain angles, and not {kind} ones: the time is the same.",
            kind=shown(kind),
        )
    if scaled := [key for key in _MULTIPLIERS if config.get(key) is not None]:
        yield tr("The weights are taken to include {keys}.", keys=listed(scaled))


def _size(config: Config, key: str, default: int | None = None) -> int:
    if (value := config.get(key)) is None:
        if default is None:
            raise InputError(tr("The config has no {key}. Add it.", key=key))
        return default
    if type(value) not in (int, float) or not 1 <= value <= _LARGEST or value != int(value):
        raise _unfit(key, tr("a whole number from 1 to {most:,}", most=_LARGEST), value)
    return int(value)


def _number(config: Config, key: str, default: float) -> float:
    if (value := config.get(key)) is None:
        return default
    if type(value) not in (int, float) or not 0 <= value < 1e300:
        raise _unfit(key, tr("a number"), value)
    return float(value)


def _flag(config: Config, key: str) -> bool:
    if (value := config.get(key)) not in (None, True, False):
        raise _unfit(key, tr("true or false"), value)
    return bool(value)


def _unfit(key: str, expected: str, value: Any) -> InputError:
    return InputError(
        tr("{name} must be {expected}, not {value}.", name=key, expected=expected, value=shown(value))
    )


def _require_multiple(whole: int, whole_key: str, part: int, part_key: str) -> None:
    if whole % part:
        raise InputError(
            tr(
                "{whole_key} is {whole:,}, which is no multiple of {part_key}, {part:,}.",
                whole_key=whole_key,
                whole=whole,
                part_key=part_key,
                part=part,
            )
        )
