"""Numbers and lists, as the verdict, the command line and the charts write them."""

from collections.abc import Iterable
from functools import reduce

import numpy as np

from npuscope.support.translation import tr, trn, trp


def format_time(microseconds: float) -> str:
    """Such as `840 ns`, `12.3 µs` or `1.6 ms`."""
    return _scaled(round(microseconds * 1000, 2), 1000, ("ns", "µs", "ms", "s")) if microseconds else "0 µs"


def format_range(low_us: float, high_us: float) -> str:
    """Such as `13–18 µs` or `840 ns–1.2 µs`. Two digits are all that a range is good for."""
    low, high = (format_time(float(f"{end:.2g}")) for end in (low_us, high_us))
    number, unit = low.split()
    return f"{number if high.endswith(f' {unit}') else low}–{high}"


def format_bytes(count: float) -> str:
    """Such as `96 B` or `1.5 MiB`."""
    return _scaled(count, 1024, ("B", "KiB", "MiB", "GiB", "TiB"))


def format_count(count: float) -> str:
    """Exact up to `99,999`, and then such as `4.72 M`."""
    return f"{count:,.0f}" if abs(count) < 100_000 else _scaled(count, 1000, ("", "k", "M", "G", "T"))


def format_percent(share: float) -> str:
    """A share of 1, such as `94 %`. Only all is `100 %`, and only nothing is `0 %`."""
    percent = 100 * share
    if 0 < percent < 0.1:
        return "< 0.1 %"
    if 99.5 <= percent < 100 - 1e-9:
        return f"{min(percent, 99.9):.1f} %"
    return f"{percent:.2g} %" if abs(percent) < 10 else f"{percent:.0f} %"


def format_rate(byte_count: float, microseconds: float) -> str:
    """Bandwidth in decimal units, as data sheets give it, such as `1.21 TB/s`."""
    return _scaled(byte_count / microseconds if microseconds else 0, 1000, ("MB/s", "GB/s", "TB/s"))


def counted(count: int, noun: str) -> str:
    """Such as `1 core` or `4,096 tiles`."""
    return trn(*counted_forms(noun), count)


def counted_forms(noun: str) -> tuple[str, str]:
    return f"{{count:,}} {noun}", f"{{count:,}} {noun}s"


def shortened(text: str, most: int) -> str:
    return text if len(text) <= most else f"{text[: most - 1]}…"


def listed(words: Iterable[object]) -> str:
    """Such as `a, b and c`."""
    *others, last = map(str, words)
    return tr("{others} and {last}", others=trp("list", ", ").join(others), last=last) if others else last


def sentences(*parts: str) -> str:
    """One after another, without the empty ones. Chinese has no space between them."""
    first, *others = list(filter(None, parts)) or [""]
    return reduce(lambda text, more: trp("sentences", "{text} {more}", text=text, more=more), others, first)


def numbered(noun: str, numbers: Iterable[int], most: int = 5) -> str:
    """Such as `core 3` or `cores 0–7 and 9`. Ranges after the first `most` are only counted."""
    ordered = np.unique(list(numbers))
    runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
    parts = [
        part for run in runs[:most] for part in ([f"{run[0]}–{run[-1]}"] if len(run) > 2 else map(str, run))
    ]
    if rest := sum(map(len, runs[most:])):
        parts.append(tr("{rest:,} more", rest=rest))
    return trn(*numbered_forms(noun), max(len(ordered), 1), numbers=listed(parts))


def numbered_forms(noun: str) -> tuple[str, str]:
    return f"{noun} {{numbers}}", f"{noun}s {{numbers}}"


def _scaled(value: float, base: int, units: tuple[str, ...]) -> str:
    """Three significant digits, in the largest of `units` that leaves a whole part."""
    for unit in units:
        if abs(value) < base - 0.5 or unit == units[-1]:
            break
        value /= base
    digits = f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:.3g}"
    return f"{digits} {unit}".rstrip()
