"""Compiles the engine as a server does, on every core, so that the tests' workers find it in the cache."""

import sys

from npuscope.support import warming

warmed = warming.Warming()
warmed.start(warming.cores())
sys.exit(any(process.wait() for process in warmed.processes))
