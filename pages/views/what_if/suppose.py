"""The What-if page's controls: sliders for the chip, and a line supposed faster."""

from pathlib import PurePath
from typing import Any, NamedTuple

import streamlit as st

from npuscope.analysis.places import line_words
from npuscope.analysis.start_up import without_start_up
from npuscope.analysis.tables import line_table
from npuscope.explain.what_if import has_kinds, with_line_scaled
from npuscope.machine.architecture import CUBE_ONLY, VECTOR_ONLY, Mix
from npuscope.record import Record, remember, remembered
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
    needs: Mix = Mix(0, 0)


SLIDERS = {
    "cores": _Slider(1, 1, 4),
    "mhz": _Slider(50, 200, 2),
    "ub_bytes": _Slider(8192, 16384, 4, VECTOR_ONLY),
    "atomic_ns": _Slider(5, 0, 8),
    "hbm_gb_s": _Slider(50, 100, 4),
    "l2_gb_s": _Slider(100, 100, 4),
    "read_latency_ns": _Slider(5, 0, 4),
    "write_latency_ns": _Slider(5, 0, 4),
    "cube_macs": _Slider(256, 256, 4, CUBE_ONLY),
    "cube_hit_bytes_per_cycle": _Slider(2, 8, 4, CUBE_ONLY),
    **dict.fromkeys(("l0a_bytes_per_cycle", "l0b_bytes_per_cycle"), _Slider(16, 16, 4, CUBE_ONLY)),
    "fixpipe_bytes_per_cycle": _Slider(16, 16, 4, CUBE_ONLY),
    "l1_bytes": _Slider(32768, 65536, 4, CUBE_ONLY),
    "l0c_bytes": _Slider(16384, 16384, 4, CUBE_ONLY),
    "cross_flag_ns": _Slider(10, 0, 4, Mix(1, 1)),
}
SPEEDS = {"twice as fast": 0.5, "free": 0.0}
LINE_SETTINGS = ("suppose", "speed")

_USUAL_SPEED = next(iter(SPEEDS))


def chip_sliders(stock: Chip, chip: Chip, mix: Mix) -> None:
    """`chip` is `stock` with the figures that are already changed. Those have a slider in any `mix`."""
    for key, slider in SLIDERS.items():
        figure, own, now = FIGURES[key], getattr(stock, key), getattr(chip, key)
        if own == now and not has_kinds(mix, slider.needs):
            continue
        high = min(-(-own * slider.reach // slider.step) * slider.step + slider.step * (not own), figure.high)
        usual = tr("{value} by default", value=f"{own:,.0f} {figure.unit}".strip())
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
    """The run with the picked line made faster, and that in words. `line_controls` picks it."""
    line = settings.read("suppose", lambda name: _lines(run)[name] if name else None, None)
    if line is None:
        return run, ""
    file, number, speed = line["file"], line["line"], settings.read_choice("speed", SPEEDS, _USUAL_SPEED)
    question = file, number, SPEEDS[speed]
    after = remember(run, "supposed", lambda: with_line_scaled(run, *question), question)
    words = line_words(run.trace.sources, file, number)
    if speed == "free":
        return after, tr("{line} free", line=words)
    return after, tr("{line} twice as fast", line=words)


def line_controls(run: Run) -> None:
    left, right = st.columns([3, 1], gap="medium", vertical_alignment="bottom")
    with left:
        titles = {"": tr("No line")} | {name: f"{name}   {x['source']}" for name, x in _lines(run).items()}
        name = settings.choice("suppose", tr("Suppose that one line were…"), titles, "")
    with right:
        speeds = {"twice as fast": tr("Twice as fast"), "free": trp("takes no time", "Free")}
        settings.switch(
            "speed", tr("Speed of that line"), speeds, _USUAL_SPEED, disabled=not name, width="stretch"
        )


@remembered
def _lines(run: Record) -> dict[str, dict[Any, Any]]:
    """By name, the busiest first."""
    lines = without_start_up(line_table(run)).sort_values("busy_us", ascending=False).to_dict("records")
    return {f"{PurePath(each['file']).name}:{each['line']}": each for each in lines}
