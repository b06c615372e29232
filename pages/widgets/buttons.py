"""Buttons that change settings, and buttons that give a file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import streamlit as st

from npuscope.support.translation import speaking
from pages.state import settings

DOWNLOAD_SCRIPT = Path(__file__).with_name("download.js").read_text("utf-8")
"""For the shell to load once."""


def setting_button(
    label: str, key: str, changes: Mapping[str, object], help: str | None = None, **options: Any
) -> None:
    st.button(label, key, help, on_click=settings.update, kwargs=dict(changes), **options)


def download_button(label: str, data: Any, file: str, help: str | None = None, **options: Any) -> None:
    """`data` may be a function, which only a click calls, in English: files are the same for all readers.

    A click does not redraw the page, but waits for the redraw that a box just typed in brings.
    """
    if callable(data):
        data = speaking("en")(data)
    st.download_button(label, data, file, help=help, icon=":material/download:", on_click="ignore", **options)
