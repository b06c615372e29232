"""Work that simulates a run many times over: when it waits for a click, its limits, and its progress."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from npuscope.analysis.wording import format_count
from npuscope.run import Run
from npuscope.service import footprint
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from pages.state import audience
from pages.widgets.text import plain

Answer = TypeVar("Answer")

UNASKED_INSTRUCTIONS, UNASKED_BYTES = 2_000_000, 256 << 20
"""Up to these sizes of a run, the work takes a few seconds, and starts by itself."""


def may_start(run: Run, label: str, key: str) -> bool:
    """For a large run, it draws a button and says whether that was clicked."""
    tensor_bytes = sum(tensor.nbytes for tensor in run.trace.tensors)
    if len(run.trace) <= UNASKED_INSTRUCTIONS and tensor_bytes <= UNASKED_BYTES:
        return True
    slot = st.empty()
    with slot.container(gap="xsmall"):
        st.caption(tr("This run is large, and each try takes about as long as it did."))
        is_clicked = st.button(label, key=key, icon=":material/play_arrow:")
    if is_clicked:
        slot.empty()
    return is_clicked


def tried(run: Run, work: Callable[[Run, Limits, Callable[[str], object]], Answer]) -> Answer:
    """What `work` gives. It tells its last argument of each try."""
    status, limits = st.empty(), audience.limits()
    if not audience.is_local():
        limits = footprint.hosted_trial_limits(run, limits)
    # Each message also lets Streamlit stop this when the page is left.
    answer = work(run, limits, lambda text: status.caption(plain(tr("Trying: {change}…", change=text))))
    if limits.instructions < min(2 * len(run.trace), audience.limits().instructions):
        status.caption(
            tr(
                "Beside a run this large, this site tries only settings of up to {most} instructions.",
                most=format_count(limits.instructions),
            )
        )
    else:
        status.empty()
    return answer
