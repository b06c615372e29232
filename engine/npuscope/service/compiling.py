"""Whether a run is waiting for the compiler, so that its progress can say so."""

from npuscope.support.jit_builds import is_compiling
from npuscope.support.translation import marked

__all__ = ["MESSAGE", "is_compiling"]

MESSAGE = marked("Compiling a part of the engine. This happens only once.")
