"""The knobs that several operators share."""

from npuscope.recipe import Knob

CORES = Knob("cores", "Cores", "int", None, "How many vector cores the host tiling may use.", low=1, step=1)
"""Every operator's first knob. Its default and its upper bound are the chip's core count."""

UPSTREAM, TUNED = "upstream", "tuned"
VARIANT = Knob(
    "variant",
    "Variant",
    "choice",
    UPSTREAM,
    "The kernel as Huawei ships it, or one that gives the same result sooner.",
    choices=(UPSTREAM, TUNED),
)
