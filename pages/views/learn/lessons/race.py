"""A race between two pipes, and its fix."""

from typing import ClassVar

import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.wording import format_time
from npuscope.charts import theme
from npuscope.run import Run
from npuscope.support.translation import marked, tr, trp
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs
from pages.views.learn.subjects import Own


class Race(ChartLesson):
    name = "race"
    values = options = ("nothing", "vector-barrier", "flag", "full-barrier")
    """In the order of the kernel's `sync`."""
    terms = ("race", "flag", "barrier", "checker", "sync_all")
    pages = ("checks", "timeline", "step", "workbench")
    shows_findings = True

    short = marked("A race and its fix")
    title = marked("Pipes do not wait for each other unless you say so")
    intro = marked(
        "Your code says “load, then add”, but the two orders go to different pipes. With nothing between "
        "them, the Add may read UB before the data is there. That is a **race**, and on a chip it can "
        "pass a test and fail the next day.\n\n"
        "Queues set the signals for you. This kernel has none, so it must use a **flag** or a "
        "**barrier**. The simulator's output is right either way; its **checker** looks for the missing "
        "order itself."
    )
    question = marked("What is the fastest safe thing to put between the load and the Add?")
    result = marked(
        "“{option}”, at {time}. The checker passes {safe} of the {all}, and the slowest of those takes "
        "{slowest}."
    )
    why = marked(
        "A barrier on one pipe orders only that pipe. A flag makes one pipe wait for another. A barrier "
        "on all pipes stops everything."
    )
    control = marked("Between the load and the Add")
    picture_title = marked("From the end of each load to the start of its Add")
    comparison_title = marked("Every choice")
    value_labels: ClassVar = {
        "nothing": marked("Nothing"),
        "vector-barrier": marked("Vector barrier"),
        "flag": marked("Flag"),
        "full-barrier": marked("Full barrier"),
    }

    def subject(self, value: str) -> Own:
        return Own("race", {"sync": self.values.index(value)})

    def answer(self, runs: Runs) -> Answer:
        safe = {value: run.time_us for value, run in runs.items() if _races(run).empty}
        fastest = min(safe, key=safe.__getitem__)
        facts = {
            "safe": len(safe),
            "all": len(runs),
            "time": format_time(safe[fastest]),
            "slowest": format_time(max(safe.values())),
        }
        return Answer(fastest, facts)

    def reading(self, run: Run) -> str:
        races, time = _races(run), format_time(run.time_us)
        if races.empty:
            return tr(":green[**No race.**] Every Add waits for its load. Predicted **{time}**.", time=time)
        race = races.iloc[0]
        return tr(
            ":red[**A race:**] line {line} may read what line {other_line} is still loading. Predicted "
            "{time}.",
            line=race["line"],
            other_line=race["other_line"],
            time=time,
        )

    def picture(self, runs: Runs, value: str) -> go.Figure:
        """The pipes, with a line from the end of each tile's load to the start of its Add."""
        run = runs[value]
        figure = figures.pipe_lanes(run, max(each.time_us for each in runs.values()))
        work = figures.work_of(run)
        loaded = work[work["pipe"] == "mte2"]["end_us"]
        added = work[work["pipe"] == "vector"]["start_us"]
        for load_end, add_start in zip(loaded, added, strict=True):
            colour = theme.ALERT if add_start < load_end else theme.MUTED
            tail = {"ax": load_end, "ay": 0.28, "axref": "x", "ayref": "y"}
            figure.add_annotation(x=add_start, y=0.72, arrowcolor=colour, arrowhead=2, arrowwidth=1.5, **tail)
        if added.iloc[0] < loaded.iloc[0]:
            note = {
                "text": tr("The Add starts before its data arrives"),
                "font_color": theme.ALERT,
                "xanchor": "left",
                "xshift": 6,
            }
            figure.add_annotation(x=0, y=1.5, showarrow=False, **note)
        return figure

    def fault(self, run: Run) -> str | None:
        return None if _races(run).empty else trp("lesson", "race")


def _races(run: Run) -> pd.DataFrame:
    return run.findings[run.findings["kind"] == "race"]
