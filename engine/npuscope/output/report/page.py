"""The report: one HTML file with its charts and their library inside. No part of it grows with the run."""

import base64
import hashlib
import json
from collections.abc import Iterator, Mapping
from importlib.metadata import version
from typing import Any

import plotly.graph_objects as go
from markupsafe import Markup
from plotly.offline import get_plotlyjs

from npuscope.analysis.buffers import memories_of
from npuscope.analysis.cores import core_groups, core_title, pipes_of
from npuscope.analysis.summary import share_estimated
from npuscope.analysis.tables import line_table, lines_per_core
from npuscope.charts import critical, memory, theme
from npuscope.charts.gantt import gantt
from npuscope.explain.advice import advice_table
from npuscope.explain.path import CAUSES, path_table, source_text
from npuscope.explain.roofline import roofline
from npuscope.formats.shapes import shape_text
from npuscope.judging.correctness import judge
from npuscope.judging.findings import finding_table, standing
from npuscope.machine.architecture import Memory
from npuscope.output.report import facts
from npuscope.record import Record
from npuscope.support.limits import Limits
from npuscope.timing.chip import FIGURES, Evidence

_MOST_ROWS = 40
_MOST_STRETCHES = 10
_MOST_SOURCE = 200_000
_MOST_PRINTED = 20_000
_LARGEST_CHART = 2_500_000
_MAIN_FIGURES = ("cores", "mhz", "ub_bytes", "hbm_gb_s", "l2_bytes")
_CUBE_FIGURES = ("l1_bytes", "l0a_bytes", "l0b_bytes", "l0c_bytes", "cube_macs")


def report_html(run: Record, limits: Limits | None = None) -> str:
    """`limits` bound the reruns that advice takes."""
    charts, memories = {"timeline": _timeline(run)}, []
    for each in (each for group in core_groups(run) for each in memories_of(run.trace, group.cores[0])):
        occupied, name = memory.occupancy_in_view(run, memory=each), each.name.lower()
        charts[f"{name}-curve"] = memory.ub_curve(run, occupied=occupied)
        if len(occupied.buffers):
            charts[f"{name}-map"] = memory.ub_map(run, occupied=occupied)
        title = "Unified Buffer (UB)" if each is Memory.UB else each.title
        memories.append({"name": name, "title": title, "core": core_title(run.trace, occupied.core)})
    if run.finished:
        charts["path"] = critical.path_chart(run)
    scripts = [get_plotlyjs(), _asset("report.js")]
    advice = advice_table(run, limits)
    findings = finding_table(run).head(_MOST_ROWS).to_dict("records")
    return facts.render(
        "report.html",
        run=run,
        version=version("npuscope"),
        subject=facts.subject(run),
        headline=facts.headline(run),
        figures=facts.figures(run),
        charts={name: _as_json(figure) for name, figure in charts.items()},
        memories=memories,
        lines=_lines(run),
        all_lines=len(line_table(run)),
        estimated_share=share_estimated(run),
        roofline=roofline(run) if run.finished else None,
        path=path_table(run).fillna({"line": 0}).head(_MOST_STRETCHES).to_dict("records"),
        advice=advice.head(_MOST_ROWS).to_dict("records"),
        correctness=judge(run),
        all_findings=len(finding_table(run)),
        findings=[
            each | {"source": source_text(run.trace, each["file"], each["line"]), "standing": standing(each)}
            for each in findings
        ],
        settings=_settings(run),
        sources=list(_sources(run)),
        printed=Markup.escape(run.trace.printed[:_MOST_PRINTED]),
        printed_is_cut=len(run.trace.printed) > _MOST_PRINTED,
        most_rows=_MOST_ROWS,
        causes=CAUSES,
        place_names=critical.PLACE_NAMES,
        place_colours=critical.PLACE_COLOURS,
        pipes=[pipe.key for pipe in pipes_of(run)],
        style=Markup(_asset("report.css")),
        scripts=map(Markup, scripts),
        script_hashes=Markup(" ".join(map(_hash, scripts))),
    )


def _timeline(run: Record) -> go.Figure:
    """Unlike the app, the file has no finer picture to show on zooming in."""
    figure = gantt(run, height=560)
    for label in figure.layout.annotations:
        label.text = label.text.replace("; drag to see each one", ", drawn in bins")
    return figure


def _asset(name: str) -> str:
    return (facts.FOLDER / name).read_text("utf-8")


def _hash(script: str) -> str:
    """By which the page's security policy lets this script run, and no other."""
    return f"'sha256-{base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()}'"


def _as_json(figure: go.Figure) -> Markup | None:
    """Safe inside a script element. None for a chart that thousands of buffers, say, have made too large."""
    text = json.dumps(json.loads(figure.to_json()), separators=(",", ":")).replace("<", "\\u003c")
    return Markup(text) if len(text) <= _LARGEST_CHART else None


def _lines(run: Record) -> list[dict[Any, Any]]:
    """The lines that take most time, in source order."""
    lines = lines_per_core(run)
    table = lines.assign(total_us=lines["busy_us"] + lines["wait_us"])
    table = table.nlargest(_MOST_ROWS, "total_us").sort_index()
    return table.assign(longest_us=table["total_us"].max() or 1.0).to_dict("records")


def _settings(run: Record) -> dict[str, Mapping[str, Any]]:
    chip, evidence = run.chip, dict(run.chip.evidence)
    main = _MAIN_FIGURES + _CUBE_FIGURES * run.trace.mix.cubes
    shown = [key for key in FIGURES if key in main or evidence.get(key) == Evidence()]
    launch = {"kernel": run.name, "blocks": run.trace.blocks, "L2": run.l2, "startup": run.startup}
    return {
        "Launch": launch | {name: value for name, value in run.knobs.items() if value is not None},
        "Tensors": {each.name: f"{shape_text(each.shape)} {each.dtype}" for each in run.trace.tensors},
        "Tiling": run.tiling,
        "Chip": {"name": chip.title} | {key: _figure(getattr(chip, key), FIGURES[key].unit) for key in shown},
    }


def _figure(value: float, unit: str) -> str:
    return theme.format_bytes(value) if unit == "B" else f"{value:,g} {unit}".strip()


def _sources(run: Record) -> Iterator[tuple[str, Markup, bool]]:
    """Each file that fits, busiest first, with numbered lines and whether it is cut short."""
    busy, room = line_table(run).groupby("file")["busy_us"].sum(), _MOST_SOURCE
    for file in sorted(run.trace.sources, key=lambda file: -busy.get(file, 0))[:_MOST_ROWS]:
        lines = run.trace.sources[file][: room + 1].removesuffix("\n").split("\n")
        text = "\n".join(f"{number:4}  {line}" for number, line in enumerate(lines, 1))
        yield file, Markup.escape(text[:room]), len(text) > room
        if (room := room - len(text)) <= 0:
            return
