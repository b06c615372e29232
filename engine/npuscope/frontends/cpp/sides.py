"""A mixed kernel is compiled twice: once for its Cube core, and once for its vector cores."""

from typing import NamedTuple

from npuscope.machine.isa import Arch

_OF_CHIP = {
    Arch.A2: ("__NPU_ARCH__=2201", "__CCE_AICORE__=220"),
    Arch.A5: ("__NPU_ARCH__=3510", "__CCE_AICORE__=310", "__DAV_C310__"),
}
_CORE_NAMES = {Arch.A2: "C220", Arch.A5: "C310"}


class Side(NamedTuple):
    is_cube: bool = False
    is_paired: bool = False
    """Whether a block has one core of each kind."""

    def flags(self, arch: Arch) -> list[str]:
        """The macros that the device's compiler and Huawei's build define."""
        kind = "CUBE" if self.is_cube else "VEC"
        macros = [*_OF_CHIP[arch], f"__DAV_{_CORE_NAMES[arch]}_{kind}__", f"__DAV_{kind}__"]
        return [f"-D{each}" for each in macros + ["__MIX_CORE_AIC_RATION__=1"] * self.is_paired]


VECTOR_SIDE = Side()
