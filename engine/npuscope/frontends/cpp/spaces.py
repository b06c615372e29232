"""Variables declared `__ubuf__`, `__gm__` or the like, which must lie there. On a pointer the word goes."""

import re
from itertools import count

_EXTENTS = r"(?:\[[^;\]{}]*\])"
_WORDS = r"(?:[^;(){}=*&,\[#]|#.*\n)"
"""A type may come from a system header's macro, and so have line markers in it."""
_POSITIONS = {"cbuf": "A1", "ca": "A2", "cb": "B2", "cc": "CO1", "biasbuf": "C2", "fbuf": "C2PIPE2GM"}
LOCAL_SPACE = rf"__(ubuf|{'|'.join(_POSITIONS)})__"
_LOCAL_VARIABLE = re.compile(
    rf"(?<=[;{{}}\n])([ \t]*)(?:(?:extern|static|volatile|alignas\(\w+\))[ \t]+)*{LOCAL_SPACE}[ \t]+"
    rf"({_WORDS}+?)\b(\w+)({_EXTENTS}*);"
)
_LOCAL_POINTER = re.compile(
    rf"\b{LOCAL_SPACE}\b(?![\w\s:<>]+\s\w+{_EXTENTS}+\s*(?:[=;{{]|__attr|,\s*\w+\s*[\[,;]))"
)
"""An array in any other form keeps the word, and so does not compile: threads share no stack."""
_UB_AT_NUMBER = re.compile(r"\breinterpret_cast\s*<\s*__ubuf__[^<>;]*>\s*\(\s*(?=\d|TOTAL_UB_SIZE\b)")
"""On the chip a pointer into the UB is the number of a byte. Here the UB starts elsewhere."""
_GM_ARRAY = re.compile(rf"__gm__\b({_WORDS}+?)\b(\w+)({_EXTENTS}+)(\s*)(?:=?(\s*\{{[^;]*))?;")
_SSBUF_CAST = re.compile(r"\breinterpret_cast(\s*<[\w\s]*?)\b__ssbuf__\b")
_BRACKETED_SSBUF_CAST = re.compile(r"\([\w\s]*\b__ssbuf__\b[\w\s:]+\*\s*\)(?=\s*[\w(&])(?!\s*const\b)")
_STORAGE = re.compile(r"\b(?:static|inline|__inline__|constexpr)\b")
_OUTSIDE_FUNCTIONS = re.compile(r'\b(?:namespace|struct|class|extern "C")[^()]*$')


def with_variables_placed(preprocessed: str) -> str:
    if re.search(LOCAL_SPACE, preprocessed):
        preprocessed = _UB_AT_NUMBER.sub(r"\g<0>::get_imm(0) + ", preprocessed)
        preprocessed = _LOCAL_POINTER.sub("", _with_local_variables(preprocessed))
    if "__ssbuf__" in preprocessed:
        preprocessed = _SSBUF_CAST.sub(r"::npuscope::ssbuf_cast\1", preprocessed)
        preprocessed = _BRACKETED_SSBUF_CAST.sub(r"\g<0>(::npuscope::InSsbuf)", preprocessed)
        preprocessed = re.sub(r"\b__ssbuf__\b", "", preprocessed)
    for array in reversed(list(_GM_ARRAY.finditer(preprocessed))):
        preprocessed = _with_gm_array(preprocessed, array)
    return re.sub(r"__gm__\b(?<!\w__gm__)", "", preprocessed)


def _with_local_variables(text: str) -> str:
    """Each core has its own, so one outside any function is looked up wherever it is named."""
    numbers, shared = count(), dict[str, str]()

    def placed(match: re.Match[str]) -> str:
        indent, space, kind, name, extents = match.groups()
        if space == "ubuf":
            place = f"::npuscope::ub_variable<{kind}{extents}>({next(numbers)})"
        else:
            position = f"::npuscope::Position::{_POSITIONS[space]}"
            place = f"::npuscope::cube_variable<{kind}{extents}>({position}, {next(numbers)})"
        if _is_in_function(text, match.start()):
            return f"{indent}auto& {name} = {place};"
        shared[name] = f"npuscope_{name}()"
        return f"{indent}static auto& npuscope_{name}() {{ return {place}; }}"

    text = _LOCAL_VARIABLE.sub(placed, text)
    for name, call in shared.items():
        before, definition, after = text.partition(call)
        text = before + definition + re.sub(rf"(?<![\w.\"])(?<!->)(?<!auto& ){name}\b", call, after)
    return text


def _with_gm_array(text: str, array: re.Match[str]) -> str:
    """It becomes a reference to a tensor, which is made as the kernel loads."""
    start = max(text.rfind(mark, 0, array.start()) for mark in ";{}:\n") + 1
    before, (kind, name, extents, gap, values) = text[start : array.start()], array.groups()
    if not re.fullmatch(r"[\w\s]*", before) or re.search("extern|typedef", before):
        return text
    if _is_in_function(text, start):
        return text
    element = _STORAGE.sub("", before + kind)
    # Without a length, the values give it.
    whole = f"<{element}{extents}>" if not extents.startswith("[]") else f"_of<{element}{extents[2:]}>"
    made = f'::npuscope::gm_array{whole}("{name}", {gap}{values or "{}"})'
    return f"{text[:start]} static inline auto& {name} = {made};{text[array.end() :]}"


def _is_in_function(text: str, at: int) -> bool:
    depth = 0
    while depth >= 0 and (at := max(text.rfind("{", 0, at), text.rfind("}", 0, at))) >= 0:
        depth += 1 if text[at] == "}" else -1
    head = text[max(text.rfind(mark, 0, at) for mark in ";{}") + 1 : at]
    return at >= 0 and not _OUTSIDE_FUNCTIONS.search(head)
