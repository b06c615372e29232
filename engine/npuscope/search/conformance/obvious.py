"""References for the operators whose names say what they compute."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import special

from npuscope.recipes.folder.host import Node

_RENAMED = {
    **{f"A{name}": f"arc{name}" for name in ("cos", "sin", "tan", "cosh", "sinh", "tanh")},
    **{"Atan2": "arctan2", "Mul": "multiply", "Sub": "subtract", "Neg": "negative", "Pow": "power"},
    **{
        "RealDiv": "divide",
        "FloorDiv": "floor_divide",
        "FloorMod": "mod",
        "Mod": "fmod",
        "Inv": "reciprocal",
    },
    **{"IsFinite": "isfinite", "IsInf": "isinf", "IsNan": "isnan", "SignBit": "signbit"},
    **{"IsPosInf": "isposinf", "IsNegInf": "isneginf", "ZerosLike": "zeros_like", "OnesLike": "ones_like"},
    **{"NotEqual": "not_equal", "LessEqual": "less_equal", "GreaterEqual": "greater_equal"},
    **{f"Logical{name}": f"logical_{name.lower()}" for name in ("And", "Or", "Not")},
    **{f"Bitwise{name}": f"bitwise_{name.lower()}" for name in ("And", "Or", "Xor")},
}
_SAME = (
    "Abs Add Ceil Cos Cosh Equal Expm1 Floor Gcd Greater Invert Less Log1p Maximum Minimum Reciprocal Rint "
    "Sign Sin Sinh Sqrt Square Tan Tanh Trunc"
)
_FUNCTIONS: dict[str, Callable[..., Any]] = {
    **{name: getattr(np, name.lower()) for name in _SAME.split()},
    **{name: getattr(np, function) for name, function in _RENAMED.items()},
    **{"Erf": special.erf, "Erfc": special.erfc, "Erfinv": special.erfinv, "Lgamma": special.gammaln},
    **{"Digamma": special.digamma, "Sigmoid": special.expit, "LogSigmoid": special.log_expit},
    **{"Xlogy": special.xlogy, "Xlog1py": special.xlog1py, "SelectV2": np.where},
    "Rsqrt": lambda x: 1 / np.sqrt(x),
    "Relu": lambda x: np.maximum(x, 0),
    "Relu6": lambda x: np.clip(x, 0, 6),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Softsign": lambda x: x / (1 + abs(x)),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "Gelu": lambda x: _gelu(x, "tanh"),
    "SquaredRelu": lambda x: np.maximum(x, 0) ** 2,
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "TanhGrad": lambda y, dy: dy * (1 - y * y),
    "SigmoidGrad": lambda y, dy: dy * y * (1 - y),
}
_ONLY_FOR_LISTS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name.lower()) for name in ("Exp", "Log", "Log2", "Log10")
}
"""Alone, these have attributes for a base and a scale."""
_WITH_ATTRIBUTES: dict[str, Callable[..., Any]] = {
    "SoftmaxV2": lambda x, *, axes, half_to_float: special.softmax(x, tuple(axes)),
    "LogSoftmaxV2": lambda x, *, axes: special.log_softmax(x, tuple(axes)),
    "RmsNorm": lambda x, gamma, *, epsilon: _rms_norm(x, gamma, epsilon),
    "AddRmsNorm": lambda x1, x2, gamma, *, epsilon: _rms_norm(x1 + x2, gamma, epsilon),
    "GemmaRmsNorm": lambda x, gamma, *, epsilon: _rms_norm(x, 1 + gamma, epsilon),
    "LeakyRelu": lambda x, *, negative_slope: np.where(x > 0, x, x * negative_slope),
    "Swish": lambda x, *, scale: x * special.expit(scale * x),
    "GeluV2": lambda x, *, approximate: _gelu(x, approximate),
    "GeluMul": lambda x, *, approximate: _gated(x, -1, lambda gate: _gelu(gate, approximate)),
    "SwiGlu": lambda x, *, dim: _gated(x, dim, lambda gate: gate * special.expit(gate)),
}
"""Each gives the first output."""


def _gelu(x: Any, approximate: str) -> Any:
    if approximate == "tanh":
        return x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3)))
    return x * special.ndtr(x)


def _rms_norm(x: Any, gamma: Any, epsilon: float) -> Any:
    return x / np.sqrt(np.mean(x * x, tuple(range(-gamma.ndim, 0)), keepdims=True) + epsilon) * gamma


def _gated(x: Any, axis: int, activation: Callable[[Any], Any]) -> Any:
    gate, value = np.split(x, 2, axis)
    return activation(gate) * value


def obvious_reference(node: Node) -> Callable[..., Any] | None:
    """`ForeachAbs` is `Abs` on each tensor of a list."""
    definition = node.definition
    name = definition.type.removeprefix("Foreach")
    is_list = name != definition.type
    function = (_FUNCTIONS | (_ONLY_FOR_LISTS if is_list else _WITH_ATTRIBUTES)).get(name)
    if function is None:
        return None
    # Another project's operator of the same name may have other attributes.
    wanted = inspect.getfullargspec(function).kwonlyargs if name in _WITH_ATTRIBUTES else []
    if set(wanted) != set(node.attributes) or (not wanted and len(definition.outputs) != 1):
        return None

    def widened(*arrays: Any) -> Any:
        return function(*(x if x.dtype.kind in "iub" else x.astype("f8") for x in arrays), **node.attributes)

    def reference(**given: Any) -> dict[str, Any]:
        inputs = [given[port.name] for port in definition.inputs]
        return {definition.outputs[0].name: list(map(widened, *inputs)) if is_list else widened(*inputs)}

    return reference
