"""The `npuscope` command. `parser` has every verb's options, and `verbs/` has what each verb does.

The verbs share `options/` and `printing/`, and raise an `Error` for anything that is the user's to change.
"""

import io
import os
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module

from npuscope.cli.parser import command_parser
from npuscope.support.errors import Error, InputError, KernelFault, SourceError

KERNEL_AT_FAULT = 1
BAD_INPUT = 2
FAILED = 3
"""Neither is to blame: the computer refused something, or npuscope itself is at fault."""
INTERRUPTED = 130


def main(words: Sequence[str] | None = None) -> int:
    """Run a verb, and return the exit status: 0 for success, or one of those above."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        # ASCII and GBK have no µ, which must not cost a CI job its report.
        sys.stdout.reconfigure(errors="replace")
    status = 0
    try:
        arguments = command_parser().parse_args(words)
        status = int(import_module(f"{__name__}.verbs.{arguments.verb}").main(arguments))
        print(end="", flush=True)
    except Error as error:
        _complain(str(error))
        if isinstance(error, KernelFault):
            return KERNEL_AT_FAULT
        return BAD_INPUT if isinstance(error, InputError | SourceError) else FAILED
    except KeyboardInterrupt:
        return INTERRUPTED
    except BrokenPipeError:
        # The reader, such as `head`, has left.
        _drop_unwritten_output()
    except MemoryError:
        _complain("This computer ran out of memory. Use smaller tensors, or free some.")
        return FAILED
    except OSError as error:
        _complain(f"{error.filename}: {error.strerror}." if error.filename else f"{error.strerror or error}.")
        _drop_unwritten_output()
        return FAILED
    except Exception:
        _complain(f"This is a fault in npuscope, not in the kernel.\n{traceback.format_exc().rstrip()}")
        return FAILED
    return status


def _complain(message: str) -> None:
    with suppress(OSError):
        print(f"npuscope: {message}", file=sys.stderr)


def _drop_unwritten_output() -> None:
    """Python would try to write it again on exit, and fail with a status of its own."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
