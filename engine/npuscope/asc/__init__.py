"""The kernel language, in the spelling of Huawei's pyasc. See `docs/kernel-language.md`.

It is all of `npuscope.language`, and `jit`, which lets Python launch a kernel.
"""

# ruff: noqa: F401, F403
from npuscope.asc import runtime
from npuscope.asc.launcher import jit
from npuscope.language import *
