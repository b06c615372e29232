"""What a lesson runs, and how the same run becomes the one that the other pages show."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.formats.shapes import Shape, shape_text
from npuscope.operators.profiling import open_operator
from npuscope.recipes.launchfile import Access, LaunchFile, open_launch
from npuscope.recipes.launchfile.draft import Changes, Draft
from npuscope.service.bench import Bench
from npuscope.service.request import Request
from npuscope.support.translation import tr
from pages.sidebar.bench import state
from pages.state import audience, settings

_KEPT_SETTINGS = ("lang", "learn.", "start", "draft", "shelf")
"""Whatever else was set before might change the run."""


@dataclass(frozen=True)
class BuiltIn:
    """A built-in operator on seeded inputs. It runs as in a loop, so that no cold start blurs the lesson."""

    name: str
    shape: Shape
    knobs: Mapping[str, Any]

    def request(self) -> Request:
        recipe = open_operator(self.name, shape=self.shape).changed(self.knobs, startup="loop")
        return Request(recipe, audience.limits(), ("lesson", repr(self)))

    def make_current(self) -> None:
        _clear_settings()
        settings.update(op=self.name, shape=shape_text(self.shape), startup="loop", **self.knobs)


@dataclass(frozen=True)
class Own:
    """A launch file of `kernels/`, with other values for some of its parameters."""

    name: str
    knobs: Mapping[str, Any]

    def request(self) -> Request:
        return Request(_launch(self.name).changed(self.knobs), audience.limits(), ("lesson", repr(self)))

    def make_current(self) -> None:
        edits: Changes = {("parameters", name, "default"): value for name, value in self.knobs.items()}
        draft = Draft.of(_launch(self.name)).edited(edits)
        _clear_settings()
        # The reference is ours, so it may run for anyone.
        bench = Bench(draft, Access(trusted=frozenset({draft.reference or ""})))
        state.begin(bench.opened(tr("the lesson's {kernel}", kernel=self.name)))


Subject = BuiltIn | Own


@cache
def _launch(name: str) -> LaunchFile:
    return open_launch(Path(__file__).parent / "kernels" / f"{name}.toml")


def _clear_settings() -> None:
    settings.reset(name for name in st.query_params if not name.startswith(_KEPT_SETTINGS))
