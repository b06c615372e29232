"""The `npuscope` command.

Each module here whose name has no leading underscore is one verb. Its docstring's first line is its help, and
it defines `add_arguments(parser)` and `main(arguments) -> int`. A verb imports the engine inside `main`, so
that `--help` stays quick, and raises `npuscope.Error` for anything that is the user's to change.
"""

import argparse
import io
import os
import pkgutil
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.metadata import version

import npuscope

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
        arguments = _parser().parse_args(words)
        status = int(arguments.main(arguments))
        print(end="", flush=True)
    except npuscope.Error as error:
        _complain(str(error))
        if isinstance(error, npuscope.KernelFault):
            return KERNEL_AT_FAULT
        return BAD_INPUT if isinstance(error, npuscope.InputError | npuscope.SourceError) else FAILED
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


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="npuscope", description=npuscope.__doc__)
    parser.add_argument("--version", action="version", version=f"npuscope {version('npuscope')}")
    verbs = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for found in pkgutil.iter_modules(__path__):
        if not found.name.startswith("_"):
            verb = import_module(f"{__name__}.{found.name}")
            purpose = (verb.__doc__ or "").partition("\n")[0]
            options = verbs.add_parser(found.name, help=purpose, description=purpose)
            verb.add_arguments(options)
            options.set_defaults(main=verb.main)
    return parser
