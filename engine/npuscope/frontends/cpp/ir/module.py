"""Makes one LLVM module of a listing: the kernel's own code, which is counted, among stubs for the rest."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from enum import Enum, auto

from npuscope.frontends.cpp.ir.listing import BRANCH, ENTER, WORK, Listing, Signature
from npuscope.frontends.cpp.ir.names import name_of
from npuscope.frontends.cpp.ir.stubs import HANDLE, OWN_BODIES, READS_NO_STATE, VECTOR_CALL, stub

_AS_WRITTEN = re.compile(
    r"(std|__gnu_cxx|npuscope::(Assigned|OnLine|Float16)|AscendC::Std)::.*|.*::(~\w+|operator=)"
    r"|npuscope::(operator([-+*/]|->\*)|read_tiling|is_among)|min|max|abs"
    r"|AscendC::(DivCeil|ConstCeil|Ceil|CeilDivision|AlignUp|ToFloat)"
)
"""With constructors and constants, the functions without a frame that are counted as they are written."""
_ONLY_REPORTS = ("npuscope_trap", "npuscope_fail")
_SILENT = "silent"
_MOST_STATEMENTS = 150_000
"""Once all is inlined. Past this, the largest functions that have several callers are counted apart."""


class _Role(Enum):
    WHOLE = auto()
    PURE = auto()
    EFFECT = auto()


def module_of(listing: Listing) -> str:
    return _Module(listing).text()


class _Module:
    def __init__(self, listing: Listing) -> None:
        self._listing, self._functions = listing, listing.functions
        self._roles: dict[str, _Role] = {}
        self._effects: dict[str, bool] = {}

    def text(self) -> str:
        roots = self._roots()
        order, recursive = self._callees_first(roots)
        apart = self._apart(order, {*roots, *recursive})
        called = dict.fromkeys(each for name in order for each in self._functions[name].calls)
        opaque = [name for name in called if self._role(name) is not _Role.WHOLE]
        translation = self._listing.translated(order, opaque)
        parts = [translation.types_and_constants, "declare i32 @npuscope.personality(...)"]
        marked = {
            self._functions[name].marker for name in order if name in apart or self._needs_markers(name)
        }
        for name in order:
            body = translation.bodies[name]
            if self._functions[name].marker not in marked:
                body = body.replace(ENTER, f"{_SILENT}{ENTER}").replace(WORK, f"{_SILENT}{WORK}")
            parts.append(_definition(name, translation.signatures[name], body, name in apart))
        for number, name in enumerate(opaque):
            signature = _with_names(translation.signatures[name])
            made = stub(name, signature, self._role(name) is _Role.EFFECT, number)
            parts += [*made.declarations, _definition(name, signature, "\n".join(made.lines))]
            if name in (ENTER, WORK):
                parts.append(_definition(f"{_SILENT}{name}", signature, made.lines[-1]))
        return "\n".join(dict.fromkeys(parts))

    def _needs_markers(self, name: str) -> bool:
        """Markers in mere arithmetic would tell nothing, and keep it from folding as if written in place."""
        calls = self._functions[name].calls
        return any(each == BRANCH or self._role(each) is _Role.EFFECT for each in calls)

    def _role(self, symbol: str) -> _Role:
        if symbol not in self._roles:
            self._roles[symbol] = self._find_role(symbol)
        return self._roles[symbol]

    def _find_role(self, symbol: str) -> _Role:
        function = self._functions.get(symbol)
        if function and function.marker is not None:
            return _Role.WHOLE
        name = name_of(symbol)
        if OWN_BODIES.fullmatch(name.path) or READS_NO_STATE.fullmatch(name.path):
            return _Role.PURE
        has_effect = self._has_effect(symbol) or symbol in _ONLY_REPORTS
        is_constant = not (name.parameters or has_effect)
        is_seen_into = name.is_constructor or is_constant or _AS_WRITTEN.fullmatch(name.path)
        is_plain = function and is_seen_into and not HANDLE.match(name.path)
        is_api = name.path.startswith(("AscendC::", "npuscope::"))
        if is_plain and not (has_effect and is_api and not self._calls_kernel(symbol)):
            return _Role.WHOLE
        return _Role.EFFECT if has_effect else _Role.PURE

    def _calls_kernel(self, symbol: str) -> bool:
        """As the implicit constructor of a class of Huawei's library may."""
        called = (self._functions.get(each) for each in self._functions[symbol].calls)
        return any(each and each.marker is not None for each in called)

    def _has_effect(self, symbol: str) -> bool:
        if symbol not in self._effects:
            self._effects[symbol] = False
            if function := self._functions.get(symbol):
                is_ours = function.marker is None and OWN_BODIES.fullmatch(name_of(symbol).path)
                self._effects[symbol] = not is_ours and any(map(self._has_effect, function.calls))
            else:
                is_runtime = symbol.startswith("npuscope_") and symbol not in (
                    *_ONLY_REPORTS,
                    "npuscope_reach",
                )
                self._effects[symbol] = is_runtime or symbol.startswith(("_Z", "__cxa"))
        return self._effects[symbol]

    def _roots(self) -> list[str]:
        """The kernel's functions that we call: its entry and those of SIMT, but no vector function."""
        framed = {name for name, each in self._functions.items() if each.marker is not None}
        called, roots = set[str](), set[str]()
        for name, function in self._functions.items():
            roots.update(function.addresses)
            if callees := framed.intersection(function.calls):
                called |= callees
                if self._role(name) is not _Role.WHOLE and not VECTOR_CALL.fullmatch(name_of(name).path):
                    roots |= callees
        return sorted(framed & roots | framed - called)

    def _callees_first(self, roots: Iterable[str]) -> tuple[list[str], set[str]]:
        """All that is counted, and those of them at which recursion is cut."""
        order: dict[str, None] = {}
        recursive: set[str] = set()
        stack = {"": iter(roots)}
        while stack:
            name = next(reversed(stack))
            callee = next(
                (each for each in stack[name] if each not in order and self._role(each) is _Role.WHOLE), None
            )
            if callee is None:
                order[stack.popitem()[0]] = None
            elif callee in stack:
                recursive.add(callee)
            else:
                stack[callee] = iter(self._functions[callee].calls)
        return list(order)[:-1], recursive

    def _apart(self, order: list[str], needed: set[str]) -> set[str]:
        callers = Counter(each for name in order for each in self._functions[name].calls)
        for largest in (math.inf, 30_000, 10_000, 3000, 1000, 300):
            apart, sizes = set(needed), dict[str, int]()
            for name in order:
                function = self._functions[name]
                sizes[name] = function.size + sum(
                    sizes.get(each, 0) for each in function.calls if each not in apart
                )
                if sizes[name] > largest and callers[name] > 1 and function.marker is not None:
                    apart.add(name)
            if sum(sizes[name] for name in apart) <= _MOST_STATEMENTS:
                break
        return apart


def _with_names(signature: Signature) -> Signature:
    parameters = [replace(each, name=f"%p{index}") for index, each in enumerate(signature.parameters)]
    return replace(signature, parameters=parameters)


def _definition(name: str, signature: Signature, body: str, is_apart: bool = False) -> str:
    parameters = [
        *(f"{each.type} {each.name}" for each in signature.parameters),
        *["..."] * signature.is_variadic,
    ]
    linkage, inlining = ("", "noinline") if is_apart else ("internal", "alwaysinline")
    quoted = name if name.startswith('"') else f'"{name}"'
    return (
        f"define {linkage} {signature.result} @{quoted}({', '.join(parameters)}) {inlining} nounwind "
        f"personality ptr @npuscope.personality {{\n{body}\n}}"
    )
