"""Brings compiled functions into this process, sharing the work with any other process that needs them.

Whoever compiles a function holds a lock on it in the cache. The others go on to another function, and load
that one afterwards. So nothing is compiled twice, and nobody has to hand the work out.
"""

import time
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from types import FunctionType, ModuleType
from typing import Any, NamedTuple

from filelock import FileLock, Timeout
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target

from npuscope.support import warming

_PATIENCE_S = 30
"""The holder of a lock may have been suspended. After this long, its function is compiled here too."""
_WORTH_HELP = 8
"""Fewer functions than this are compiled before another process has started."""


class Taken(BaseException):
    """Another process is compiling what a call needs, and this one was told not to wait."""


class Stalls(NamedTuple):
    """Time spent on compiling, or on waiting for another process to: in the past, and since when now."""

    lost: float = 0.0
    since: float | None = None


@dataclass
class Manner:
    waits: bool = True
    on_ready: Callable[["Build"], None] = lambda build: None
    stalls: Stalls = field(default_factory=Stalls)


manner = Manner()


@dataclass(eq=False)
class Build:
    """One function, for one signature."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    cache: Any
    compile: Callable[[], Any]
    result: Any = None

    @property
    def name(self) -> str:
        return name_of(self.function)

    @property
    def parts(self) -> list[Any]:
        """The function, and the helpers that are compiled into it."""
        _, *callees = reached_from(self.function, ends=lambda function: not function.is_inlined)
        return [self.function, *(callee for callee in callees if callee.is_inlined)]

    @property
    def key(self) -> str:
        return f"{self.name} {zlib.crc32(str(self.arguments).encode()):08x}"

    def load(self) -> bool:
        if self.result is None:
            self._keep(self.cache.load_overload(self.arguments, cpu_target.target_context))
        return self.result is not None

    def make(self, wait: bool) -> bool:
        """False if another process is at it."""
        with ExitStack() as claim:
            try:
                # Where files cannot be locked, as on a full disk, processes merely do not share the work.
                with suppress(NotImplementedError):
                    if self.cache.cache_path:
                        claim.enter_context(FileLock(f"{self.cache.stem}.lock", _PATIENCE_S if wait else 0))
            except OSError as error:
                if isinstance(error, Timeout) and not wait:
                    return False
            if not self.load():
                result = self.compile()
                self.cache.save_overload(self.arguments, result)
                self._keep(result)
        return True

    def _keep(self, result: Any) -> None:
        if result is not None:
            self.result = result
            ready.append(self)
            manner.on_ready(self)


ready: list[Build] = []
"""All that this process has loaded or compiled."""


@global_compiler_lock
def finish(builds: Iterable[Build]) -> None:
    """Give each its result. The longest go first, so that no process is left with one at the end."""
    missing = sorted((build for build in builds if not build.load()), key=_length, reverse=True)
    if not missing:
        return
    warming.announce()
    if len(missing) >= _WORTH_HELP:
        warming.assist()
    with _stalled():
        taken = [build for build in missing if not build.make(wait=False)]
        taken = [build for build in taken if not build.load()]
        if taken and not manner.waits:
            raise Taken
        for build in taken:
            build.make(wait=True)


def reached_from(function: Any, ends: Callable[[Any], bool] = lambda function: False) -> list[Any]:
    """A function and those that it names, at any remove, but not beyond any at which the search `ends`."""
    found = [function]
    for caller in found:
        if caller is function or not ends(caller):
            found += [callee for callee in _named_by(caller) if callee not in found]
    return found


@cache
def _named_by(function: Any) -> tuple[FunctionType, ...]:
    names = function.__code__.co_names
    values = [function.__globals__.get(name) for name in names]
    values += [cell.cell_contents for cell in function.__closure__ or ()]
    values += [vars(value).get(name) for value in values if isinstance(value, ModuleType) for name in names]
    return tuple(dict.fromkeys(value for value in values if hasattr(value, "is_inlined")))


def name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__qualname__}"


def _length(build: Build) -> int:
    return sum(len(part.__code__.co_code) for part in build.parts)


def is_compiling() -> bool:
    return manner.stalls.since is not None


def running_time() -> float:
    """A clock in seconds that stands still while this process compiles, for limits on a kernel's time."""
    lost, since = manner.stalls
    return (time.monotonic() if since is None else since) - lost


@contextmanager
def _stalled() -> Iterator[None]:
    lost, began = manner.stalls.lost, time.monotonic()
    manner.stalls = Stalls(lost, began)
    try:
        yield
    finally:
        manner.stalls = Stalls(lost + time.monotonic() - began, None)
