"""A run's chip, stored whole, so that no profile has to be found again."""

from dataclasses import asdict, fields
from typing import Any

from npuscope.machine.isa import Arch
from npuscope.output.saved.fields import Damaged, Fields, Number, one_of, require
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr
from npuscope.timing.chip import FIGURES, Chip, Evidence, OpCost
from npuscope.timing.profile_file import borrowed

_MOST_CYCLES = 1e9


def pack_chip(chip: Chip) -> dict[str, Any]:
    return {
        "name": chip.name,
        "title": chip.title,
        "arch": chip.arch.name,
        "figures": {key: getattr(chip, key) for key in FIGURES},
        "ops": {name: asdict(cost) for name, cost in chip.ops},
        "evidence": {key: asdict(evidence) for key, evidence in chip.evidence},
    }


def read_chip(stored: Fields) -> Chip:
    name, arch = stored.get("name", str), Arch[stored.get("arch", one_of(Arch.__members__))]
    given = stored.part("figures")
    figures = {key: given.data[key] for key in FIGURES if given.has(key)}
    evidence = {
        key: entry.read_as(Evidence, prior=Number | None) for key, entry in stored.named("evidence").items()
    }
    if newer := FIGURES.keys() - figures.keys():
        values, their_evidence = borrowed(newer, name, arch)
        figures, evidence = figures | values, evidence | their_evidence
    ops = {op: _cost(entry) for op, entry in stored.named("ops").items()}
    require("default" in ops, marked("its chip has no default cost"))
    unstated = [key for key in (*FIGURES, *(f"ops.{op}" for op in ops)) if key not in evidence]
    evidence |= dict.fromkeys(unstated, Evidence())
    tables: dict[str, Any] = {"ops": tuple(ops.items()), "evidence": tuple(evidence.items())}
    title = stored.get("title", str)
    try:
        return Chip(name, title, arch, **figures, **tables)
    except InputError as problem:
        raise Damaged(tr("its chip's {problem:.200}", problem=str(problem).rstrip("."))) from None


def _cost(stored: Fields) -> OpCost:
    cycles = [stored.get(each.name, Number) for each in fields(OpCost)]
    require(max(cycles) <= _MOST_CYCLES, marked("{place} is out of range"), place=stored.place)
    return OpCost(*cycles)
