"""A line of progress that is rewritten in place, on a terminal only."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def show_status(text: str) -> None:
    if sys.stderr.isatty():
        print(f"\r\033[K{text}", end="", file=sys.stderr, flush=True)


@contextmanager
def status_line() -> Iterator[Callable[[str], None]]:
    """`show_status`, with the line cleared at the end."""
    try:
        yield show_status
    finally:
        show_status("")
