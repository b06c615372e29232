"""The built-in operators. Each has a folder with its kernel, host tiling, knobs and NumPy reference."""

from npuscope.operators.description import Operator
from npuscope.operators.profiling import profile
from npuscope.operators.registry import OPERATORS, find_operator

__all__ = ["OPERATORS", "Operator", "find_operator", "profile"]
