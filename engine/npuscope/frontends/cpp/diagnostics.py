"""Turns what a C++ compiler says into one error at the user's line."""

import re
from collections.abc import Callable

from npuscope.frontends.words import worded
from npuscope.support.errors import SourceError
from npuscope.support.translation import marked, tr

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
    "Cube": marked("This is a Cube kernel (it uses {name}), and npuscope runs only vector kernels."),
    "SIMT": marked("This is a SIMT kernel (it uses {name}), and npuscope runs only SIMD vector kernels."),
    "atvoss": marked(
        "This kernel is built on the atvoss framework (it uses {name}), which npuscope does not have."
    ),
}

Place = tuple[str, int]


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
    if name.startswith(("DTYPE_", "ORIG_DTYPE_")):
        return tr(
            "{name} is not defined: the kernel was given no array named {tensor}. Set {name} in `define`.",
            name=name,
            tensor=name.split("DTYPE_")[1].lower(),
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


def explain(stderr: str, locate: Callable[[str, int], Place | None], fallback: Place) -> SourceError:
    """`locate` gives the user's file and line for the compiler's, or None for code that is not the user's."""
    stderr = worded(stderr.encode(errors="surrogateescape").decode(errors="replace"))
    notes = [(locate(match[1], int(match[2])), match[3], match[4]) for match in _MESSAGE.finditer(stderr)]
    errors = []
    for index, (place, severity, message) in enumerate(notes):
        if severity and severity != "note":
            # Inside our headers, g++ names the user's call before the error, and clang after it.
            before = [each for each, kind, _ in reversed(notes[:index]) if each and not kind]
            after = [each for each, _, _ in notes[index + 1 :] if each]
            nearest = [*_last_context(notes[:index]), *after, *before, fallback]
            if refused := refusal("".join(_lacking(message))):
                return SourceError(refused, *(place or nearest[0]))
            errors.append((place or nearest[0], _reworded(message)))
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
