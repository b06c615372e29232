"""Takes a kernel's text through the compiler, and links it with the table of its scalar work."""

import hashlib
import re
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from subprocess import CompletedProcess

import llvmlite

from npuscope.frontends import optimiser, scalar_work
from npuscope.frontends.cpp import simt, toolchain
from npuscope.frontends.cpp.cann.gaps import LibraryCode
from npuscope.frontends.cpp.ir import clang, gimple
from npuscope.frontends.cpp.ir.listing import Listing
from npuscope.frontends.cpp.ir.module import module_of
from npuscope.frontends.cpp.ir.table import table_of
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

# Kernels pun types and let integers wrap, and the device fuses no scalar multiply with an add.
_FLAGS = (
    "-O1",
    "-fPIC",
    "-fno-plt",
    "-fvisibility=hidden",
    "-fno-strict-aliasing",
    "-fwrapv",
    "-fno-access-control",
    "-fstack-clash-protection",
    "-ffp-contract=off",
)
# The compiler then tells pointers.h of each access through a pointer. The sanitizer itself is not linked.
_TRACING_FLAGS = ("-fsanitize=thread",)
_LINKING_FLAGS = ("-shared", "-nodefaultlibs", "-Wl,--wrap=memcpy,--wrap=memmove,--wrap=memset")
_LIBRARIES = ("-lstdc++", "-lm", "-lgcc_s", "-lgcc", "-lc")
_GCC_FLAGS = (
    "-fpermissive",
    "-Wno-narrowing",
    "-fno-gnu-unique",
    "-fmax-errors=20",
    "-fno-diagnostics-show-caret",
    "--param=tsan-instrument-func-entry-exit=0",
)
_CLANG_FLAGS = (
    *("-Wno-everything", "-Wno-c++11-narrowing", "-fno-strict-return", "-fno-caret-diagnostics"),
    *("-fno-sanitize-thread-func-entry-exit", "-fno-sanitize-thread-atomics"),
    *("-mllvm", "-tsan-instrument-read-before-write"),
)
_UNDECLARED = re.compile(r"error: '(\w+)' was not declared in this scope")
_TABLE = """.section .note.GNU-stack, "", %progbits
.section .rodata
.balign 16
.globl npuscope_scalar_work
npuscope_scalar_work: .incbin "table"
"""


@cache
def version() -> str:
    """A digest of all that decides what `compile_to` makes of a text, besides the compiler."""
    own = Path(__file__)
    files = [
        own,
        *(Path(each.__file__ or "") for each in (optimiser, scalar_work, simt)),
        *sorted(own.with_name("ir").glob("*.py")),
    ]
    return hashlib.sha256(b"".join([llvmlite.__version__.encode(), *map(Path.read_bytes, files)])).hexdigest()


def compile_to(
    path: Path, library: LibraryCode | None, markers: int, linked: Sequence[Path], text: str
) -> CompletedProcess[str]:
    """Leaves other files beside `path`. The source is parsed once, for both the count and the code."""
    listing, code = path.with_name("listing.ll"), path.with_name("kernel.o")
    done = _mended(partial(_compiled, listing, code), text, library)
    if done.returncode:
        return done
    path.with_name("table").write_bytes(table_of(_counted(_read(listing, code)), markers))
    inputs: list[str | Path] = [code, "-I", path.parent, "-x", "assembler", "-", "-x", "none", *linked]
    return toolchain.run_compiler([*_LINKING_FLAGS, *inputs, *_LIBRARIES, "-o", path], _TABLE)


def _compiled(listing: Path, code: Path, text: str, *more: str) -> CompletedProcess[str]:
    flags = [*_FLAGS, *_TRACING_FLAGS, *(_CLANG_FLAGS if toolchain.is_clang() else _GCC_FLAGS), *more]
    from_text = [*flags, "-x", "c++-cpp-output", "-"]
    if not toolchain.is_clang():
        return toolchain.run_compiler([*from_text, *gimple.flags(listing), "-c", "-o", code], text)
    done = toolchain.run_compiler([*from_text, *clang.FLAGS, "-o", listing], text)
    if done.returncode or not toolchain.run_compiler([*flags, listing, "-c", "-o", code]).returncode:
        return done
    # An error that comes after optimising, as for a call that npuscope refuses, has a line only this way.
    return toolchain.run_compiler([*from_text, "-c", "-o", code], text)


def _counted(listing: Listing) -> list[scalar_work.Point]:
    try:
        return scalar_work.count(module_of(listing))
    except RuntimeError as error:
        raise InputError(
            tr(
                "npuscope cannot count the scalar work in what {compiler} made of this kernel. Name another "
                "compiler in the variable CXX, or update llvmlite.\n{reason}",
                compiler=toolchain.compiler()[0],
                reason=str(error)[:500],
            )
        ) from None


def _read(listing: Path, code: Path) -> Listing:
    text = listing.read_text("utf-8", "replace")
    return clang.ClangListing(text) if toolchain.is_clang() else gimple.GimpleListing(text, code.read_bytes())


def _mended(
    attempt: Callable[..., CompletedProcess[str]], text: str, library: LibraryCode | None
) -> CompletedProcess[str]:
    done = attempt(text)
    every_error = "-ferror-limit=0" if toolchain.is_clang() else "-fmax-errors=0"
    while done.returncode and library:
        before = library.text
        if not library.mend(done.stderr):
            break
        text = text.replace(before, library.text)
        done = attempt(text, every_error)
    # The device's compiler finds `Call<T>(tensor)` by its arguments. g++ must first see such a template.
    if unseen := sorted({name for name in _UNDECLARED.findall(done.stderr) if f" {name} < " in text}):
        hints = "".join(f"template <typename> void {name}();\n" for name in unseen)
        again = attempt(hints + text)
        return done if again.returncode else again
    return done
