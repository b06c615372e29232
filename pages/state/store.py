"""Where a session keeps its settings, with what it knows of where each came from."""

from dataclasses import dataclass, field

import streamlit as st

from npuscope.service.visitors import Visitor


@dataclass
class Store:
    texts: dict[str, str] = field(default_factory=dict)
    linked: set[str] = field(default_factory=set)
    """The settings that still have the value that a link gave them."""
    ignored: list[str] = field(default_factory=list)
    url: dict[str, str] | None = None
    """What the address bar was last given."""
    moved: bool = False
    """Whether the live timeline has changed the address bar since."""
    page: str = ""
    excused: bool = False
    fresh: set[str] = field(default_factory=set)
    """The settings given since the page was last drawn."""
    asked: set[str] = field(default_factory=set)
    """The settings that this drawing has read so far."""
    watchers: list[set[str]] = field(default_factory=list)
    visitor: Visitor = field(default_factory=Visitor)

    def put(self, name: str, value: object) -> None:
        self.linked.discard(name)
        if value is None:
            self.texts.pop(name, None)
        else:
            self.texts[name] = str(value)


def current_store() -> Store:
    """With whatever the live timeline has changed in the browser since it was last asked for."""
    if "settings" not in st.session_state:
        st.session_state["settings"] = Store()
    store: Store = st.session_state["settings"]
    for name, text in store.visitor.take_changes().items():
        store.put(name, text)
        store.moved = True
    return store
