"""Averaging what lasts from one time to another over equal bins of a window."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.support.jit import compiled, inlined

Window = tuple[float, float]


def bin_edges(window: Window, bins: int) -> NDArray[np.float64]:
    return np.linspace(*window, bins + 1)


def binned_sum(
    start: NDArray[Any], end: NDArray[Any], height: Any, series: Any, count: int, window: Window, bins: int
) -> NDArray[np.float64]:
    """For each of `count` series, the mean in each bin of the heights of its intervals, added together."""
    steps = new_steps(count, bins)
    start, end, height = (
        np.broadcast_to(each, start.shape).astype(np.float64) for each in (start, end, height)
    )
    series = np.broadcast_to(series, start.shape).astype(np.int64)
    _deposit_all(steps, *scale(window, bins), start, end, height, series)
    return levels(steps)


def new_steps(count: int, bins: int) -> NDArray[np.float64]:
    """What `deposit` writes into: each bin's difference from the one before."""
    return np.zeros((count, bins + 2))


def scale(window: Window, bins: int) -> tuple[float, float]:
    """The `origin` and `bins_per_us` of `deposit`."""
    return float(window[0]), bins / max(window[1] - window[0], 1e-9)


def levels(steps: NDArray[np.float64]) -> NDArray[np.float64]:
    """The mean of each bin. What rounding leaves of an interval that has ended becomes zero."""
    sums = np.cumsum(steps[:, :-2], axis=1)
    return np.where(sums > 1e-9 * sums.max(initial=0), sums, 0.0)


def halved(fine: NDArray[Any]) -> NDArray[Any]:
    """Half as many bins along the last axis, each reaching a little into its neighbours.

    Work that repeats about once a bin beats against plain means, and shows stripes that are not there.
    """
    even, odd = fine[..., ::2], fine[..., 1::2]
    coarse = 3 * (even + odd)
    coarse[..., 1:] += odd[..., :-1]
    coarse[..., :-1] += even[..., 1:]
    coarse[..., 0] += even[..., 0]
    coarse[..., -1] += odd[..., -1]
    return coarse / 8


@inlined
def deposit(
    steps: NDArray[np.float64], origin: float, bins_per_us: float, start: float, end: float, height: float
) -> None:
    """Add an interval to one series, at the same cost however many bins it covers."""
    for time, change in ((start, height), (end, -height)):
        position = min(max((time - origin) * bins_per_us, 0.0), len(steps) - 2.0)
        index = int(position)
        steps[index] += change * (index + 1 - position)
        steps[index + 1] += change * (position - index)


@compiled
def _deposit_all(
    steps: NDArray[np.float64],
    origin: float,
    bins_per_us: float,
    start: NDArray[np.float64],
    end: NDArray[np.float64],
    height: NDArray[np.float64],
    series: NDArray[np.int64],
) -> None:
    for index in range(len(start)):
        deposit(steps[series[index]], origin, bins_per_us, start[index], end[index], height[index])
