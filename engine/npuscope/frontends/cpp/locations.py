"""The Tensor API takes a pointer's memory from its type, of which the host's compiler knows nothing."""

import re

_LOCATIONS = {
    **{"gm": "GM", "ubuf": "UB", "cbuf": "L1", "ca": "L0A", "cb": "L0B", "cc": "L0C"},
    **{"biasbuf": "BIAS", "fbuf": "FIXBUF", "ssbuf": "SSBUF"},
}
_SPACE = rf"\b__({'|'.join(_LOCATIONS)})__\b"
_CALL = re.compile(r"(?<!auto )\bMakeMemPtr(?=\s*\(((?:[^();]|\([^();]*\)?)*))")


def with_locations_named(preprocessed: str) -> str:
    """`MakeMemPtr(x)` gets the memory that a cast of `x` names, or else its nearest declaration."""

    def named(call: re.Match[str]) -> str:
        argument = call[1]
        spaces = re.findall(_SPACE, argument)[:1]
        if not spaces and (name := re.match(r"[\s(&]*(?:this\s*->\s*)?(\w+)", argument)):
            declared = re.compile(rf"{_SPACE}[^;,(){{}}=]*?\b{name[1]}\b")
            before = declared.findall(preprocessed, 0, call.start())[-1:]
            # A class may declare its members last.
            spaces = before or declared.findall(preprocessed, call.end())[:1]
        if spaces:
            return f"MakeMemPtr<::AscendC::Te::Location::{_LOCATIONS[spaces[0]]}>"
        return "MakeMemPtr<::npuscope::UnknownLocation<>::type>"

    return _CALL.sub(named, preprocessed) if "MakeMemPtr" in preprocessed else preprocessed
