"""The audience of this server."""

import streamlit as st

from npuscope.service import audience
from npuscope.support.limits import Limits


def is_local() -> bool:
    return audience.serves_its_own_user(st.get_option("server.address") or "")


def limits() -> Limits:
    return audience.limits(is_local())


def budget() -> audience.Budget:
    return audience.LOCAL_BUDGET if is_local() else audience.HOSTED_BUDGET
