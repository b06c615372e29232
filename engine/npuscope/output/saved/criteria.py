"""What a run is held to, into a saved run and out of it."""

from dataclasses import asdict
from typing import Any

from npuscope.criteria import Criteria, Tolerance, Waiver
from npuscope.output.saved.fields import Fields, Whole, packed, require
from npuscope.support.translation import marked


def pack_tolerance(tolerance: Tolerance | None) -> Any:
    return None if tolerance is None else packed(tuple(map(float, tolerance)))


def read_tolerance(stored: Fields, key: str) -> Tolerance | None:
    match stored.value(key):
        case (float(rtol), float(atol)):
            return Tolerance(rtol, atol)
    require(not stored.has(key), marked("its tolerance is not two numbers"))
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
    tolerances = stored.part("tolerances")
    return Criteria(
        tolerances={name: read_tolerance(tolerances, name) for name in tolerances.data},
        chooses_tolerance=stored.get("chooses_tolerance", bool),
        scratch=stored.get("scratch", frozenset[str]),
        waivers=tuple(each.read_as(Waiver, line=Whole | None) for each in stored.parts("waivers")),
        operands=stored.get("operands", dict[str, str]),
    )
