"""What a run is held to, into a saved run and out of it."""

from dataclasses import asdict
from typing import Any

from npuscope.criteria import Criteria, Tolerance, Waiver
from npuscope.output.saved.fields import Fields, packed, require


def pack_tolerance(tolerance: Tolerance | None) -> Any:
    return None if tolerance is None else packed(tuple(map(float, tolerance)))


def read_tolerance(stored: Fields, key: str) -> Tolerance | None:
    match stored.value(key):
        case (float(rtol), float(atol)):
            return Tolerance(rtol, atol)
    require(not stored.has(key), "its tolerance is not two numbers")
    return None


def pack_criteria(criteria: Criteria) -> dict[str, Any]:
    return {
        "tolerances": {name: pack_tolerance(each) for name, each in criteria.tolerances.items()},
        "chooses_tolerance": criteria.chooses_tolerance,
        "scratch": sorted(criteria.scratch),
        "waivers": list(map(asdict, criteria.waivers)),
        "operands": dict(criteria.operands),
    }


def read_criteria(stored: Fields) -> Criteria:
    tolerances, scratch = stored.part("tolerances"), stored.typed("scratch", list)
    require(all(type(name) is str for name in scratch), "its scratch tensors have no names")
    return Criteria(
        tolerances={name: read_tolerance(tolerances, name) for name in tolerances.data},
        chooses_tolerance=stored.flag("chooses_tolerance"),
        scratch=frozenset(scratch),
        waivers=tuple(map(_waiver, stored.parts("waivers"))),
        operands=stored.texts("operands"),
    )


def _waiver(stored: Fields) -> Waiver:
    file, text = (stored.text(key) if stored.has(key) else None for key in ("file", "text"))
    line = stored.whole("line") if stored.has("line") else None
    return Waiver(stored.text("kind"), stored.text("reason"), file, line, text)
