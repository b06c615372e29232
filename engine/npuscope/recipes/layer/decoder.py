"""Writes a decoder layer as a sequence file, which users can edit to launch kernels of their own.

As in serving engines, each residual is added by the norm that follows it. So the layer takes the MLP's output
and the running sum of the layer before, and leaves its own.
"""

import math
from dataclasses import replace
from os import PathLike
from typing import Any

import tomlkit

from npuscope.analysis.wording import sentences, shortened
from npuscope.dtypes import DType
from npuscope.operators import find_operator
from npuscope.recipe import Knob
from npuscope.recipes.layer.config import Layer, read_layer
from npuscope.recipes.layer.source import Config, find_config
from npuscope.recipes.sequence import SequenceFile, parse_sequence
from npuscope.recipes.sequence.carrying import STACKED, check_first_state
from npuscope.recipes.sequence.file import VERSION
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import Chip
from npuscope.timing.timeline import check_startup

BATCH = Knob("batch", marked("Batch"), "int", 1, marked("Prompts that go through together."), 1, 1 << 16, 1)
LENGTH = Knob("length", marked("Length"), "int", 512, marked("Tokens of each prompt."), 1, 1 << 20, 128)
DTYPES = (DType.FLOAT16, DType.BFLOAT16)
_TITLE_LETTERS = 60


def decoder_layer(
    model: Config | str | PathLike[str],
    batch: int = BATCH.default,
    length: int = LENGTH.default,
    *,
    dtype: Any = None,
    chip: Chip | str | PathLike[str] = "910b1",
    l2: str = STACKED,
    startup: str = "model",
) -> SequenceFile:
    """One layer of a model on `batch` prompts of `length` tokens, with seeded weights: `run` or `compare` it.

    `model` is a config.json, its folder or its dict, a model on Hugging Face, or an example's name.
    """
    check_first_state(l2)
    check_startup(startup)
    return layer_of(*find_config(model), batch, length, dtype).changed(chip=chip, l2=l2, startup=startup)


def layer_of(config: Config, name: str, batch: Any, length: Any, dtype: Any) -> SequenceFile:
    layer, batch, length = read_layer(config), BATCH.parse(batch), LENGTH.parse(length)
    if layer.window and length > layer.window:
        raise InputError(
            tr(
                "This model attends within a sliding window of {window:,} tokens, which flash_attention "
                "lacks. Use a length of at most that.",
                window=layer.window,
            )
        )
    chosen, notes = _dtype(layer, dtype)
    name = "".join(filter(str.isprintable, shortened(name or layer.family, _TITLE_LETTERS)))
    writer = _Writer(layer, chosen)
    writer.write_layer()
    header: dict[str, Any] = {
        "version": VERSION,
        "title": tr("A layer of {model}", model=name),
        "description": sentences(_description(layer, chosen), *notes, *layer.notes),
        "l2": STACKED,
        **({"require": [f"length <= {layer.window}"]} if layer.window else {}),
        "parameters": {
            "batch": _inline({"default": batch, "low": 1}),
            "length": _inline({"default": length, "low": 1}),
            "tokens": "batch * length",
        },
    }
    stack = {"hidden": "down_proj.y", "residual": "mlp_norm.total"}
    text = tomlkit.dumps(header | {"launches": writer.launches, "tensors": writer.tensors, "stack": stack})
    return replace(parse_sequence(text, "layer.toml"), keeps=False, is_written_for_the_user=True)


def _dtype(layer: Layer, asked: Any) -> tuple[DType, list[str]]:
    """The one to compute in, and a note if the model's is another."""
    if asked is None and layer.quantised:
        raise InputError(
            tr(
                "This model is quantised ({method}), which matmul is not. Give a dtype to time its layer "
                "without that.",
                method=layer.quantised,
            )
        )
    own = next((each for each in DTYPES if str(each) == layer.dtype), DTYPES[0])
    if (chosen := own if asked is None else DType.parse(asked)) not in DTYPES:
        raise InputError(tr("A layer is float16 or bfloat16, not {dtype}.", dtype=chosen))
    stored = layer.quantised or layer.dtype
    differs = stored not in (None, str(chosen))
    return chosen, [tr("The model itself is stored as {dtype}.", dtype=shortened(str(stored), 40))] * differs


def _description(layer: Layer, dtype: DType) -> str:
    sizes = tr(
        "Prefill in {dtype}, with seeded weights: hidden size {hidden:,}, MLP {intermediate:,}, and {heads} "
        "heads of {head_dim}, with {kv_heads} for keys and values.",
        dtype=dtype,
        hidden=layer.hidden,
        intermediate=layer.intermediate,
        heads=layer.heads,
        head_dim=layer.head_dim,
        kv_heads=layer.kv_heads,
    )
    return sentences(sizes, tr("The model has {count:,} layers.", count=layer.count) if layer.count else "")


