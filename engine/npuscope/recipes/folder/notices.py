"""What a folder's host code leaves doubtful about a launch."""

from collections.abc import Iterator, Mapping
from typing import Any

from npuscope.analysis.wording import listed
from npuscope.judging.stores import never_stored
from npuscope.machine.trace import Finding, Severity
from npuscope.recipes.folder.definition import Definition
from npuscope.recipes.folder.files import socs_of
from npuscope.run import Run
from npuscope.support.translation import tr


def notices(run: Run, definition: Definition, tiling: Mapping[str, Any]) -> tuple[Finding, ...]:
    """They stand at the kernel's first line."""
    site = run.trace.sites[0]
    severity: Severity = "error" if run.trace.strict else "warning"
    messages = _messages(run, definition, tiling)
    return tuple(Finding("misuse", severity, site.file, site.line, message) for message in messages)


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
