"""What a folder's host code leaves doubtful about a launch."""

from collections.abc import Iterator, Mapping
from typing import Any

from npuscope.analysis.wording import listed
from npuscope.judging.stores import never_stored
from npuscope.machine.isa import Arch, Op
from npuscope.machine.trace import Finding, Severity
from npuscope.recipes.folder import skipping
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import socs_of
from npuscope.run import Run
from npuscope.support.translation import tr


def notices(run: Run, definition: Definition, tiling: Mapping[str, Any]) -> tuple[Finding, ...]:
    """They stand at the kernel's first line."""
    site = run.trace.sites[0]
    severity: Severity = "error" if run.trace.strict else "warning"
    messages = _messages(run, definition, tiling)
    found = [Finding("misuse", severity, site.file, site.line, message) for message in messages]
    if not tiling["schedule_mode"] and tiling["blocks"] > 1 and (run.trace.forms["op"] == Op.SYNC_ALL).any():
        message = tr(
            "The kernel calls SyncAll, and the tiling does not call SetScheduleMode(1). Beside such a "
            "kernel on another stream, each may wait for cores that the other holds."
        )
        found.append(Finding("misuse", "note", site.file, site.line, message))
    if tiling.get("is_estimated"):
        message = tr(
            "For this shape the tiling takes its tiles from a part of CANN that Huawei does not publish. "
            "npuscope chose them instead, so a device may use other tiles, and take another time."
        )
        found.append(Finding("misuse", "note", site.file, site.line, message))
    if tiling is skipping.TILING:
        message = tr(
            "No output has an element, so the device launches nothing, unless the definition calls "
            "LaunchWithZeroEleOutputTensors(true). The time here is that of an empty kernel."
        )
        found.append(Finding("misuse", "note", site.file, site.line, message))
    return tuple(found)


def _messages(run: Run, definition: Definition, tiling: Mapping[str, Any]) -> Iterator[str]:
    ours = socs_of(run.chip)
    if not set(ours) & set(definition.socs):
        named = listed(definition.socs) if definition.socs else tr("no chip")
        yield (
            tr(
                "The definition of {operator} names {named}, and not the {chip} ({soc}), for which a real "
                "build makes no kernel. Choose a chip that it names, or add one with AddConfig.",
                operator=definition.type,
                named=named,
                chip=run.chip.title,
                soc=ours[0],
            )
        )
    declared = tiling["local_memory_bytes"] if run.finished and run.chip.arch is Arch.A5 else 0
    if declared and (reserved := run.summary()["ub_reserved_bytes"]) > declared:
        yield tr(
            "The kernel reserves {reserved:,} B of UB, but the tiling asks for {declared:,} B with "
            "SetLocalMemorySize. The rest is the data cache of SIMT code.",
            reserved=reserved,
            declared=declared,
        )
    if tiling["needs_atomic"] or not run.finished:
        return
    initialised = {port.name for port in definition.outputs if port.initial}
    for name, array in run.outputs.items():
        if name.split("[")[0] in initialised and (
            name in run.inputs or never_stored(run.trace, name, array).any()
        ):
            yield (
                tr(
                    "The kernel relies on the InitValue of {name}, but the tiling does not call "
                    "SetNeedAtomic(true), without which a device may leave it as junk.",
                    name=name,
                )
            )
