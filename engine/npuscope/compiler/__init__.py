"""The compiler of Python kernels. Source is parsed and never executed.

`source` finds a kernel and binds its arguments. `evaluator` walks its syntax, inlining calls and folding
constants; `flow` and `builder` turn what is left into `bytecode`, which one `interpreter` runs.
"""

from npuscope.compiler.parameters import Parameter
from npuscope.compiler.source import KernelSource, kernel_names, parse

__all__ = ["KernelSource", "Parameter", "kernel_names", "parse"]
