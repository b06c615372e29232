"""A diagram of one core that the browser plays from the trace, beside the kernel's source."""

from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from npuscope.charts import theme
from npuscope.charts.activity import Activity
from npuscope.machine.trace import split_gm
from npuscope.machine.views import SRC2, views_of
from npuscope.run import Run
from npuscope.support.translation import tr, trp
from pages.views.learn.figures import roles, work_of
from pages.widgets.listing import highlighted

_HERE = Path(__file__)
_SHEETS = (
    _HERE.parents[1] / "hans/player.css",
    _HERE.parents[2] / "widgets/listing.css",
    _HERE.with_suffix(".css"),
)
_STYLE = "".join(sheet.read_text("utf-8") for sheet in _SHEETS)
_MARKUP, _SCRIPT = (_HERE.with_suffix(suffix).read_text("utf-8") for suffix in (".html", ".js"))
_MOMENTS = 600


def diagram(run: Run, shows_lanes: bool) -> None:
    """For a run of one core and one source file. `shows_lanes` adds each pipe's whole timeline."""
    words = roles() | {
        "core": tr("One vector core"),
        "gm": tr("Global memory"),
        "ub": tr("Unified Buffer"),
        "tile": tr("tile {tile}"),
        "idle": trp("lesson", "idle"),
        "waiting": trp("lesson", "waiting"),
        "busy": trp("lesson", "working"),
        "play": tr("Play"),
        "pause": tr("Pause"),
        "replay": tr("Replay"),
        "time": tr("Predicted time"),
    }
    component = st.components.v2.component("npuscope.core_diagram", html=_MARKUP, css=_STYLE, js=_SCRIPT)
    component(key="core-diagram", data=scene(run) | {"words": words, "showsLanes": shows_lanes})


def scene(run: Run) -> dict[str, Any]:
    """What the diagram shows. A place is a buffer's name, or a tensor's name and a tile, as in `x 2`."""
    jobs = _jobs(run)
    ((file, source),) = run.trace.sources.items()
    lines = run.instructions["line"]
    loop = lines.min() - 1
    return {
        "duration": run.time_us,
        "tiles": len(run.tiles),
        "tensors": [{"name": each.name, "written": each.written} for each in run.trace.tensors],
        "buffers": [
            {"name": run.trace.sites[each["site"]].name, "size": theme.format_bytes(each["bytes"])}
            for each in run.trace.buffers
        ],
        "pipes": _pipes(run),
        "jobs": jobs,
        "source": list(enumerate(highlighted(file, source), 1))[loop - 1 : lines.max()],
    }


def _jobs(run: Run) -> list[dict[str, Any]]:
    """Each instruction that moves or computes data, with the places that it reads and the one it writes."""
    trace, jobs = run.trace, []

    def buffer_at(address: int) -> str:
        index = np.searchsorted(trace.buffers["address"], address, side="right") - 1
        return trace.sites[trace.buffers["site"][index]].name

    for each in work_of(run).reset_index().to_dict("records"):
        target, *sources = views_of(trace, trace.form[each["row"]])[:SRC2]
        reads = [buffer_at(source.start) for source in sources if source.nbytes]
        in_gm = f"{trace.tensors[split_gm(trace.address[each['row']])[0]].name} {each['tile']}"
        jobs.append(
            {name: each[name] for name in ("pipe", "op", "tile", "line")}
            | {
                "start": each["start_us"],
                "end": each["end_us"],
                "reads": [in_gm] if each["bytes_in"] else reads,
                "writes": in_gm if each["bytes_out"] else buffer_at(target.start),
            }
        )
    return jobs


def _pipes(run: Run) -> dict[str, Any]:
    """Each pipe's state at evenly spaced moments, and its busy time."""
    activity = Activity(run, (0.0, run.time_us), _MOMENTS, range(1), 1, np.zeros(len(run.trace.forms), bool))
    busy_us = run.summary()["busy_us"]
    pipes = {}
    for pipe in run.trace.pipes:
        # A pipe may wait to start one copy while another is under way. That counts as work.
        shares = [activity.busy[pipe, 0] > 0.5, activity.waiting[pipe, 0] > 0.5]
        pipes[pipe.key] = {
            "name": pipe.title,
            "colour": pipe.colour,
            "states": np.select(shares, ["busy", "waiting"], "idle").tolist(),
            "busy": theme.format_time(busy_us[pipe.key]),
        }
    return pipes
