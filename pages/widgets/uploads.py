"""Uploads, kept on disk for their session alone. Streamlit itself would keep them in memory."""

import re
import shutil
from collections import Counter
from collections.abc import Callable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from weakref import WeakSet

import streamlit as st
from streamlit.runtime.scriptrunner import get_script_run_ctx

from npuscope.charts.theme import format_bytes
from npuscope.support.errors import InputError
from pages.state import audience
from pages.state.language import tooltip
from pages.widgets.text import plain

_SHARE_OF_A_SESSION = 4
_NAME_CHARACTERS = 60


class Upload:
    """Files by the names that they came with, in a folder that is deleted along with this object."""

    def __init__(self, given: Sequence[Any]) -> None:
        self._folder = TemporaryDirectory(prefix="npuscope-")
        self.identity = self._folder.name
        """A cache key that no other session can make."""
        self.nbytes = sum(file.size for file in given)
        self.files: dict[str, Path] = {}
        for number, file in enumerate(given):
            safe = re.sub(r"^\.*$|[/\\:\0]", "_", file.name[-_NAME_CHARACTERS:])
            if Path(self.identity, safe).exists():
                safe = f"{number}-{safe}"
            self.files[file.name] = Path(self.identity, safe)
            with self.files[file.name].open("wb") as stream:
                shutil.copyfileobj(file, stream)


_ALL: WeakSet[Upload] = WeakSet()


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
            keep(_spooled(files))
        except InputError as problem:
            state[problem_key] = str(problem)
        finally:
            _release(files)

    options["help"] = tooltip(options.get("help"))
    with st.container(key=f"upload-{key}", gap="xsmall"):
        st.file_uploader(label, key=widget_key, on_change=received, **options)
        if problem := state.get(problem_key):
            st.error(plain(problem), icon=":material/error:")


def _spooled(files: Sequence[Any]) -> Upload:
    own: WeakSet[Upload] = st.session_state.setdefault("uploads", WeakSet())
    room, nbytes = audience.budget().uploads, sum(file.size for file in files)
    if nbytes + sum(each.nbytes for each in own) > (share := room // _SHARE_OF_A_SESSION):
        raise InputError(
            f"One visitor's uploads may take {format_bytes(share)}. Reload the page to drop yours."
        )
    if nbytes + sum(each.nbytes for each in list(_ALL)) > room:
        raise InputError("This site has no room for another upload just now. Try again in a few minutes.")
    for name, count in Counter(file.name for file in files).items():
        if count > 1:
            raise InputError(f"Two files are named {name}. Rename one of them.")
    try:
        upload = Upload(files)
    except OSError as error:
        raise InputError(f"The upload cannot be stored: {error.strerror}.") from None
    own.add(upload)
    _ALL.add(upload)
    return upload


def _release(files: Sequence[Any]) -> None:
    context: Any = get_script_run_ctx()
    for file in files:
        context.uploaded_file_mgr.remove_file(context.session_id, file.file_id)
