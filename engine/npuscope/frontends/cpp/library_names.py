"""The names in Huawei's high-level library, so that an error can say where one is to be had."""

import re

_FAMILIES = (
    r"(Adjust|Log|Simple)?Soft[Mm]ax(Res|Flash(V\d)?|Grad(Front)?)?|(Faster)?Gelu(V2)?|(Ge|Swi)GLU|ReGlu",
    r"Sigmoid|Silu|Swish",
    r"(Batch|Deep|Group|Layer|Rms)Norm(Grad(Beta)?|Separate)?|Normalize|Welford(Update|Finalize)",
    r"(Ascend)?(Anti|De)?[Qq]uant(ize)?",
    r"Reduce(All|Any|Mean|Prod|XorSum)|Sum|Mean|CumSum|Top[Kk]|Sort|DropOut|PhiloxRandom",
    r"(Un)?Pad|Broad[Cc]ast|TransData|ConfusionTranspose|SelectWithBytesMask|ArithProgression",
    r"A?(sin|cos|tan)h?|(Sin|Cos|Tan)h?|SinCos|Erfc?|Digamma|Lgamma|Log(2|10)?|Power|Hypot",
    r"Clamp(Max|Min)?|Floor|Frac|Fma|Fmod|Rint|Round|Sign|Trunc|Where",
    r"Is(Finite|Inf|Nan)|(Bitwise|Logical)(Ands?|Ors?|Not|Xor)",
)
_PARTS = r"Algo|Config|Info|Mode|Order|Para(ms?)?|Policy|ShapeInfo|Tiling(Func|Info)?|(Max|Min)*Tmp\w*"
_NAME = re.compile(rf"(?=[A-Z])(Get)?({'|'.join(_FAMILIES)})({_PARTS})?")


def is_library_call(name: str) -> bool:
    """Or one of a call's types or tiling functions."""
    return bool(_NAME.fullmatch(name))
