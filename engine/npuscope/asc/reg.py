"""The 950's register calls."""

from npuscope.language.reg import *  # noqa: F403
