"""Whether a run is waiting for the compiler, so that its progress can say so."""

from npuscope.support.jit_builds import manner
from npuscope.support.translation import marked

MESSAGE = marked("Compiling a part of the engine. This happens only once.")


def is_compiling() -> bool:
    return manner.stalls.since is not None
