"""How busy the pipes are, as a byte for each pixel."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from npuscope.analysis.bins import halved
from npuscope.analysis.cores import core_groups
from npuscope.analysis.work import form_lines, forms_under
from npuscope.charts.activity import Activity
from npuscope.charts.critical import path_bins
from npuscope.live.instructions import in_view
from npuscope.live.question import Question
from npuscope.record import Record


def all_cores(run: Record, asked: Question) -> dict[str, Any]:
    """By pipe, lane and bin, with the lanes of Cube cores first.

    By bin, it has the chip's DMA traffic in GB/s, its mask utilisation, and the shares of the Cubes' peak
    that the kernel asks for and that whole fractals take.
    """
    groups = core_groups(run)
    activities = [_activity(run, asked, group.cores) for group in groups]
    flows = {name: halved(sum(each.flows[name] for each in activities)) for name in activities[0].flows}  # type: ignore[arg-type]
    with np.errstate(invalid="ignore", divide="ignore"):
        mask = np.where(flows["total_lanes"] > 0, flows["active_lanes"] / flows["total_lanes"], np.nan)
    of_cubes = {
        name: np.minimum(flows[f"cube_{name}_us"] / groups[0].on_chip, 1).astype(np.float32)
        for name in ("asked", "fractals") * groups[0].is_cube
    }
    return _shares(*activities) | {
        "firstCores": [core for each in activities for core in each.first_core.tolist()],
        "loaded": (flows["bytes_in"] / 1000).astype(np.float32),
        "stored": (flows["bytes_out"] / 1000).astype(np.float32),
        "mask": np.minimum(mask, 1).astype(np.float32),
        **of_cubes,
    }


def one_core(run: Record, asked: Question) -> dict[str, Any]:
    """By pipe and bin, with the line that each is on; and its single instructions, where they are few."""
    core = asked.core or 0
    activity = _activity(run, asked, range(core, core + 1))
    # Of two halves of a bin, the one with more work names it.
    weight = (2 * activity.busy + (activity.waiting > 0) / 1024).reshape(-1, asked.bins, 2)
    halves = activity.place.reshape(weight.shape)
    place = np.take_along_axis(halves, weight.argmax(axis=2)[..., None], 2)[..., 0]
    return _shares(activity) | {
        "core": core,
        "place": np.where(weight.any(axis=2), place, -1).astype(np.int32),
        "rows": in_view(run, core, asked.window),
    }


def critical_path(run: Record, asked: Question) -> dict[str, Any]:
    binned = path_bins(run, asked.window, asked.bins)
    return {
        "lanes": 1,
        "busy": _bytes(binned.shares),
        **{name: getattr(binned, name).astype(np.int32) for name in ("core", "cause")},
        "place": binned.line.astype(np.int32),
    }


def _activity(run: Record, asked: Question, cores: range | NDArray[np.int64]) -> Activity:
    """At twice the bins, for `halved`."""
    lines = form_lines(run.trace)[0]
    is_line = asked.place is not None and asked.place < len(lines)
    picked = forms_under(run.trace, lines[asked.place or 0] if is_line else ("", 0))
    return Activity(run, asked.window, 2 * asked.bins, cores, min(asked.lanes, len(cores)), picked)


def _shares(*activities: Activity) -> dict[str, Any]:
    planes = {
        name: np.concatenate([getattr(each, name) for each in activities], axis=1)
        for name in ("busy", "waiting", "contended", "crossed", "picked")
    }
    shares = {name: _bytes(halved(plane)) for name, plane in planes.items() if plane.any()}
    return {"lanes": planes["busy"].shape[1], **shares}


def _bytes(shares: NDArray[Any]) -> NDArray[np.uint8]:
    """Only nothing is zero."""
    return np.ceil(np.minimum(shares, 1) * 255 - 1e-6).astype(np.uint8)
