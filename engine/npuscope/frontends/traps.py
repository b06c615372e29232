"""What stops a kernel's scalar code, in either language."""

from npuscope.machine.frontend import Trap


def divided_by_zero(site: int) -> Trap:
    return Trap("misuse", "This divides an integer by zero.", site)


def out_of_steps(limit: float, site: int) -> Trap:
    message = (
        f"This loop did more than {limit:,} scalar operations without issuing an instruction. "
        "Check its exit, or raise the limit scalar_steps."
    )
    return Trap("deadlock", message, site)
