"""Whole-number arithmetic that tilings, the compiler and the machine share."""


def ceil_div(amount: int, unit: int) -> int:
    return -(-amount // unit)


def signed_word(bits: int) -> int:
    """The int64 that has the low 64 of these bits."""
    return (bits + (1 << 63)) % (1 << 64) - (1 << 63)
