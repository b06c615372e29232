"""Finds the scalar work of a C++ kernel from the compiler's intermediate code.

1. `clang` or `gimple` reads what the compiler wrote before it optimised anything, as a `listing`.
2. `module` makes an LLVM module of the kernel's own functions, with `stubs` in place of the API.
3. `frontends/scalar_work.py` optimises that, and counts what is left between the markers of `counters.py`.
4. `table` writes the counts as the table by which the runtime follows the markers that a core passes.

So the two compilers meet in one optimiser, and the code that runs is compiled as if none of this were done.
"""
