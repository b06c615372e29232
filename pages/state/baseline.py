"""The run that the What-if page compares with, and the settings by which a link carries it.

`baseline.NAME` holds each of its settings that differs from the sidebar's, and `baseline=pinned` says that
somebody asked for it.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import streamlit as st

from npuscope.run import Run
from npuscope.service.request import Request
from npuscope.support.errors import Error
from npuscope.support.translation import tr
from pages.state import audience, choice, settings
from pages.state.choice import Choice

_DEFAULT = "default"
_PINNED = "pinned"


class Baseline(NamedTuple):
    request: Request
    texts: dict[str, str | None]
    """The settings that made it, with None for a default."""
    by_hand: bool
    """One that nobody asked for gives way when another kernel is picked."""
    run: Run | None = None
    """Held for the local user's own pin, whose files may change so that it could not be made again."""


def get() -> Baseline | None:
    return st.session_state.get("baseline")


def is_by_hand() -> bool:
    return bool((pinned := get()) and pinned.by_hand)


def hold(run: Run) -> None:
    """Keep the baseline's run, whatever becomes of the cache."""
    if (pinned := get()) and pinned.by_hand and audience.is_local():
        st.session_state["baseline"] = pinned._replace(run=run)


def of_sidebar(by_hand: bool = False) -> Baseline:
    return Baseline(choice.current().request, settings.texts(st.session_state["run settings"]), by_hand)


def use(pinned: Baseline) -> None:
    st.session_state["baseline"] = pinned
    write_down()


def pin(by_hand: bool = True) -> None:
    """Make the sidebar's run the baseline. Only a pin by hand replaces another."""
    if by_hand or not is_by_hand():
        use(of_sidebar(by_hand))


def come_from_the_address() -> None:
    """After a link or Back, the baseline is the one that the address gives, or none."""
    st.session_state["baseline"] = None


def pin_without(names: Iterable[str]) -> None:
    """Make the baseline the sidebar's run with these settings at their defaults. It redraws the page."""
    drop()
    settings.update(**{f"baseline.{name}": _DEFAULT for name in names})
    st.session_state["baseline wanted"] = True
    st.rerun()


def drop() -> None:
    st.session_state["baseline"] = None
    settings.reset(["baseline", *settings.family("baseline")])


def rebuild(controls: Callable[[], Choice]) -> None:
    """Take in a link's baseline: draw the controls once with its settings, and then start the page again."""
    names = [*settings.family("baseline"), "baseline"]
    is_wanted = st.session_state.pop("baseline wanted", False)
    if not is_wanted and not any(map(settings.is_linked, names)):
        return
    given = settings.texts(names)
    by_hand = settings.read("baseline", {_PINNED: True}.__getitem__, False)
    changes = {
        name.removeprefix("baseline."): None if text == _DEFAULT else text
        for name, text in settings.texts(names[:-1]).items()
    }
    drop()
    if not by_hand and not changes:
        return
    slot, stock = st.empty(), st.session_state.get("stock chip")
    try:
        with slot.container(), settings.supposing(changes, "baseline."), settings.watched() as read:
            st.session_state["baseline"] = Baseline(controls().request, settings.texts(read), by_hand)
    except Error as problem:
        if is_wanted:
            settings.note(tr("the baseline"), str(problem))
        else:
            # The link may only be waiting for a click or an upload, which serves the baseline too.
            settings.update(**given)
            st.session_state["baseline waits"] = True
    slot.empty()
    st.session_state["stock chip"] = stock
    st.rerun()


def carry(controls: Callable[[], Choice]) -> None:
    """Take in a link's baseline on a page without the controls, before that page changes their settings."""
    rebuild(controls)
    if not st.session_state.get("baseline waits"):
        write_down()


def write_down() -> None:
    """Bring the baseline's settings up to date with the sidebar's, once that has a run."""
    if st.session_state.pop("baseline waits", False):
        st.session_state["baseline wanted"] = True
        st.rerun()
    if (pinned := get()) is None:
        return
    now = settings.texts(pinned.texts)
    is_other_kernel = any(
        now.get(name) != pinned.texts.get(name) for name in ("op", "start", "folder", "layer.launch")
    )
    if is_other_kernel and not pinned.by_hand:
        drop()
        return
    wanted: dict[str, str | None] = dict.fromkeys(settings.family("baseline"))
    for name, text in pinned.texts.items():
        if text != now[name]:
            wanted[f"baseline.{name}"] = _DEFAULT if text is None else text
    settings.update(baseline=_PINNED if pinned.by_hand else None, **wanted)
