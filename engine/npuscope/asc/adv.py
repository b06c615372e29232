"""pyasc's high-level calls."""

from npuscope.language.adv import *  # noqa: F403
