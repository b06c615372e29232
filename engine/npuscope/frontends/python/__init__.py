"""The compiler of Python kernels. Source is parsed and never executed.

`entries` finds a kernel in its text, `parameters` reads its signature, and `arguments` checks a launch's
values. For each set of dtypes and constants, `source` then compiles it:

1. The evaluator walks the syntax, inlining calls and folding constants. It is one class in five layers:
   `names`, `expressions`, `conditions`, `statements` and `evaluator`. Its values are those of `values`.
2. What is left for run time goes to a `Builder`, which is called `b` throughout: by way of `arithmetic`
   for scalars, `flow` for branches and loops, and `lowering` for the calls of `asc`.
3. `assembler` makes `bytecode` of that, which one compiled `interpreter` runs. `costs` gives it the scalar
   work that LLVM leaves of it.
"""

from npuscope.frontends.python.entries import kernel_names
from npuscope.frontends.python.source import KernelSource, parse

__all__ = ["KernelSource", "kernel_names", "parse"]
