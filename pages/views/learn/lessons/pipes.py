"""A core and its four pipes."""

from typing import ClassVar

from npuscope.analysis.wording import format_bytes, format_percent, format_time
from npuscope.machine.architecture import Pipe
from npuscope.run import Run
from npuscope.support.translation import marked, tr
from pages.views.learn.diagram import diagram
from pages.views.learn.lesson import Answer, Lesson, Runs
from pages.views.learn.subjects import Own


class Pipes(Lesson):
    name = "pipes"
    values = (1, 4, 8, 16)
    options = ("scalar", "mte2", "vector", "mte3")
    asked = 1
    terms = ("kernel", "core", "pipe", "gm", "ub")
    pages = ("timeline", "step", "workbench")

    short = marked("A core and its pipes")
    title = marked("A core is four workers at one small bench")
    intro = marked(
        "An Ascend NPU has dozens of **cores**. Your tensors lie outside them, in global memory "
        "(**GM**), but a core can compute only on what is in its own {ub} Unified Buffer (**UB**).\n\n"
        "So four **pipes** split the job. **MTE2** loads a piece of the data, a *tile*. **Vector** "
        "computes on it, and **MTE3** stores the result. **Scalar** runs ahead through your code, "
        "handing out the orders. Below, one core adds two tensors, slowed down millions of times."
    )
    question = marked("For z = x + y, with one Add on each tile, which pipe works longest?")
    result = marked("{pipe} works for {busy} of the {time}. The arithmetic fills {vector_share} of the run.")
    why = marked(
        "Moving a value can cost more than computing on it. Give each tile more Adds, and watch which "
        "pipe takes over."
    )
    control = marked("Adds on each tile")
    option_labels: ClassVar = {"scalar": "Scalar", "mte2": "MTE2", "vector": "Vector", "mte3": "MTE3"}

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

    def reading(self, run: Run) -> str:
        return tr(
            "{tiles} tiles take {instructions} instructions and a predicted **{time}**.",
            tiles=len(run.tiles),
            instructions=len(run.trace),
            time=format_time(run.time_us),
        )

    def draw(self, runs: Runs, value: int, revealed: bool) -> None:
        diagram(runs[value], revealed)
