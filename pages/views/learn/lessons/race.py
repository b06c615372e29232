"""A race between two pipes, and its fix."""

import pandas as pd
import plotly.graph_objects as go

from npuscope.analysis.wording import format_time
from npuscope.charts import theme
from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.lesson import Answer, ChartLesson, Runs
from pages.views.learn.subjects import Own
from pages.views.learn.wording import Words


class Race(ChartLesson):
    name = "race"
    values = options = ("nothing", "vector-barrier", "flag", "full-barrier")
    """In the order of the kernel's `sync`."""
    terms = ("race", "flag", "barrier", "checker", "sync_all")
    pages = ("checks", "timeline", "step", "workbench")
    shows_findings = True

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

    def reading(self, run: Run, say: Words) -> str:
        races, time = _races(run), format_time(run.time_us)
        if races.empty:
            return say("clean", time=time)
        race = races.iloc[0]
        return say("racing", line=race["line"], other_line=race["other_line"], time=time)

    def picture(self, runs: Runs, value: str, say: Words) -> go.Figure:
        """The pipes, with a line from the end of each tile's load to the start of its Add."""
        run = runs[value]
        figure = figures.pipe_lanes(run, max(each.time_us for each in runs.values()), say)
        work = figures.work_of(run)
        loaded = work[work["pipe"] == "mte2"]["end_us"]
        added = work[work["pipe"] == "vector"]["start_us"]
        for load_end, add_start in zip(loaded, added, strict=True):
            colour = theme.ALERT if add_start < load_end else theme.MUTED
            tail = {"ax": load_end, "ay": 0.28, "axref": "x", "ayref": "y"}
            figure.add_annotation(x=add_start, y=0.72, arrowcolor=colour, arrowhead=2, arrowwidth=1.5, **tail)
        if added.iloc[0] < loaded.iloc[0]:
            note = {"text": say("too_early"), "font_color": theme.ALERT, "xanchor": "left", "xshift": 6}
            figure.add_annotation(x=run.time_us, y=0.5, showarrow=False, **note)
        return figure

    def fault(self, run: Run, say: Words) -> str | None:
        return None if _races(run).empty else say("fault")


def _races(run: Run) -> pd.DataFrame:
    return run.findings[run.findings["kind"] == "race"]
