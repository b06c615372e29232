"""An uploader whose files go to disk. Streamlit itself would keep them in memory."""

from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakSet

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.service.uploads import Upload, spooled
from npuscope.support.errors import InputError
from pages.state import audience
from pages.widgets.text import plain


def uploader(label: str, key: str, keep: Callable[[Upload], None], **options: Any) -> None:
    """A file uploader that hands its files to `keep` and is then empty. An InputError is shown under it."""
    state = st.session_state
    round_key, problem_key = f"uploads to {key}", f"problem of {key}"
    widget_key = f"{key}-{state[round_key]}" if round_key in state else key

    def received() -> None:
        given = state[widget_key]
        if not (files := given if isinstance(given, list) else [given] * (given is not None)):
            return
        state[round_key], state[problem_key] = state.get(round_key, 0) + 1, None
        try:
            keep(spooled(files, state.setdefault("uploads", WeakSet()), audience.budget().uploads))
        except InputError as problem:
            state[problem_key] = str(problem)
        finally:
            _release(files)

    with st.container(key=f"upload-{key}", gap="xsmall"):
        st.file_uploader(label, key=widget_key, on_change=received, **options)
        if problem := state.get(problem_key):
            st.error(plain(problem), icon=":material/error:")


def _release(files: Sequence[Any]) -> None:
    context: Any = get_script_run_ctx()
    for file in files:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
