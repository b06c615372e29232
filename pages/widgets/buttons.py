"""Buttons that change settings, and buttons that give a file."""

from collections.abc import Mapping
from typing import Any

import streamlit as st

from pages.state import settings


def setting_button(
    label: str, key: str, changes: Mapping[str, object], help: str | None = None, **options: Any
) -> None:
    st.button(label, key, help, on_click=settings.update, kwargs=dict(changes), **options)


def download_button(label: str, data: Any, file: str, help: str | None = None, **options: Any) -> None:
    """`data` may be a function, which only a click calls. A click does not redraw the page."""
    icon = ":material/download:"
    st.download_button(label, data, file, help=help, icon=icon, on_click="ignore", **options)