def _inline(values: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update({key: _inline(x) if isinstance(x, dict) else x for key, x in values.items()})
    return table


class _Writer:
    """Each method adds tables, and gives the name by which later launches take the result."""

    def __init__(self, layer: Layer, dtype: DType) -> None:
        self.layer, self.dtype = layer, dtype
        self.tensors: dict[str, Any] = {}
        self.launches: dict[str, Any] = {}

    def write_layer(self) -> None:
        """Each launch stands right after the one that it could be fused with."""
        layer, width = self.layer, self.layer.heads * self.layer.head_dim
        hidden, residual = (self.tensor(x, ["tokens", layer.hidden], -1, 1) for x in ("hidden", "residual"))
        normed = self.add_and_norm("attention_norm", hidden, residual)
        v = self.project("v", normed, layer.hidden, layer.kv_heads * layer.head_dim)
        k, q = self.rotated("k", normed, layer.kv_heads), self.rotated("q", normed, layer.heads)
        by_prompt = {
            name: {"from": source, "shape": ["batch", "length", heads, layer.head_dim]}
            for name, source, heads in (
                ("q", q, layer.heads),
                ("k", k, layer.kv_heads),
                ("v", v, layer.kv_heads),
            )
        }
        attended = self.launch(
            "attention",
            "flash_attention",
            by_prompt,
            kv_heads=layer.kv_heads,
            kv_length="length",
            causal=True,
        )
        mixed = self.project("o", {"from": attended, "shape": ["tokens", width]}, width, layer.hidden)
        normed = self.add_and_norm("mlp_norm", mixed, "attention_norm.total")
        halves = {
            name: self.project(name, normed, layer.hidden, layer.intermediate) for name in ("gate", "up")
        }
        self.project("down", self.launch("swiglu", "swiglu", halves), layer.intermediate, layer.hidden)

    def add_and_norm(self, name: str, x: str, residual: str) -> str:
        inputs = {"x": x, "residual": residual, "gamma": self.gamma(name, self.layer.hidden)}
        return self.launch(name, "add_rms_norm", inputs, epsilon=self.layer.epsilon)

    def rotated(self, letter: str, x: str, heads: int) -> str:
        """Positions count on through the batch. Attention sees only their differences."""
        layer = self.layer
        projected = self.project(letter, x, layer.hidden, heads * layer.head_dim)
        source: Any = {"from": projected, "shape": ["tokens", heads, layer.head_dim]}
        if layer.norms_heads:
            inputs = {"x": source, "gamma": self.gamma(f"{letter}_norm", layer.head_dim)}
            source = self.launch(f"{letter}_norm", "rms_norm", inputs, epsilon=layer.epsilon)
        return self.launch(f"{letter}_rope", "rotary_embedding", {"x": source}, theta=layer.theta)

    def project(self, letter: str, x: Any, k: int, n: int) -> str:
        """The weight is (n, k), as checkpoints have it, and scaled so that values keep their size."""
        name, bound = f"{letter}_proj", round(math.sqrt(3 / k), 5)
        inputs = {"x": x, "weight": self.tensor(f"{name}_weight", [n, k], -bound, bound)}
        knobs: dict[str, Any] = {"n": n, "transpose_weight": True}
        if letter in self.layer.biased:
            inputs["bias"], knobs["bias"] = self.tensor(f"{name}_bias", [n], -0.5, 0.5), True
            if self.dtype is DType.BFLOAT16:  # The 910B's bias table cannot widen it.
                self.tensors[inputs["bias"]]["dtype"] = str(DType.FLOAT32)
        return self.launch(name, "matmul", inputs, **knobs)

    def gamma(self, launch: str, width: int) -> str:
        return self.tensor(f"{launch}_weight", [width], 0.75, 1.25)

    def tensor(self, name: str, shape: list[Any], low: float, high: float) -> str:
        random = _inline({"distribution": "uniform", "low": low, "high": high})
        self.tensors[name] = {"shape": shape, "dtype": str(self.dtype), "random": random}
        return name

    def launch(self, name: str, operator: str, inputs: dict[str, Any], **knobs: Any) -> str:
        self.launches[name] = {"run": operator, "inputs": _inline(inputs)}
        if knobs:
            self.launches[name]["knobs"] = _inline(knobs)
        return f"{name}.{find_operator(operator).outputs[0]}"
