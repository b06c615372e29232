"""The edited benches that another has replaced, so that no edit is lost."""

import secrets

import streamlit as st

from npuscope.service.bench import Bench
from pages.state import audience, settings


def benches() -> list[Bench]:
    """The latest first."""
    if "shelf" not in st.session_state:
        name = settings.read("shelf", str, "") if audience.is_local() else ""
        st.session_state["shelf"] = _local_shelves().get(name, [])
    return st.session_state["shelf"]


def put(bench: Bench) -> None:
    if not bench.is_edited:
        return
    take(bench)
    benches().insert(0, bench)
    # A stranger's address is for sharing, and must not lead to their other kernels.
    if audience.is_local():
        name = next(
            (name for name, x in list(_local_shelves().items()) if x is benches()), secrets.token_hex(4)
        )
        _local_shelves()[name] = benches()
        settings.update(shelf=name)


def take(bench: Bench) -> None:
    benches()[:] = [each for each in benches() if each.draft != bench.draft]


@st.cache_resource(show_spinner=False)
def _local_shelves() -> dict[str, list[Bench]]:
    """By the name that the address holds, for a reload to find."""
    return {}
