"""Makes a kernel's tokens plain C++, with a counter before each statement.

The counters give the last line reached, stop an endless loop, and add up the scalar work that no call shows.
"""

from npuscope.frontends.cpp.fields import watched_fields
from npuscope.frontends.cpp.outline import ATTRIBUTES, DEVICE_MARKS, Outline, is_name
from npuscope.frontends.cpp.scalar_work import ScalarWork
from npuscope.frontends.cpp.unit import Unit
from npuscope.support.translation import tr

_LOOPS = ("for", "while")
_BEFORE_A_BLOCK = ("if", "constexpr", "switch", "catch", "]", *_LOOPS)
_NOT_COUNTED = (";", "{", "}", "else", "catch", "do", "try", "using", "typedef", "constexpr", "static_assert")


def plain_tokens(outline: Outline, tiling_type: str, keeps_host: bool) -> list[str]:
    """As many tokens as before: one that goes is empty, and what is added joins its neighbour."""
    unit = outline.unit
    tokens, per_core = list(unit.tokens), []
    for at, token in enumerate(unit.tokens):
        if token in DEVICE_MARKS:
            tokens[at] = ""
        elif token == "__npuscope_tiling_type__":
            tokens[at] = tiling_type
        elif token == "__npuscope_mix__" and unit.tokens[at + 2] != "1":
            raise unit.error(
                tr("npuscope has no __mix__ kernels but those with one vector core to a block."), at
            )
        elif token.startswith("__npuscope_") and unit.tokens[at + 1 : at + 2] == ["("]:
            _remove(tokens, at, unit.partner[at + 1] + 1)
        elif token == "aicore" and (brackets := _device_attribute(outline, at)):
            _remove(tokens, *brackets)
        elif token == "block_local" and unit.tokens[at - 2 : at + 3] == ["[", "[", token, "]", "]"]:
            _remove(tokens, at - 2, at + 3)
            per_core.append(at + 3)
        elif token == "printf" and _is_plain_call(unit.tokens, at):
            tokens[at] = "::AscendC::printf"
    for at, watch in watched_fields(unit.tokens):
        tokens[at] += watch if tokens[at] else ""
    _Counter(outline, tokens).count()
    for first in per_core:
        _keep_per_core(outline.unit, tokens, first)
    for function in outline.host_functions():
        if keeps_host:
            tokens[function.first : function.end] = unit.tokens[function.first : function.end]
        else:
            _remove(tokens, function.first, function.end)
    for launch in outline.launches() if keeps_host else ():
        tokens[launch.first] = f"::npuscope::launcher([&](auto&... npuscope_all) {{ {tokens[launch.first]}"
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


class _Counter:
    def __init__(self, outline: Outline, plain: list[str]) -> None:
        self.tokens, self.partner, self.lines = outline.unit.tokens, outline.unit.partner, outline.unit.lines
        self.plain = plain
        self.work = ScalarWork(outline.unit)

    def count(self) -> None:
        """`in_block` says of each open bracket whether it holds statements. The next starts at `begins`."""
        tokens = self.tokens
        in_block, begins, vector_function = [False], -1, False
        for at, token in enumerate(tokens):
            if at == begins and in_block[-1]:
                is_label = token == "case" or tokens[at + 1 : at + 2] == [":"]
                if is_label and ":" in tokens[at : at + 64]:
                    begins = tokens.index(":", at) + 1
                elif token not in _NOT_COUNTED and token not in _LOOPS and self._may_begin(at):
                    self.plain[at] = f"{self._counter(at)}; {self.plain[at]}"
            if token in _LOOPS and in_block[-1]:
                self._count_loop(at)
            elif token in ("(", "[", "{"):
                in_block.append(token == "{" and self._opens_block(at, in_block[-1]))
                if in_block[-1]:
                    begins = at + 1
                    if vector_function:
                        site = f"::npuscope::Site({self.lines[at]})"
                        self.plain[at] += f" ::npuscope::VectorScope npuscope_scope{{{site}}};"
                        vector_function = False
            elif token in (")", "]", "}"):
                begins = at + 1 if in_block.pop() else begins
            elif token in (";", "__simd_vf__"):
                begins, vector_function = at + 1, token == "__simd_vf__"

    def _may_begin(self, at: int) -> bool:
        """After the braces of a lambda, the expression goes on."""
        return self.tokens[at - 1] != "}" or self.tokens[at].isidentifier()

    def _opens_block(self, at: int, in_block: bool) -> bool:
        before = at - 1
        while self.tokens[before] in ("const", "noexcept", "override", "mutable"):
            before -= 1
        if self.tokens[before] != ")":
            return in_block and self.tokens[before] in (";", "{", "}", ":", "else", "do", "try")
        owner = self.tokens[self.partner[before] - 1]
        is_function = not in_block and owner not in ATTRIBUTES and (is_name(owner) or owner in (">", ")"))
        return is_function or owner in _BEFORE_A_BLOCK

    def _count_loop(self, at: int) -> None:
        """The counter goes into the condition, which every pass reaches."""
        if self.tokens[at + 1 : at + 2] != ["("]:
            return
        first, end = at + 2, self.partner[at + 1]
        if self.tokens[at] == "for":
            while first < end and self.tokens[first] != ";":
                first = max(first, self.partner[first]) + 1
            first += 1
        # Nothing may go before a condition that declares, as in `while (int n = next())`.
        head, rest = self.tokens[first : first + 2], self.tokens[first + 2 : first + 4]
        declares = all(word.isidentifier() or word in ("*", "&") for word in head) and "=" in rest
        if first < end and not declares:
            condition = "true;" if self.tokens[first] == ";" else self.plain[first]
            self.plain[first] = f"{self._counter(at)}, {condition}"

    def _counter(self, first: int) -> str:
        integers, floats = self.work.of_statement(first)
        return f"::npuscope::work({self.lines[first]}, {integers}, {floats})"
