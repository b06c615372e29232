"""Turns what a C++ compiler says into one error at the user's line."""

import re
from collections.abc import Callable

from npuscope.frontends.cpp.library_names import is_library_call
from npuscope.frontends.cpp.spaces import LOCAL_SPACE
from npuscope.frontends.words import worded
from npuscope.support.errors import SourceError
from npuscope.support.translation import marked, tr

KERNEL = "<kernel>"
"""The name under which the compiler sees the user's code."""

_SHOWN_ERRORS = 5
_MESSAGE = re.compile(r"^(.+?):(\d+):(?:\d+:)? +(?:((?:fatal )?error|note): )?(.*)$", re.MULTILINE)
_INCLUDED = re.compile(r"^(?:In file included| +) from (.+?:\d+)[:,\d]+$", re.MULTILINE)
_MISSING = re.compile(r"fatal error: (?:'(.+)' file not found|(.+): No such file)")
_UNKNOWN = re.compile(
    r"'(?:[\w:]+::)?(\w+)'(?: in namespace '[\w:]+')? (?:is not a member|was not declared"
    r"|has not been declared|does not name)|no arguments to '(\w+)' that depend"
    r"|(?:no (?:member|template|type) named|undeclared identifier|unknown type name|function) '(\w+)'"
    r"(?= in |;| that is neither|$)|has no member named '(\w+)'"
)
_REFUSED = {
    "Matmul": r"\b(Matmul(Impl|Type)?|TCubeTiling|CubeFormat|REGIST_MATMUL_OBJ|"
    r"matmul_intf|(lib|adv_api)/matmul)\b",
    "SIMT": r"\b(Simt|dim3|__simt_\w+|threadIdx|blockDim|LAUNCH_BOUND|__launch_bounds__)\b",
    "atvoss": r"\b(atvoss|Atvoss|op_kernel/load_store_utils)\b",
}
_WHY_REFUSED = {
    "Matmul": marked(
        "This kernel needs {name}, of the Matmul library that Huawei publishes under the CANN licence in its "
        "repository asc-devkit (gitcode.com/cann/asc-devkit). Check that out, name its folder with the "
        "option cann or the variable NPUSCOPE_CANN, and include lib/matmul_intf.h."
    ),
    "SIMT": marked("This is a SIMT kernel (it uses {name}), which needs an Ascend 950, such as the 950pr."),
    "atvoss": marked(
        "This kernel needs {name}, which Huawei publishes under the CANN licence in its repository opbase "
        "(gitcode.com/cann/opbase). Check out that and asc-devkit, and name their folders with the option "
        "cann or the variable NPUSCOPE_CANN."
    ),
}

Place = tuple[str, int]
Locate = Callable[[str, int], Place | None]


def missing_header(stderr: str) -> str:
    found = _MISSING.search(stderr)
    return found[1] or found[2] if found else ""


def refusal(name: str) -> str:
    """Why a kernel that uses this header or name cannot run, if it is of a kind that npuscope refuses."""
    kinds = (kind for kind, pattern in _REFUSED.items() if re.search(pattern, name))
    return next((tr(_WHY_REFUSED[kind], name=name) for kind in kinds), "")


def _lacking(message: str) -> tuple[str, str]:
    """The header and the name that the compiler cannot find. One of them at most is not empty."""
    if header := missing_header(f"fatal error: {message}"):
        return header, ""
    unknown = _UNKNOWN.search(message)
    return "", unknown[unknown.lastindex or 0] if unknown else ""


def _reworded(message: str) -> str:
    header, name = _lacking(message)
    if header:
        return tr("Cannot find the header {header}. Add its folder to `include`.", header=header)
    if not name:
        return message
    if re.fullmatch(LOCAL_SPACE, name):
        return tr(
            "Declare each {name} array by itself, with no initial value: `{name} float tile[64];`.", name=name
        )
    if name.startswith(("DTYPE_", "ORIG_DTYPE_")):
        return tr(
            "{name} is not defined: the kernel was given no array named {tensor}. Set {name} in `define`.",
            name=name,
            tensor=name.split("DTYPE_")[1].lower(),
        )
    if is_library_call(name):
        return tr(
            "{name} is part of the high-level library, whose headers (include/adv_api) Huawei publishes "
            "under the CANN licence in its repository asc-devkit (gitcode.com/cann/asc-devkit). Check that "
            "out, and name its folder with the option cann or the variable NPUSCOPE_CANN.",
            name=name,
        )
    if re.search(r"'(?:(?:const|class|struct) )*AscendC\b", message.split("; did you mean")[0]):
        return tr(
            "npuscope does not have the Ascend C API {name}. The compiler says: {message}",
            name=name,
            message=message,
        )
    if re.fullmatch(r"[A-Z]+[a-z]\w*|(v|copy_|[gs]et_|asc_)\w+", name):
        return tr("{name} is not declared. If it is an Ascend C API, npuscope does not have it.", name=name)
    return message


def explain(
    stderr: str, locate: Locate, fallback: Place, in_library: Locate = lambda *_: None
) -> SourceError:
    """`locate` gives the user's file and line for the compiler's, or None. `in_library` gives Huawei's."""
    stderr = worded(stderr.encode(errors="surrogateescape").decode(errors="replace"))
    stderr = _INCLUDED.sub(r"\1: included here", stderr).replace("<command-line>:", "<command line>:1:")
    matches = list(_MESSAGE.finditer(stderr))
    notes = [(locate(match[1], int(match[2])), match[3], match[4]) for match in matches]
    errors = []
    for index, (place, severity, message) in enumerate(notes):
        if severity and severity != "note":
            # Inside our headers, g++ names the user's call before the error, and clang after it.
            before = [each for each, kind, _ in reversed(notes[:index]) if each and not kind]
            after = [each for each, _, _ in notes[index + 1 :] if each]
            nearest = [*_last_context(notes[:index]), *after, *before, fallback]
            if refused := refusal("".join(_lacking(message))):
                return SourceError(refused, *(place or nearest[0]))
            message = _reworded(message)
            if inner := in_library(matches[index][1], int(matches[index][2])):
                message = tr(
                    "In {file}, line {line}: {message}", file=inner[0], line=inner[1], message=message
                )
            errors.append((place or nearest[0], message))
    if not errors:
        return SourceError(tr("The compiler failed: {stderr}", stderr=stderr.strip()[:2000]), *fallback)
    (place, message), *others = list(dict.fromkeys(errors))[:_SHOWN_ERRORS]
    return SourceError(
        "\n".join([message, *(f"{file}:{line}: {text}" for (file, line), text in others)]), *place
    )


def _last_context(notes: list[tuple[Place | None, str | None, str]]) -> list[Place]:
    """The user's lines among the "required from" lines that end `notes`, innermost first."""
    context: list[Place] = []
    for place, severity, _ in reversed(notes):
        if severity:
            break
        context[:0] = [place] if place else []
    return context
