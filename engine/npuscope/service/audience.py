"""Who is at the browser, the user who started the app or strangers, and what they may take."""

import ipaddress
import json
import os
from typing import NamedTuple

from npuscope.support.limits import Limits

LOCAL_VARIABLE = "NPUSCOPE_LOCAL"
LIMITS_VARIABLE = "NPUSCOPE_LIMITS"
"""A JSON object of the fields of `Limits` that differ from the app's own."""

_HOSTED_LIMITS = {
    "tensor_bytes": 128 << 20,
    "instructions": 6_000_000,
    "distinct_instructions": 50_000,
    "scalar_steps": 50_000_000,
    "blocks": 1024,
    "seconds": 15.0,
}


class Budget(NamedTuple):
    """Bytes for all visitors together."""

    kept: int
    """Runs kept for reuse."""
    light: int
    heavy: int
    """Work on light and on heavy runs at one time."""
    uploads: int
    """On disk."""


LOCAL_BUDGET = Budget(kept=3 << 30, light=2 << 30, heavy=8 << 30, uploads=32 << 30)
HOSTED_BUDGET = Budget(kept=448 << 20, light=384 << 20, heavy=768 << 20, uploads=2 << 30)


def serves_its_own_user(address: str) -> bool:
    """Whether `npuscope app` serves on loopback, so that the app may read paths and download models."""
    return os.environ.get(LOCAL_VARIABLE) == "1" and is_loopback(address)


def limits(is_local: bool) -> Limits:
    changes = json.loads(os.environ.get(LIMITS_VARIABLE, "{}"))
    return Limits(**changes if is_local else _HOSTED_LIMITS | changes)


def is_loopback(address: str) -> bool:
    try:
        return ipaddress.ip_address(address).is_loopback
    except ValueError:
        return address == "localhost"
