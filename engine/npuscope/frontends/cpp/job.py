"""What the worker needs to run a compiled kernel, besides its arguments."""

from dataclasses import dataclass
from pathlib import Path

from npuscope.frontends.cpp.sites import Sites
from npuscope.machine.frontend import Target
from npuscope.support.limits import Limits


@dataclass(frozen=True)
class Job:
    runtime: Path
    library: Path
    sites: Sites
    entry_site: int
    auto_sync: bool
    target: Target
    limits: Limits
    strict: bool
    threads: int | None
    last_line_file: str = ""
    """Where the cores leave their last lines, for the parent to read if the worker dies."""
    workspace: int = 0
    system_workspace_bytes: int = 0
