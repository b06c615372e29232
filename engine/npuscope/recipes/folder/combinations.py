"""Picks one of the combinations of dtypes and formats that an operator's definition lists."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from npuscope.dtypes import DType
from npuscope.recipes.folder import blocked
from npuscope.recipes.folder.definition import ND, Definition, Port
from npuscope.support.translation import tr

_SHOWN = 12


class Combination(NamedTuple):
    column: int
    """Its place in each port's `dtypes` and `formats`."""
    main: DType | None
    """The dtype of the definition's lead."""
    dtypes: dict[str, DType]


def plainest(
    definition: Definition, ports: Sequence[Port], wanted: Mapping[str, DType], in_nz: Sequence[Port] = ()
) -> Combination | None:
    """Of those that give `ports` the `wanted` dtypes: by preference ND, float32, a float, and unmixed."""

    def oddness(each: Combination) -> tuple[int, bool, bool, int]:
        return (
            sum(port.formats[each.column] != ND for port in ports),
            each.main != DType.FLOAT32,
            each.main is None or not each.main.is_float,
            sum(dtype != each.main for dtype in each.dtypes.values()),
        )

    every = range(len(definition.lead.dtypes))
    columns = (column for column in every if all(port.formats[column] == blocked.NUMBER for port in in_nz))
    fitting = filter(None, (_combination(definition.lead, ports, wanted, column) for column in columns))
    return min(fitting, key=oddness, default=None)


def _combination(
    lead: Port, ports: Sequence[Port], wanted: Mapping[str, DType], column: int
) -> Combination | None:
    main = wanted.get(lead.name, next(iter(lead.dtypes[column]), None))
    chosen: dict[str, DType] = {}
    for port in ports:
        options = port.dtypes[column]
        usual = main if main in options else next(iter(options), None)
        dtype = chosen.get(port.follows, wanted.get(port.name, usual))
        if dtype is None or dtype not in options or dtype != wanted.get(port.name, dtype):
            return None
        chosen[port.name] = dtype
    return Combination(column, main, chosen)


def why_none(definition: Definition, ports: Sequence[Port], wanted: Mapping[str, DType]) -> str:
    name = definition.type
    for port in ports:
        if not port.choices:
            return tr(
                "{name} takes {port} only in dtypes that npuscope lacks, such as complex or float8.",
                name=name,
                port=port.name,
            )
    columns = [column for column in zip(*(port.dtypes for port in ports), strict=True) if all(column)]
    rows = list(dict.fromkeys(", ".join("|".join(map(str, each)) for each in column) for column in columns))
    listed = ", ".join(f"({row})" for row in rows[:_SHOWN]) + (tr(" and more") if len(rows) > _SHOWN else "")
    given = ", ".join(f"{port} {dtype}" for port, dtype in wanted.items())
    return tr(
        "{name} does not take {given}. For ({names}) it takes {listed}.",
        name=name,
        given=given,
        names=", ".join(port.name for port in ports),
        listed=listed,
    )
