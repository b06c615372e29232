"""The What-if page's controls: sliders for the chip, and a line supposed faster."""

from pathlib import PurePath
from typing import NamedTuple

import streamlit as st

from npuscope.analysis.start_up import without_start_up
from npuscope.explain.what_if import with_line_scaled
from npuscope.record import remember
from npuscope.run import Run
from npuscope.support.translation import tr, trp
from npuscope.timing.chip import FIGURES, Chip
from pages.state import settings
from pages.widgets.differences import FIGURE_TITLES


class _Slider(NamedTuple):
    step: int
    low: int
    reach: float
    """The far end, as a multiple of the chip's own figure."""


SLIDERS = {
    "cores": _Slider(1, 1, 4),
    "mhz": _Slider(50, 200, 2),
    "ub_bytes": _Slider(8192, 16384, 4),
    "atomic_ns": _Slider(5, 0, 8),
    "hbm_gb_s": _Slider(50, 100, 4),
    "l2_gb_s": _Slider(100, 100, 4),
    "read_latency_ns": _Slider(5, 0, 4),
    "write_latency_ns": _Slider(5, 0, 4),
}
SPEEDS = {"twice as fast": 0.5, "free": 0.0}
LINE_SETTINGS = ("suppose", "speed")

_PER_ROW = 4


def chip_sliders(stock: Chip, chip: Chip) -> None:
    """`chip` is `stock` with the figures that are already changed."""
    columns = [
        column for _ in range(0, len(SLIDERS), _PER_ROW) for column in st.columns(_PER_ROW, gap="medium")
    ]
    for (key, slider), column in zip(SLIDERS.items(), columns, strict=True):
        figure, own, now = FIGURES[key], getattr(stock, key), getattr(chip, key)
        high = min(-(-own * slider.reach // slider.step) * slider.step + slider.step * (not own), figure.high)
        usual = tr("{value} by default", value=f"{own:,.0f} {figure.unit}".strip())
        with column:
            settings.number(
                f"chip.{key}",
                f"{tr(FIGURE_TITLES[key])} :gray[· {usual}]",
                own,
                min(slider.low, own, now),
                max(high, now),
                st.slider,
                step=type(own)(slider.step),
                format=f"%,d {figure.unit}".strip(),
            )


def supposed_line(run: Run) -> tuple[Run, str]:
    """The run with the picked line made faster, and that in words. Lines are listed by their busy time."""
    lines = without_start_up(run.lines).sort_values("busy_us", ascending=False).to_dict("records")
    by_name = {f"{PurePath(each['file']).name}:{each['line']}": each for each in lines}
    left, right = st.columns([3, 1], gap="medium", vertical_alignment="bottom")
    with left:
        titles = {"": tr("No line")} | {name: f"{name}   {each['source']}" for name, each in by_name.items()}
        name = settings.choice("suppose", tr("Suppose that one line were…"), titles, "")
    with right:
        speeds = {"twice as fast": tr("Twice as fast"), "free": trp("takes no time", "Free")}
        speed = settings.switch(
            "speed", tr("Speed of that line"), speeds, next(iter(SPEEDS)), disabled=not name, width="stretch"
        )
    if not name:
        return run, ""
    file, line = by_name[name]["file"], by_name[name]["line"]
    after = remember(run, "supposed", lambda: with_line_scaled(run, file, line, SPEEDS[speed]), (name, speed))
    return after, tr("line {line} free", line=line) if speed == "free" else tr(
        "line {line} twice as fast", line=line
    )
