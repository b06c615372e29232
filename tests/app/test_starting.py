"""The page that shows while the engine is compiled."""

import subprocess
import sys

import pytest
from streamlit.delta_generator import DeltaGenerator
from streamlit.testing.v1 import AppTest

from app_driver import PATIENCE_S
from npuscope.support import warming
from paths import ROOT


class Compiler(warming.Warming):
    """Gets through one more of its three parts each time that it is asked whether it has finished."""

    @property
    def holds_up_first_chart(self):
        self.asked = getattr(self, "asked", 0) + 1
        self.planned, self.done = frozenset("abc"), frozenset("abc"[: self.asked // 4])
        return len(self.done) < 3


def script():
    import app

    app.draw()


@pytest.mark.parametrize(("language", "words"), [("en", "2 of 3 parts"), ("zh", "2/3")])
def test_it_counts_what_is_compiled_and_then_gives_way_to_a_result(monkeypatch, language, words):
    shown, progress = [], DeltaGenerator.progress
    monkeypatch.setattr(warming, "begin", Compiler)
    monkeypatch.setattr("pages.shell.starting._REDRAW_S", 0)
    monkeypatch.setattr(
        DeltaGenerator, "progress", lambda *given: shown.append(given[1:]) or progress(*given)
    )
    app = AppTest.from_function(script, default_timeout=PATIENCE_S)
    app.query_params["lang"] = language
    assert not app.run().exception
    assert any(share == 2 / 3 and words in text for share, text in shown)
    assert app.header and app.metric and not app.get("progress")


def test_the_server_starts_without_the_engine():
    check = "import sys, app; print(*{'numba', 'pandas'} & sys.modules.keys())"
    assert subprocess.check_output([sys.executable, "-c", check], text=True, cwd=ROOT).split() == []
