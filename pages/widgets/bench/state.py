"""The draft on the workbench, and what its user has allowed it.

The URL holds the draft, so that it survives a reload. What is allowed never travels in a link.
"""

from __future__ import annotations

import hashlib
import threading
from collections import OrderedDict
from dataclasses import dataclass, field, replace
from tempfile import TemporaryDirectory

import streamlit as st

from npuscope.errors import InputError
from npuscope.launchfile import Access
from npuscope.launchfile.draft import Changes, Draft
from npuscope.launchfile.fitting import Fit, fit
from pages.widgets import audience, editor, settings
from pages.widgets.bench import starters

EDITABLE = ("code", "launch")

_LINK_CHARACTERS = 24_000
"""Servers and proxies refuse much longer URLs. A longer draft stays here, and the URL names it."""
_REMEMBERED = 128


@dataclass(frozen=True)
class Bench:
    draft: Draft
    access: Access = field(default_factory=Access)
    uploads: tuple[TemporaryDirectory[str], ...] = ()
    """Each is deleted along with the last bench that holds it."""


class _Memory:
    """The latest benches of all sessions, for a reload to find."""

    def __init__(self) -> None:
        self._benches: OrderedDict[str, Bench] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, name: str) -> Bench | None:
        with self._lock:
            return self._benches.get(name)

    def put(self, name: str, bench: Bench) -> None:
        with self._lock:
            self._benches[name] = bench
            self._benches.move_to_end(name)
            if len(self._benches) > _REMEMBERED:
                self._benches.popitem(last=False)


@st.cache_resource(show_spinner=False)
def _memory() -> _Memory:
    return _Memory()


def sync() -> Bench:
    """Take in what the URL says and what was typed. Call it once, before anything asks for `current`."""
    start = settings.read("start", _starter, next(iter(starters.titles())))
    bench = settings.read("draft", _linked, None) or Bench(starters.draft(start))
    known = st.session_state.get("bench")
    st.session_state["bench"] = known if known and known.draft == bench.draft else bench
    if typed := {name: text for name in EDITABLE if (text := editor.typed(name)) is not None}:
        keep(replace(current(), draft=replace(current().draft, **typed)))
    return current()


def current() -> Bench:
    return st.session_state["bench"]


def fitted(bench: Bench, earlier: Fit | None = None) -> Fit:
    """The launch that a bench stands for. Raises an Error where its texts are not valid."""
    access = replace(bench.access, trusted=bench.access.trusted | starters.references())
    if earlier:
        return fit(bench.draft.recipe(access), earlier)
    # Reading an Ascend C kernel takes a compiler's time, which no redraw should spend again.
    if st.session_state.get("fitted", [None])[0] != bench:
        st.session_state["fitted"] = bench, fit(bench.draft.recipe(access))
    return st.session_state["fitted"][1]


def keep(bench: Bench) -> None:
    st.session_state["bench"] = bench
    link = bench.draft.link()
    if audience.is_local():
        _memory().put(_name(link), bench)
    elif len(link) > _LINK_CHARACTERS:
        _memory().put(_name(link), Bench(bench.draft))
    settings.update(draft=link if len(link) <= _LINK_CHARACTERS else _name(link))


def edit(changes: Changes) -> None:
    """Change values of the launch file, as from a control's callback."""
    keep(replace(current(), draft=current().draft.edited(changes)))


def allow(**changes: object) -> None:
    keep(replace(current(), access=replace(current().access, **changes)))  # type: ignore[arg-type]


def begin(bench: Bench | str) -> None:
    """Put another bench, or the starter of that name, in place of this one. `shelved` has it if edited."""
    if "bench" in st.session_state and is_edited():
        st.session_state["shelf"] = current()
    st.session_state["fit"] = None
    settings.update(op="workbench", start=None, draft=None, edit=None, core=None, line=None)
    if isinstance(bench, str):
        settings.update(start=bench)
        st.session_state["bench"] = Bench(starters.draft(bench))
    else:
        keep(bench)


def shelved() -> Bench | None:
    return st.session_state.get("shelf")


def is_edited() -> bool:
    return bool(settings.read("draft", str, ""))


def _starter(name: str) -> str:
    if name not in starters.titles():
        raise InputError("There is no such example.")
    return name


def _linked(text: str) -> Bench:
    if not text.startswith("-"):
        return _memory().get(_name(text)) or Bench(Draft.from_link(text))
    if (bench := _memory().get(text)) is None:
        raise InputError("Its kernel was too long for a link, and the server no longer has it.")
    return bench


def _name(link: str) -> str:
    return "-" + hashlib.sha256(link.encode(errors="replace")).hexdigest()[:32]
