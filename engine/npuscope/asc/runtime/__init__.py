"""What a kernel's decorator needs of pyasc's runtime."""

from npuscope.asc.runtime import config

__all__ = ["config"]
