"""Turns what a C++ compiler says into one error at the user's line."""

import re
from collections.abc import Callable

from npuscope.support.errors import SourceError

KERNEL = "<kernel>"
"""The name under which the compiler sees the user's code."""

_SHOWN_ERRORS = 5
_MESSAGE = re.compile(r"^(.+?):(\d+):(?:\d+:)? +(?:((?:fatal )?error|note): )?(.*)$", re.MULTILINE)
_MISSING = re.compile(r"fatal error: (?:'(.+)' file not found|(.+): No such file)")
_UNKNOWN = re.compile(
    r"'(?:[\w:]+::)?(\w+)'(?: in namespace '[\w:]+')? (?:is not a member|was not declared"
    r"|has not been declared|does not name)|no arguments to '(\w+)' that depend"
    r"|(?:no (?:member|template|type) named|undeclared identifier|unknown type name|function) '(\w+)'"
    r"(?= in |;| that is neither|$)|has no member named '(\w+)'"
)
_REFUSED = {
    "Cube": r"\b([Mm]atmul\w*|Mmad\w*|Fixpipe\w*|LoadData\w*|[Cc]onv[23][dD]\w*|TCubeTiling|CubeFormat|"
    r"REGIST_MATMUL_OBJ|[ABC][12]|CO[12]|TSCM|PIPE_(M|FIX|MTE1)|MTE1_\w+|\w+_MTE1|M_FIX|FIX_\w+|"
    r"CrossCore\w+|__c(ube|a|b|c|buf)__|catlass)\b",
    "SIMT": r"\b(Simt|simt_api|__simt_\w+|threadIdx|blockDim|LAUNCH_BOUND|__launch_bounds__)\b",
    "atvoss": r"\b(atvoss|Atvoss)\b",
}
_WHY_REFUSED = {
    "Cube": "This is a Cube kernel (it uses {}), and npuscope runs only vector kernels.",
    "SIMT": "This is a SIMT kernel (it uses {}), and npuscope runs only SIMD vector kernels.",
    "atvoss": "This kernel is built on the atvoss framework (it uses {}), which npuscope does not have.",
}

Place = tuple[str, int]


def missing_header(stderr: str) -> str:
    found = _MISSING.search(stderr)
    return found[1] or found[2] if found else ""


def refusal(name: str) -> str:
    """Why a kernel that uses this header or name cannot run, if it is of a kind that npuscope refuses."""
    kinds = (kind for kind, pattern in _REFUSED.items() if re.search(pattern, name))
    return next((_WHY_REFUSED[kind].format(name) for kind in kinds), "")


def _reworded(message: str) -> str:
    if header := missing_header(f"fatal error: {message}"):
        return refusal(header) or f"Cannot find the header {header}. Add its folder to `include`."
    unknown = _UNKNOWN.search(message)
    if not unknown:
        return message
    name = unknown[unknown.lastindex or 0]
    if refused := refusal(name):
        return refused
    if name.startswith(("DTYPE_", "ORIG_DTYPE_")):
        return (
            f"{name} is not defined: the kernel was given no array named {name.split('DTYPE_')[1].lower()}. "
            f"Set {name} in `define`."
        )
    if re.search(r"'(?:(?:const|class|struct) )*AscendC\b", message.split("; did you mean")[0]):
        return f"npuscope does not have the Ascend C API {name}. The compiler says: {message}"
    if re.fullmatch(r"[A-Z]+[a-z]\w*|(v|copy_|[gs]et_|asc_)\w+", name):
        return f"{name} is not declared. If it is an Ascend C API, npuscope does not have it."
    return message


def explain(stderr: str, locate: Callable[[str, int], Place | None], fallback: Place) -> SourceError:
    """`locate` gives the user's file and line for the compiler's, or None for code that is not the user's."""
    stderr = stderr.encode(errors="surrogateescape").decode(errors="replace")
    notes = [(locate(match[1], int(match[2])), match[3], match[4]) for match in _MESSAGE.finditer(stderr)]
    errors = []
    for index, (place, severity, message) in enumerate(notes):
        if severity and severity != "note":
            # Inside our headers, g++ names the user's call before the error, and clang after it.
            before = [each for each, kind, _ in reversed(notes[:index]) if each and not kind]
            after = [each for each, _, _ in notes[index + 1 :] if each]
            nearest = [*_last_context(notes[:index]), *after, *before, fallback]
            errors.append((place or nearest[0], _reworded(message)))
    if not errors:
        return SourceError(f"The compiler failed: {stderr.strip()[:2000]}", *fallback)
    refused = [each for each in errors if each[1].startswith(("This is a ", "This kernel is "))]
    (place, message), *others = refused[:1] or list(dict.fromkeys(errors))[:_SHOWN_ERRORS]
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
