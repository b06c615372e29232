"""How fast HANS runs on a whole 910B, as others have published it."""

from dataclasses import dataclass

from npuscope.support.translation import marked

_GB_PER_GIB = 2**30 / 1e9


@dataclass(frozen=True)
class Rates:
    """In GB/s of uncompressed bytes."""

    title: str
    encode_gb_s: float
    decode_gb_s: float
    source: str

    def break_even_gb_s(self, share: float) -> float:
        """Below this link speed, encoding, sending `share` of the bytes and decoding beats sending all."""
        return max(1 - share, 0) / (1 / self.encode_gb_s + 1 / self.decode_gb_s)


PLANNED = Rates(
    marked("Huawei's planning figures"),
    100,
    111,
    marked("What MindSpeed schedules around, in core/memory/compress/utils.py. Not given as measurements."),
)
PUBLISHED = (
    PLANNED,
    Rates(
        marked("The ENEC paper"),
        162.6,
        117.7,
        marked("Table VII of arXiv 2604.03298, at second hand: kernel time for Qwen3-32B on a 910B2."),
    ),
    Rates(
        marked("The ENEC run logs"),
        16.09 * _GB_PER_GIB,
        115.83 * _GB_PER_GIB,
        marked("hpdps-group/ENEC at ed51aff: wall time on a 910B2, with upstream's histogram on every call."),
    ),
)
