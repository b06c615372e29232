"""References for the operators whose names say what they compute, element by element."""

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
    "Gelu": lambda x: x / 2 * (1 + np.tanh(np.sqrt(2 / np.pi) * (x + 0.044715 * x**3))),
    "SquaredDifference": lambda x, y: (x - y) ** 2,
    "TanhGrad": lambda y, dy: dy * (1 - y * y),
    "SigmoidGrad": lambda y, dy: dy * y * (1 - y),
}
_ONLY_FOR_LISTS: dict[str, Callable[..., Any]] = {
    name: getattr(np, name.lower()) for name in ("Exp", "Log", "Log2", "Log10")
}
"""Alone, these have attributes for a base and a scale."""


def obvious_reference(node: Node) -> Callable[..., Any] | None:
    """`ForeachAbs` is `Abs` on each tensor of a list."""
    definition = node.definition
    name = definition.type.removeprefix("Foreach")
    is_list = name != definition.type
    function = (_FUNCTIONS | _ONLY_FOR_LISTS if is_list else _FUNCTIONS).get(name)
    if function is None or definition.attributes or len(definition.outputs) != 1:
        return None

    def widened(*arrays: Any) -> Any:
        return function(*(x if x.dtype.kind in "iub" else x.astype(np.float64) for x in arrays))

    def reference(**given: Any) -> dict[str, Any]:
        inputs = [given[port.name] for port in definition.inputs]
        return {definition.outputs[0].name: list(map(widened, *inputs)) if is_list else widened(*inputs)}

    return reference
