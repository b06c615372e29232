"""What every lesson has. Results are never written in its words: they fill the fields, from the runs."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from typing import Any, ClassVar, NamedTuple

import plotly.graph_objects as go
import streamlit as st

from npuscope.run import Run
from npuscope.support.translation import tr
from pages.views.learn import figures
from pages.views.learn.subjects import Subject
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

    short: str
    title: str
    intro: str
    question: str
    result: str
    """This, `intro` and `question` take the answer's facts. All words are `marked`."""
    why: str
    control: str
    value_labels: ClassVar[Mapping[Any, str]] = {}
    option_labels: ClassVar[Mapping[Any, str]] = {}

    @abstractmethod
    def subject(self, value: Any) -> Subject:
        """What to run at a value of the control."""

    @abstractmethod
    def answer(self, runs: Runs) -> Answer: ...

    @abstractmethod
    def reading(self, run: Run) -> str:
        """One sentence on the run at the control's value."""

    @abstractmethod
    def draw(self, runs: Runs, value: Any, revealed: bool) -> None:
        """Show the run at `value`, and once the answer is revealed, what decides it."""

    def value_label(self, value: Any) -> str:
        return f"{value:,}" if isinstance(value, int) else tr(self.value_labels[value])

    def option_label(self, option: Any) -> str:
        return tr(self.option_labels[option]) if self.option_labels else self.value_label(option)


class ChartLesson(Lesson):
    """A chart of one run, beside a chart of all the runs that stays covered until the learner predicts."""

    picture_title: str
    comparison_title: str

    @abstractmethod
    def picture(self, runs: Runs, value: Any) -> go.Figure: ...

    def comparison(self, runs: Runs, value: Any) -> go.Figure:
        labelled = {self.value_label(each): run for each, run in runs.items()}
        faults = {label: fault for label, run in labelled.items() if (fault := self.fault(run))}
        return figures.time_bars(labelled, self.value_label(value), tr(self.control), faults)

    def fault(self, run: Run) -> str | None:
        """What the comparison says is wrong with a run."""
        return None

    def draw(self, runs: Runs, value: Any, revealed: bool) -> None:
        left, right = st.columns([3, 2], gap="medium")
        with left:
            section(tr(self.picture_title))
            chart(self.picture(runs, value), "lesson-picture", alt=tr(self.picture_title))
        with right:
            section(tr(self.comparison_title))
            if revealed:
                chart(self.comparison(runs, value), "lesson-comparison", alt=tr(self.comparison_title))
            else:
                covered = tr("Make your prediction to uncover this.")
                st.html(f"<div class='lesson-covered'><b>?</b>{covered}</div>")


def nearest_factor(factor: float, options: Iterable[float]) -> float:
    return min(options, key=lambda option: abs(math.log(option / factor)))


def format_factor(factor: float) -> str:
    return f"{factor:.1f}×"
