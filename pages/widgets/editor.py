"""A code editor with marks. All that knows of streamlit-ace is here and in editor.js."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import streamlit as st
from streamlit_ace import st_ace

from npuscope.support.translation import tr

_STYLE, _SCRIPT = (Path(__file__).with_suffix(suffix).read_text("utf-8") for suffix in (".css", ".js"))


class Mark(NamedTuple):
    """A message on a line. `severity` is error, warning or note."""

    line: int
    severity: str
    message: str


class Follow(NamedTuple):
    """A click on a timeline's instruction from `file` leads to its line.

    That happens in the browser, unless another text is open: then `reopen` is called with the line.
    """

    file: str
    reopen: Callable[[int], None] | None


@dataclass
class _Buffer:
    """What the browser's editor holds. It takes text only when it is made, so other text needs a new one."""

    text: str = ""
    revision: int = 0
    sent: str | None = None


def typed(name: str) -> str | None:
    """The text of the editor `name`, if the user has changed it since this was last asked."""
    buffer = _buffer(name)
    sent = st.session_state.get(_key(name))
    if sent is None or sent == buffer.sent:
        return None
    buffer.text = buffer.sent = sent
    return sent


def editor(name: str, text: str, language: str, height: int, readonly: bool = False) -> None:
    """Show `text`, which is python, c_cpp or toml. Ask `typed` for changes, before anything uses them."""
    buffer = _buffer(name)
    if text != buffer.text or _key(name) not in st.session_state:
        buffer.text = buffer.sent = text
        buffer.revision += 1
    with st.container(key="editor", height=height + 2, border=False, gap=None):
        st_ace(
            text,
            height=height,
            language=language,
            theme="textmate",
            font_size=12,
            wrap=True,
            readonly=readonly,
            auto_update=True,
            key=_key(name),
        )
        _script(key="editor-theme", data={"style": _STYLE, "label": tr("Code editor")})


def set_marks(marks: Sequence[Mark], go_to: tuple[int, int, bool] | None, follow: Follow) -> None:
    """Mark the editor's lines. `go_to` is a line, a number that tells requests apart, and whether to focus.

    It is apart from `editor` so that marks can follow a run that the editor does not wait for.
    """

    def clicked() -> None:
        if follow.reopen and isinstance(line := st.session_state["editor-marks"].get("line"), int):
            follow.reopen(line)

    data = {"marks": list(map(list, marks)), "goTo": go_to, "file": follow.file, "isOpen": not follow.reopen}
    _script(key="editor-marks", data=data, on_line_change=clicked)


def _script(**options: Any) -> None:
    st.components.v2.component("npuscope.editor", js=_SCRIPT)(**options)


def _buffer(name: str) -> _Buffer:
    return st.session_state.setdefault(f"buffer-{name}", _Buffer())


def _key(name: str) -> str:
    return f"ace-{name}-{_buffer(name).revision}"
