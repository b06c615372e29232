"""What every lesson has. Its words are the table of its name in each file of `words/`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from npuscope.run import Run
from pages.views.learn import figures
from pages.views.learn.subjects import Subject
from pages.views.learn.wording import Words
from pages.widgets.chart import chart
from pages.widgets.text import section

Runs = Mapping[Any, Run]
"""A lesson's run at each value of its control."""


class Answer(NamedTuple):
    """The option that the runs bear out, and the facts that fill in the lesson's words."""

    option: Any
    facts: Mapping[str, object]


class Lesson(ABC):
    """One control, one question, and an answer that comes from the runs."""

    name: str
    values: tuple[Any, ...]
    """Of the control, which starts at the first."""
    options: tuple[Any, ...]
    """What the learner may predict."""
    asked: Any = None
    """The value that a prediction moves the control to. None where the options are values themselves."""
    terms: tuple[str, ...]
    """Entries of the glossary."""
    pages: tuple[str, ...]
    """Those worth opening on this run."""
    shows_findings = False

    @abstractmethod
    def subject(self, value: Any) -> Subject:
        """What to run at a value of the control."""

    @abstractmethod
    def answer(self, runs: Runs) -> Answer: ...

    @abstractmethod
    def reading(self, run: Run, say: Words) -> str:
        """One sentence on the run at the control's value."""

    @abstractmethod
    def draw(self, runs: Runs, value: Any, revealed: bool, say: Words) -> None:
        """Show the run at `value`, and once the answer is revealed, what decides it."""

    def value_label(self, value: Any, say: Words) -> str:
        return f"{value:,}" if isinstance(value, int) else say.under("values")(value)

    def option_label(self, option: Any, say: Words) -> str:
        return say.under("options")(option) if "options" in say.table else self.value_label(option, say)


class ChartLesson(Lesson):
    """A chart of one run, beside a chart of all the runs that stays covered until the learner predicts."""

    @abstractmethod
    def picture(self, runs: Runs, value: Any, say: Words) -> go.Figure: ...

    def comparison(self, runs: Runs, value: Any, say: Words) -> go.Figure:
        labelled = {self.value_label(each, say): run for each, run in runs.items()}
        faults = {label: fault for label, run in labelled.items() if (fault := self.fault(run, say))}
        return figures.time_bars(labelled, self.value_label(value, say), say, faults)

    def fault(self, run: Run, say: Words) -> str | None:
        """What the comparison says is wrong with a run."""
        return None

    def draw(self, runs: Runs, value: Any, revealed: bool, say: Words) -> None:
        left, right = st.columns([3, 2], gap="medium")
        with left:
            section(say("picture"))
            chart(self.picture(runs, value, say), "lesson-picture", alt=say("picture"))
        with right:
            section(say("comparison"))
            if revealed:
                chart(self.comparison(runs, value, say), "lesson-comparison", alt=say("comparison"))
            else:
                st.html(f"<div class='lesson-covered'><b>?</b>{say('covered')}</div>")


def nearest_factor(factor: float, options: Iterable[float]) -> float:
    return min(options, key=lambda option: abs(math.log(option / factor)))


def format_factor(factor: float) -> str:
    return f"{factor:.1f}×"
