"""`python -m pytests TEST OPERATOR BYTES SECONDS SMALLEST LARGEST` prints a line of JSON for each call."""

import json
import math
import os
import resource
import signal
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from typing import Any

from .following import Enough, Guide

_MOST_CALLS = 24
_ENOUGH_OF_A_GOOD_SIZE = 3
_WRITING = os.O_WRONLY | os.O_RDWR
_OUTWARD = ("os.", "shutil.", "subprocess.", "socket.", "ctypes.")
_HARMLESS = ("os.listdir", "os.scandir", "os.putenv", "os.unsetenv")


def _refuse_side_effects(event: str, arguments: tuple[Any, ...]) -> None:
    """Tests clear caches and write reports, which nobody has asked for. This is no defence against malice."""
    if (event.startswith(_OUTWARD) and event not in _HARMLESS) or (
        event == "open" and arguments[2] & _WRITING
    ):
        raise PermissionError(event)


def _elements(value: Any) -> list[int]:
    if isinstance(value, list):
        return [count for each in value for count in _elements(each)]
    return [math.prod(value["shape"])] if isinstance(value, dict) else []


def main(test: str, operator: str, *numbers: str) -> None:
    memory, seconds, smallest, largest = map(int, numbers)
    resource.setrlimit(resource.RLIMIT_AS, (memory, memory))
    signal.alarm(seconds)
    answers, is_good = os.fdopen(os.dup(1), "w"), []
    os.dup2(2, 1)

    def note(call: dict[str, Any]) -> None:
        print(json.dumps(call), file=answers, flush=True)
        sizes = _elements([call["arguments"], list(call["named"].values())])
        is_good.append(smallest <= max(sizes, default=0) and sum(sizes) <= largest)
        if len(is_good) == _MOST_CALLS or sum(is_good) == _ENOUGH_OF_A_GOOD_SIZE:
            raise Enough

    sys.argv = [test]
    warnings.simplefilter("ignore")
    sys.addaudithook(_refuse_side_effects)
    with suppress(Enough):
        Guide(Path(test), operator, note).follow()


if __name__ == "__main__":
    main(*sys.argv[1:])
