"""A core and its four pipes."""

from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from pages.views.learn.diagram import diagram
from pages.views.learn.lesson import Answer, Lesson, Runs
from pages.views.learn.subjects import Own
from pages.views.learn.wording import Words


class Pipes(Lesson):
    name = "pipes"
    values = (1, 4, 8, 16)
    options = ("scalar", "mte2", "vector", "mte3")
    asked = 1
    terms = ("kernel", "core", "pipe", "gm", "ub")
    pages = ("timeline", "step", "workbench")

    def subject(self, value: int) -> Own:
        return Own("stream", {"adds": value})

    def answer(self, runs: Runs) -> Answer:
        run = runs[self.asked]
        busy = run.summary()["busy_us"]
        busiest = max(busy, key=busy.get)
        facts = {
            "pipe": Pipe[busiest.upper()].title,
            "busy": format_time(busy[busiest]),
            "time": format_time(run.time_us),
            "vector_share": format_percent(busy["vector"] / run.time_us),
            "ub": format_bytes(run.chip.ub_bytes),
        }
        return Answer(busiest, facts)

    def reading(self, run: Run, say: Words) -> str:
        return say(
            "reading", tiles=len(run.tiles), instructions=len(run.trace), time=format_time(run.time_us)
        )

    def draw(self, runs: Runs, value: int, revealed: bool, say: Words) -> None:
        diagram(runs[value], revealed, say)
