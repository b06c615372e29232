"""What Huawei's build does before it calls an entry whose Cube core serves the vector cores' messages."""

from collections.abc import Collection, Iterator

from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.sides import Side
from npuscope.frontends.parameters import names_workspace
from npuscope.machine.isa import Arch

SERVER = "KfcServer"
_CLEARING = "if (auto* all = ::GetSysWorkSpacePtr()) ::AscendC::clearWorkspace(all);"
"""The library empties the mailboxes, and then tells the vector cores."""
_SENDING = (
    "::npuscope::send_by({::AscendC::ScmDataCopyMsg, ::AscendC::ScmDataCopyND2NZMsg, "
    "[](uint32_t bytes, int32_t& room) { return ::AscendC::GetKfcClient()->AllocUB(bytes, room); }});"
)
"""Our copies to L1 are compiled before the library, and so are handed what they need of it."""


def first_statement(side: Side, arch: Arch) -> str:
    """Of an entry that is served. The 950's library clears the mailboxes itself."""
    if side.is_cube:
        return _CLEARING if arch is Arch.A2 else ""
    return _SENDING


def workspace_of(entry: Entry, served: Collection[str]) -> str:
    """The parameter that starts with the system's workspace, of which the entry gets only the rest."""
    named = (each.name for each in entry.parameters if entry.name in served and names_workspace(each.name))
    return entry.marked_workspace or next(named, "")


def prologues(outline: Outline, served: Collection[str], arch: Arch) -> Iterator[tuple[int, str]]:
    """The opening brace of each entry, and the statements to put after it."""
    unit = outline.unit
    for entry in outline.entries:
        brace = unit.partner[outline.declaration_of(entry).end - 1]
        if workspace := workspace_of(entry, served):
            yield brace, f" ::npuscope::take_system_part({workspace});"
        if entry.name in served:
            yield brace, f" {first_statement(unit.source.side, arch)}"
