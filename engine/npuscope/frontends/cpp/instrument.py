"""Makes a kernel's tokens plain C++, with the counters of counters.py."""

from npuscope.frontends.cpp import simt
from npuscope.frontends.cpp.counters import add_counters
from npuscope.frontends.cpp.fields import watched_fields
from npuscope.frontends.cpp.loop_indices import with_loop_indices
from npuscope.frontends.cpp.outline import DEVICE_MARKS, WORKSPACE_MARK, Outline
from npuscope.frontends.cpp.traits import dependent_traits
from npuscope.frontends.cpp.unit import Unit


def plain_tokens(outline: Outline, tiling_type: str, keeps_host: bool) -> list[str]:
    """As many tokens as before: one that goes is empty, and what is added joins its neighbour."""
    unit = outline.unit
    tokens, per_core = list(unit.tokens), []
    renamed = simt.RENAMED if "asc_syncthreads" in unit.api else {}
    for at, token in enumerate(unit.tokens):
        if token in DEVICE_MARKS or token == WORKSPACE_MARK:
            tokens[at] = ""
        elif token == "__npuscope_tiling_type__":
            tokens[at] = tiling_type
        elif token.startswith("__npuscope_") and unit.tokens[at + 1 : at + 2] == ["("]:
            _remove(tokens, at, unit.partner[at + 1] + 1)
        elif token == "aicore" and (brackets := _device_attribute(outline, at)):
            _remove(tokens, *brackets)
        elif token == "block_local" and unit.tokens[at - 2 : at + 3] == ["[", "[", token, "]", "]"]:
            _remove(tokens, at - 2, at + 3)
            per_core.append(at + 3)
        elif token == "printf" and _is_plain_call(unit.tokens, at):
            tokens[at] = "::AscendC::printf"
        elif token == "clock" and _is_bare_clock(unit.tokens, at):
            tokens[at] = "::npuscope::clock"
        elif token in renamed and unit.tokens[at - 1] not in ("::", ".", "->", "float", "void"):
            tokens[at] = renamed[token]
    for at, text in (*dependent_traits(unit.tokens), *with_loop_indices(unit)):
        tokens[at] = text
    for at, watch in watched_fields(unit.tokens):
        tokens[at] += watch if tokens[at] else ""
    add_counters(unit, tokens)
    for first in per_core:
        _keep_per_core(outline.unit, tokens, first)
    for function in outline.host_functions():
        if keeps_host:
            tokens[function.first : function.end] = unit.tokens[function.first : function.end]
        else:
            _remove(tokens, function.first, function.end)
    for launch in outline.launches() if keeps_host else ():
        has_threads = len(unit.split(launch.opening + 1, launch.closing)) == 4
        launcher = "::npuscope::simt::launcher" if has_threads else "::npuscope::launcher"
        tokens[launch.first] = f"{launcher}([&](auto&... npuscope_all) {{ {tokens[launch.first]}"
        tokens[launch.opening] = f'(npuscope_all...); }}, "{launch.kernel}",'
        tokens[launch.closing] = ")"
    return tokens


def _remove(tokens: list[str], first: int, end: int) -> None:
    tokens[first:end] = [""] * (end - first)


def _keep_per_core(unit: Unit, tokens: list[str], first: int) -> None:
    """Tell the runtime of each variable that the declaration from `first` on defines."""
    end = first
    while end < len(tokens) and unit.tokens[end] != ";":
        end = unit.partner[end] + 1
    words = unit.tokens[max(first - 6, 0) : end]
    if end == len(tokens) or ("extern" in words and {"=", "inline", "__inline__"}.isdisjoint(words)):
        return
    for part in unit.split(first, end, angles=True):
        stop = next((at for at in part if unit.tokens[at] in ("=", "[", "{", "(")), part.stop)
        name = unit.tokens[stop - 1]
        tokens[end] += f" static ::npuscope::PerCore npuscope_{stop}{{&{name}, sizeof({name})}};"


def _device_attribute(outline: Outline, at: int) -> tuple[int, int] | None:
    """The tokens of `[aicore]` or `[host, aicore]`, which the device's compiler takes for `__aicore__`."""
    unit = outline.unit
    if unit.tokens[at + 1 : at + 2] != ["]"]:
        return None
    first = unit.partner[at + 1]
    return (first, at + 2) if unit.text(first + 1, at) in ("", "host ,") else None


def _is_plain_call(tokens: list[str], at: int) -> bool:
    return tokens[at + 1 : at + 2] == ["("] and tokens[at - 1] in (";", "{", "}", ")", "else")


def _is_bare_clock(tokens: list[str], at: int) -> bool:
    """A call that the C library's would answer with the host's time."""
    before = tokens[at - 1]
    is_plain = before == "return" or not (before.isidentifier() or before in ("::", ".", "->"))
    return is_plain and tokens[at + 1 : at + 3] == ["(", ")"]
