"""The draft on the workbench, and what its user has allowed it.

The URL holds the draft, so that it survives a reload. What is allowed never travels in a link, and
nor does a kernel that a stranger uploaded, until they say so.
"""

import hashlib
import secrets
from dataclasses import replace

import streamlit as st

from npuscope.recipes.launchfile.draft import Changes, Draft
from npuscope.recipes.launchfile.fitting import Fit, fit
from npuscope.service import starters
from npuscope.service.bench import Bench, files_read
from npuscope.support.caches import Recent
from npuscope.support.errors import InputError
from npuscope.support.translation import language, tr
from pages.sidebar.bench import shelf, versions
from pages.state import audience, baseline, settings
from pages.widgets import editor

EDITABLE = ("code", "launch")

_LINK_CHARACTERS = 24_000
"""Servers and proxies refuse much longer URLs. A longer draft stays here, and the URL names it."""
_MEMORY_BYTES = 32 << 20
_UPLOADED = "upload-"


@st.cache_resource(show_spinner=False)
def _memory() -> Recent[Bench]:
    """The latest benches of all sessions, for a reload to find. It holds no stranger's upload."""
    return Recent(_MEMORY_BYTES)


def sync() -> Bench:
    """Take in what the URL says and what was typed. Call it before anything asks for `current`."""
    start = settings.read("start", _starter, next(iter(starters.titles())))
    bench = settings.read("draft", _linked, None) or _started(start)
    known = st.session_state.get("bench")
    if known and known.draft != bench.draft:
        shelf.put(known)
    st.session_state["bench"] = known if known and known.draft == bench.draft else bench
    if len(settings.read("draft", str, "")) > _LINK_CHARACTERS:
        keep(current())
    if typed := {name: text for name in EDITABLE if (text := editor.typed(name)) is not None}:
        keep(replace(current(), draft=replace(current().draft, **typed)))
    return current()


def current() -> Bench:
    return st.session_state["bench"]


def fitted(bench: Bench, earlier: Fit | None = None) -> Fit:
    """The launch that a bench stands for. Raises an Error where its texts are not valid."""
    access = replace(bench.access, trusted=bench.access.trusted | starters.references())
    launch = bench.draft.recipe(access)
    if earlier:
        return fit(launch, earlier)
    # Reading an Ascend C kernel takes a compiler's time, which no redraw should spend again.
    key = bench, launch.chip, files_read(launch, audience.is_local()), language()
    if st.session_state.get("fitted", [None])[0] != key:
        st.session_state["fitted"] = key, fit(launch)
    return st.session_state["fitted"][1]


def keep(bench: Bench) -> None:
    st.session_state["bench"] = bench
    link, draft = bench.draft.link(), bench.draft
    nbytes = 4 * len(draft.launch + draft.code + (draft.reference or "")) + 1024
    if audience.is_local():
        # Files weigh as much of the memory as they take of the room for uploads.
        nbytes += sum(each.nbytes for each in bench.uploads) * 8 * _MEMORY_BYTES // audience.budget().uploads
        _memory().put(_name(link), bench, nbytes)
    elif len(link) > _LINK_CHARACTERS and not bench.secret:
        _memory().put(_name(link), Bench(draft), nbytes)
    settings.update(draft=bench.secret or (link if len(link) <= _LINK_CHARACTERS else _name(link)))


def kept_private(bench: Bench) -> Bench:
    """A bench whose texts came from an upload."""
    return bench if audience.is_local() else replace(bench, secret=_UPLOADED + secrets.token_hex(4))


def publish() -> None:
    keep(replace(current(), secret=""))


def is_in_link() -> bool:
    """Whether the URL holds the draft itself, and so opens on any server."""
    return not settings.read("draft", str, "").startswith(("-", _UPLOADED))


def edit(changes: Changes, fit: Fit | None = None) -> None:
    """Change values of the launch file, as from a control's callback. It also writes down what `fit` did."""
    bench = sync()
    if fit and fit.note and None in fit.changes.values():
        shelf.put(bench)
    keep(replace(bench, draft=bench.draft.edited({**(fit.changes if fit else {}), **changes})))


def allow_compiling() -> None:
    keep(replace(current(), access=replace(current().access, compiles=True)))


def begin(bench: Bench | str) -> None:
    """Put another bench, or the starter of that name, in place of this one, which is shelved if edited."""
    shelf.put(sync())
    st.session_state["fit"] = None
    versions.forget()
    if not baseline.is_by_hand():
        baseline.drop()
    settings.update(op="workbench", start=None, draft=None, edit=None, core=None, line=None)
    if isinstance(bench, str):
        settings.update(start=bench)
        st.session_state["bench"] = _started(bench)
    else:
        shelf.take(bench)
        keep(bench)


def has_draft() -> bool:
    return bool(settings.read("draft", str, ""))


def _started(name: str) -> Bench:
    return Bench(starters.draft(name)).opened(starters.title(name))


def _starter(name: str) -> str:
    if name not in starters.titles():
        raise InputError(tr("There is no such example."))
    return name


def _linked(text: str) -> Bench:
    if text.startswith(_UPLOADED):
        for own in (st.session_state.get("bench"), *shelf.benches()):
            if own and own.secret == text:
                return own
        raise InputError(tr("its kernel was an upload, which a link does not carry, so an example stands in"))
    if not text.startswith("-"):
        return _memory().get(_name(text)) or Bench(Draft.from_link(text))
    own = st.session_state.get("bench")
    if own and _name(own.draft.link()) == text:
        return own
    if (bench := _memory().get(text)) is None:
        raise InputError(tr("its kernel was too long for a link, and this server does not have it"))
    return bench


def _name(link: str) -> str:
    return "-" + hashlib.sha256(link.encode(errors="replace")).hexdigest()[:32]
