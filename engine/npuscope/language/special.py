"""What the language's own composite calls know of the core that they run on. Kernels cannot name these."""

from npuscope.language.intrinsic import kernel_only
from npuscope.language.scalars import Array


def is_on_950() -> bool:
    kernel_only()


def is_cube_core() -> bool:
    """Unlike `ascend_is_aic`, this does not suggest that the kernel is a mixed one."""
    kernel_only()


def has_cube_core() -> bool:
    kernel_only()


def reset_load_registers() -> None:
    """The boundary and the padding of a Cube core's 3D loads."""
    kernel_only()


def special_register(name: str, words: int = 1) -> Array:
    """Words that each core keeps under a name, which start at zero."""
    kernel_only()
