"""The core, tile, source line and time window that all pages show. They are settings, so links carry them."""

import math
from typing import Any

from npuscope.charts.selection import Selection
from npuscope.charts.theme import time_decimals
from npuscope.live.question import NARROWEST_US
from npuscope.run import Run
from pages.state import settings


def current(run: Run) -> Selection:
    """What is picked, without whatever `run` does not have."""
    core = settings.read("core", lambda text: _among(int(text), range(run.trace.cores)), None)
    tile = settings.read("at_tile", lambda text: _among(int(text), _tiles_of(run, core)), None)
    place = settings.read("line", lambda text: _line(run, text), None)
    file, line = place or (None, None)
    window = settings.read("window", lambda text: _window(run, text), None)
    return Selection(core, tile, file, line, window)


def pick_core(core: int | None) -> None:
    settings.update(core=core, at_tile=None)


def pick_tile(core: int, tile: int) -> None:
    settings.update(core=core, at_tile=tile)


def pick_line(file: str, line: int) -> None:
    settings.update(line=f"{short_name(file)}:{line}")


def zoom(window: tuple[float, float] | None) -> None:
    """Show a stretch of time on every time axis, or with None the whole run."""
    if window is None:
        settings.update(window=None)
        return
    start = max(min(window), 0)
    end = max(*window, start + NARROWEST_US)
    decimals = time_decimals((start, end)) + 1
    settings.update(window=f"{start:.{decimals}f}_{end:.{decimals}f}")


def _among(value: int, allowed: Any) -> int:
    if value not in allowed:
        raise ValueError(value)
    return value


def _tiles_of(run: Run, core: int | None) -> Any:
    return run.tiles["tile"][run.tiles["core"] == core].to_numpy()


def short_name(file: str) -> str:
    """A file's name with its folder: enough to tell sources apart, without the server's paths."""
    return "/".join(file.replace("\\", "/").split("/")[-2:])


def _line(run: Run, text: str) -> tuple[str, int]:
    name, _, number = text.rpartition(":")
    file = {short_name(file): file for file in run.trace.sources}[name]
    return file, _among(int(number), range(1, run.trace.sources[file].count("\n") + 2))


def _window(run: Run, text: str) -> tuple[float, float] | None:
    start, end = map(float, text.split("_"))
    if not (math.isfinite(end) and 0 <= start < min(end, run.time_us)):
        raise ValueError(text)
    whole = min(end, run.time_us) - start > 0.999 * run.time_us
    return None if whole else (start, max(min(end, run.time_us), start + NARROWEST_US))
