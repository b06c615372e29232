"""Chip profiles as TOML files. `docs/timing.md` describes the format."""

import dataclasses
import os
import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path
from typing import Any, get_args

from npuscope.machine.isa import Arch, Op
from npuscope.support.errors import InputError, did_you_mean, shown
from npuscope.support.resources import app_root
from npuscope.support.translation import tr, trn
from npuscope.timing.chip import CUBE_FIGURES, FIGURES, Chip, Evidence, Figure, Grade, OpCost

VERSION = 2
MAX_BYTES = 1 << 20
MAX_DEPTH = 16

_HEADER = ("version", "extends", "name", "title", "arch", "ops", "sources")
_EVIDENCE = tuple(entry.name for entry in dataclasses.fields(Evidence))
_OP_COST = tuple(entry.name for entry in dataclasses.fields(OpCost))
_OP_NAMES = ("default", "library", *(op.name.lower() for op in Op))
_CYCLES = Figure("cycles", "")
_SINCE_VERSION_2 = (
    *("cold_core_ns", "page_walk_ns", "l2_share", "pure_write_cost", "crowding_ns"),
    *("ragged_read_cycles", "ragged_write_cycles", "scattered_write_cycles"),
    *CUBE_FIGURES,
)


@cache
def builtin_paths() -> dict[str, Path]:
    return {path.stem: path for path in sorted((app_root() / "profiles").glob("*.toml"))}


def builtin_chips() -> tuple[str, ...]:
    """The names of the profiles that come with npuscope."""
    return tuple(builtin_paths())


def chip(name: str | os.PathLike[str] | Chip) -> Chip:
    """The built-in chip of that name, or the profile at that path."""
    if isinstance(name, Chip):
        return name
    if not isinstance(name, str | os.PathLike):
        raise InputError(
            tr("A chip is a name such as 910b2, or the path of a profile, not {name}.", name=shown(name))
        )
    return find(os.fspath(name))


def find(name: str, folder: Path = Path(), extended_by: tuple[Path, ...] = ()) -> Chip:
    """The chip that a built-in name, or a path from `folder`, stands for."""
    short = re.sub(r"^ascend|[\s_-]", "", name.strip().lower())
    if short in builtin_paths():
        return _builtin(short)
    path = folder / os.path.expanduser(name)
    try:
        if path.is_file():
            return _read(path.resolve(), extended_by)
    except OSError as error:
        raise InputError(
            tr("The profile {name} cannot be read: {strerror}.", name=name, strerror=error.strerror)
        ) from None
    raise InputError(
        tr(
            "There is no chip or profile file {name!r}.{hint} The built-in chips are {names}.",
            name=name,
            hint=did_you_mean(short, builtin_paths()),
            names=", ".join(builtin_paths()),
        )
    )


def borrowed(keys: Collection[str], name: str, arch: Arch) -> tuple[dict[str, Any], dict[str, Evidence]]:
    """Figures that are newer than a file, from the built-in chip of its name, or else its architecture."""
    akin = [each for each in map(_builtin, builtin_chips()) if each.arch is arch]
    donor = next((each for each in akin if each.name == name), akin[0])
    return {key: getattr(donor, key) for key in keys}, {key: dict(donor.evidence)[key] for key in keys}


def as_text(chip: Chip) -> str:
    """A whole profile, which no later change to the built-in ones affects."""
    import tomlkit  # Slow to import, and only writing needs it.

    evidence = dict(chip.evidence)

    def described(key: str, values: Mapping[str, Any]) -> dict[str, Any]:
        return {**values, **{name: value for name, value in vars(evidence[key]).items() if value}}

    document: dict[str, Any] = {"version": VERSION, "name": chip.name, "title": chip.title}
    document["arch"] = chip.arch.name.lower()
    document |= {key: described(key, {"value": getattr(chip, key)}) for key in FIGURES}
    document["ops"] = {name: described(f"ops.{name}", vars(cost)) for name, cost in chip.ops}
    return tomlkit.dumps(document)


@cache
def _builtin(name: str) -> Chip:
    return _read(builtin_paths()[name], ())


