"""Controls that edit the launch file."""

import contextlib
import tomllib
from collections.abc import Callable, Mapping
from typing import Any

import streamlit as st

from npuscope.formats.shapes import refuse_ambiguous, spelled_out
from npuscope.recipes.launchfile.draft import Changes
from npuscope.recipes.launchfile.fitting import Fit, find
from npuscope.recipes.launchfile.schema import Key
from npuscope.support.errors import Error, InputError
from pages.sidebar.bench import state
from pages.widgets.text import plain


def control(
    widget: Callable[..., Any],
    name: str,
    label: str,
    shown: Any,
    changes: Callable[[Any], Changes],
    fit: Fit | None = None,
    help: str | None = None,
    **options: Any,
) -> None:
    """Draw any Streamlit input with the value `shown`. A change also writes down what `fit` made up."""
    key = f"bench-{name}"

    def changed() -> None:
        given = st.session_state[key]
        try:
            # In the launch file, 524,288 would be a list.
            if isinstance(given, str) and spelled_out(given) != given:
                refuse_ambiguous(given)
        except InputError as problem:
            st.toast(plain(problem), icon=":material/block:", duration="long")
        else:
            state.edit(changes(given), fit)

    st.session_state[key] = shown
    widget(label, key=key, on_change=changed, help=help, **options)


def attempt(work: Callable[[], Any]) -> Any:
    """A control stays, to be corrected, when its value cannot be worked out."""
    with contextlib.suppress(Error):
        return work()
    return None


def parameter_key(data: Mapping[str, Any], name: str) -> Key:
    """Where a parameter's value is written."""
    key = ("parameters", name)
    return (*key, "default") if isinstance(find(data, key), Mapping) else key


def as_text(value: Any) -> str:
    """A value of the launch file as a text box shows it."""
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(as_text, value))}]"
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def from_text(text: str, blank: Any = None) -> Any:
    """What was typed, as a launch file holds it: a number, a bool, a list, or else arithmetic."""
    with contextlib.suppress(ValueError, RecursionError):
        value = tomllib.loads(f"value = {text}")["value"]
        if isinstance(value, int | float | list):
            return value
    return text.strip() or blank
