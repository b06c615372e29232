"""What stops a kernel's scalar code, in either language."""

from npuscope.machine.frontend import Trap
from npuscope.support.translation import tr


def divided_by_zero(site: int) -> Trap:
    return Trap("misuse", tr("This divides an integer by zero."), site)


def out_of_steps(limit: float, site: int) -> Trap:
    message = tr(
        "This loop did more than {limit:,} scalar operations without issuing an instruction. Check "
        "its exit, or raise the limit scalar_steps.",
        limit=limit,
    )
    return Trap("deadlock", message, site)