def _read(path: Path, extended_by: tuple[Path, ...]) -> Chip:
    if path in extended_by:
        raise InputError(tr("{path} extends itself. Extend a built-in chip instead.", path=path.name))
    if len(extended_by) > MAX_DEPTH:
        raise InputError(tr("Profiles may extend one another at most {max_depth} deep.", max_depth=MAX_DEPTH))
    if path.stat().st_size > MAX_BYTES:
        raise InputError(
            tr(
                "{path} is over {max_bytes} MiB, so it is not a chip profile.",
                path=path.name,
                max_bytes=MAX_BYTES >> 20,
            )
        )
    try:
        return _chip_of(tomllib.loads(path.read_text("utf-8-sig")), (*extended_by, path))
    except UnicodeDecodeError:
        raise InputError(tr("{path} is not UTF-8 text. Save it as UTF-8.", path=path.name)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(tr("{path} is not valid TOML: {error}.", path=path.name, error=error)) from None
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from None


def _chip_of(written: dict[str, Any], chain: tuple[Path, ...]) -> Chip:
    _check_version(written)
    document = _table(written, "", (*_HEADER, *FIGURES))
    parts: dict[str, Any] = {"ops": (), "evidence": ()}
    if "extends" in document:
        parts |= vars(find(_text(document["extends"], "extends"), chain[-1].parent, chain))
    parts["name"] = _text(document.get("name", chain[-1].stem), "name")
    parts["title"] = _text(document.get("title", parts["name"]), "title")
    if "arch" in document:
        parts["arch"] = Arch[_choice(document["arch"], "arch", [arch.name.lower() for arch in Arch]).upper()]

    sources = _table(document.get("sources", {}), "sources")
    ops, evidence = dict(parts["ops"]), dict(parts["evidence"])
    for key in (key for key in FIGURES if key in document):
        entry = document[key] if isinstance(document[key], dict) else {"value": document[key]}
        entry = _table(entry, key, ("value", *_EVIDENCE))
        if "value" not in entry:
            raise InputError(tr("{key} has no value.", key=key))
        parts[key] = entry["value"]
        evidence[key] = _evidence(entry, key, sources)
    for name, entry in _table(document.get("ops", {}), "ops", _OP_NAMES).items():
        key = f"ops.{name}"
        entry = _table(entry, key, (*_OP_COST, *_EVIDENCE))
        ops[name] = _op_cost(entry, key, ops.get(name, ops.get("default")))
        evidence[key] = _evidence(entry, key, sources)

    newer = [key for key in _SINCE_VERSION_2 if key not in parts]
    if newer and "arch" in parts and document.get("version", 1) == 1:
        figures, their_evidence = borrowed(newer, parts["name"], parts["arch"])
        parts, evidence = parts | figures, evidence | their_evidence
    missing = [key for key in ("arch", *FIGURES) if key not in parts]
    missing += [] if "default" in ops else ["ops.default"]
    if missing:
        raise InputError(
            trn(
                "{keys} is missing. Give every figure, or take the rest from a built-in chip with a line "
                'such as extends = "910b2".',
                "{keys} are missing. Give every figure, or take the rest from a built-in chip with a line "
                'such as extends = "910b2".',
                len(missing),
                keys=", ".join(missing),
            )
        )
    parts.update(ops=tuple(sorted(ops.items())), evidence=tuple(evidence.items()))
    return Chip(**parts)


def _check_version(written: dict[str, Any]) -> None:
    """Comes before any other check, since a later format may have keys that this one lacks."""
    version = next((value for key, value in written.items() if key.lower() == "version"), VERSION)
    if Figure("", "", 1, whole=True).checked("version", version) > VERSION:
        raise InputError(
            tr(
                "version {version} is newer than this npuscope reads ({known}). Upgrade npuscope.",
                version=version,
                known=VERSION,
            )
        )


def _table(value: Any, where: str, allowed: Collection[str] | None = None) -> dict[str, Any]:
    """A table with its keys in lower case, all of them `allowed`."""
    if not isinstance(value, dict):
        raise InputError(tr("{where} must be a table, not {value}.", where=where, value=shown(value)))
    table: dict[str, Any] = {}
    for written, entry in value.items():
        key, full = written.lower(), f"{where}.{written}".lstrip(".")
        if where and key in FIGURES:
            raise InputError(
                tr(
                    "{written} stands under [{where}]. Move it above the first table.",
                    written=written,
                    where=where,
                )
            )
        if allowed is not None and key not in allowed:
            hint = did_you_mean(key, allowed) or tr(" The keys are {allowed}.", allowed=", ".join(allowed))
            raise InputError(tr("The key {full} is unknown.{hint}", full=full, hint=hint))
        if key in table:
            raise InputError(tr("The key {full} is given twice.", full=full))
        table[key] = entry
    return table


def _text(value: Any, key: str) -> str:
    if not isinstance(value, str) or not value.strip():
        raise InputError(tr("{key} must be text in quotes, not {value}.", key=key, value=shown(value)))
    return value


def _choice(value: Any, key: str, choices: Collection[str]) -> Any:
    word = _text(value, key).strip().lower()
    if word not in choices:
        raise InputError(
            tr(
                "{key} must be one of {choices}, not {value}.",
                key=key,
                choices=", ".join(choices),
                value=shown(value),
            )
        )
    return word


def _evidence(entry: dict[str, Any], key: str, sources: dict[str, Any]) -> Evidence:
    unstated = Evidence()
    source = _text(entry.get("source", unstated.source), f"{key}.source")
    single_row = entry.get("single_row", False)
    if not isinstance(single_row, bool):
        raise InputError(
            tr("{key}.single_row must be true or false, not {single_row!r}.", key=key, single_row=single_row)
        )
    return Evidence(
        _choice(entry.get("grade", unstated.grade), f"{key}.grade", get_args(Grade)),
        _text(sources.get(source.lower(), source), f"sources.{source}"),
        FIGURES.get(key, _CYCLES).checked(f"{key}.prior", entry["prior"]) if "prior" in entry else None,
        single_row,
    )


def _op_cost(entry: dict[str, Any], key: str, inherited: OpCost | None) -> OpCost:
    given = {name: _CYCLES.checked(f"{key}.{name}", entry[name]) for name in _OP_COST if name in entry}
    if inherited is not None:
        return dataclasses.replace(inherited, **given)
    for name in _OP_COST:
        if name not in given:
            raise InputError(tr("{key}.{name} is missing.", key=key, name=name))
    return OpCost(**given)
