"""Who is at the browser: the user who started the app, or strangers."""

import json
import os
from typing import NamedTuple

import streamlit as st

from npuscope.cli.app import LIMITS_VARIABLE, LOCAL_VARIABLE, is_loopback
from npuscope.support.limits import Limits

_HOSTED_LIMITS = {
    "tensor_bytes": 128 << 20,
    "instructions": 6_000_000,
    "distinct_instructions": 50_000,
    "scalar_steps": 50_000_000,
    "blocks": 1024,
    "seconds": 15.0,
}


def is_local() -> bool:
    """Whether `npuscope app` serves on loopback, so that the app may read paths and download models."""
    return os.environ.get(LOCAL_VARIABLE) == "1" and is_loopback(st.get_option("server.address") or "")


def limits() -> Limits:
    changes = json.loads(os.environ.get(LIMITS_VARIABLE, "{}"))
    return Limits(**changes if is_local() else _HOSTED_LIMITS | changes)


class Budget(NamedTuple):
    """Bytes for all visitors together."""

    kept: int
    """Runs kept for reuse."""
    light: int
    heavy: int
    """Work on light and on heavy runs at one time."""
    uploads: int
    """On disk."""


def budget() -> Budget:
    if is_local():
        return Budget(kept=3 << 30, light=2 << 30, heavy=8 << 30, uploads=32 << 30)
    return Budget(kept=448 << 20, light=384 << 20, heavy=768 << 20, uploads=2 << 30)
