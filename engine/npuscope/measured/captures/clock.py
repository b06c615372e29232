"""A capture does not name its chip, but its cycles over its times give away the clock."""

from typing import NamedTuple

import pandas as pd

from npuscope.analysis.wording import counted, listed, sentences
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import builtin_chips, chip

_FEWEST_CORES, _MOST_CORES = 40, 64
_USUAL_MHZ = 1800
_TOLERANCE = 0.012
"""Under half the gap between 1800 and 1850 MHz."""
_DEFAULT_CHIP = "910b1"


class Clock(NamedTuple):
    mhz: float
    cores: int
    """The most blocks that were seen to run at once."""

    def fits(self, candidate: Chip) -> bool:
        return abs(candidate.mhz / self.mhz - 1) < _TOLERANCE and candidate.cores >= self.cores


def implied_clock(tasks: pd.DataFrame) -> Clock | None:
    rates, blocks = tasks["mhz"].where(tasks["mhz"] > 0, _rates(tasks)), tasks["blocks"]
    for sure in (tasks["mhz"].notna() | (blocks <= _FEWEST_CORES), blocks <= _MOST_CORES):
        if (known := rates[sure & (rates > 0)]).size:
            mhz = float(known.median())
            at_once = blocks[((rates / mhz - 1).abs() < 0.1) & (blocks <= _MOST_CORES)]
            return Clock(round(mhz), int(at_once.max()) if at_once.size else 0)
    return None


def waves(tasks: pd.DataFrame, clock: Clock | None) -> pd.Series:
    """How many blocks each core ran in turn. A summary's times are a block's mean times this."""
    turns = ((clock.mhz if clock else _USUAL_MHZ) / _rates(tasks)).round()
    return turns.where((tasks["blocks"] > _FEWEST_CORES) & (turns > 1), 1.0)


def _rates(tasks: pd.DataFrame) -> pd.Series:
    """A summary's cycles are summed over blocks."""
    counted_cycles = (tasks[["cycles", "blocks", "core_us"]] > 0).all(axis=1)
    return (tasks["cycles"] / tasks["blocks"] / tasks["core_us"]).where(counted_cycles)


def fitting_chips(clock: Clock | None) -> list[Chip]:
    """Likeliest first: operators tend to use every core that there is."""
    chips = filter(clock.fits, map(chip, builtin_chips())) if clock else ()
    return sorted(chips, key=lambda each: each.cores)


def likeliest_chip(clock: Clock | None) -> Chip:
    return next(iter(fitting_chips(clock)), chip(_DEFAULT_CHIP))


def chip_hint(clock: Clock | None, chosen: Chip) -> str:
    """What the capture says of its chip, and whether `chosen` agrees."""
    if clock is None:
        return tr(
            "The capture names no chip, and does not give away its clock. The {chosen} is assumed.",
            chosen=chosen.name,
        )
    names = [each.name for each in fitting_chips(clock)]
    fits = tr("which fits the {chips}", chips=listed(names)) if names else tr("which fits no built-in chip")
    seen = tr(
        "The capture names no chip. It ran at {mhz:g} MHz on at least {cores}, {fits}.",
        mhz=clock.mhz,
        cores=counted(clock.cores, "core"),
        fits=fits,
    )
    if not clock.fits(chosen):
        return sentences(
            seen,
            tr(
                "The {chosen}, used here, has {cores} at {mhz:g} MHz.",
                chosen=chosen.name,
                cores=chosen.cores,
                mhz=chosen.mhz,
            ),
        )
    return (
        seen if names == [chosen.name] else sentences(seen, tr("The {chosen} is used.", chosen=chosen.name))
    )
