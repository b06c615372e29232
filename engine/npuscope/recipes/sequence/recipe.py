"""A sequence that has not run."""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike

from npuscope.recipe import Launching, Recipe
from npuscope.recipes.sequence.carrying import check_first_state
from npuscope.recipes.sequence.comparison import Comparison, OnChip
from npuscope.recipes.sequence.execution import execute, part_of
from npuscope.recipes.sequence.result import SequenceRun
from npuscope.recipes.sequence.wiring import Wiring
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress, check_progress, read_limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip
from npuscope.timing.profile_file import builtin_chips
from npuscope.timing.profile_file import chip as find_chip
from npuscope.timing.timeline import check_startup

NamedChip = Chip | str | PathLike[str]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SequenceRecipe(Recipe[SequenceRun]):
    keeps: bool = True
    """Whether its run holds every launch's inputs. If not, opening a launch executes that one again."""

    def __repr__(self) -> str:
        return f"<Sequence {self.name} on {self.chip.name}>"

    @abstractmethod
    def wiring(self) -> Wiring: ...

    def _run(self, how: Launching) -> SequenceRun:
        check_first_state(self.l2)
        check_startup(self.startup)
        check_progress(how["progress"])
        limits, strict = how["limits"], how["strict"]
        executed, stack = execute(self.wiring(), limits, strict, how["progress"], self.keeps)
        return SequenceRun(self.name, self.chip, self.l2, self.startup, executed, stack, limits, strict)

    def compare(
        self,
        chips: Iterable[NamedChip] | NamedChip | None = None,
        *,
        limits: Limits | None = None,
        progress: Progress | None = None,
        known: SequenceRun | None = None,
    ) -> Comparison:
        """On these chips, or on all that are built in. Those that differ only in speed share one execution.

        `known` is a run of this sequence, which need not be made again.
        """
        named = [chips] if isinstance(chips, Chip | str | PathLike) else chips
        wanted = {each.name: each for each in map(find_chip, builtin_chips() if named is None else named)}
        if not wanted:
            raise InputError(tr("Name at least one chip."))
        groups: dict[object, list[Chip]] = {}
        for chip in wanted.values():
            groups.setdefault(_shaping(chip), []).append(chip)
        found, refused, limits = dict[str, OnChip](), dict[str, str](), read_limits(limits)
        for number, (shaping, group) in enumerate(groups.items()):
            run = known if known is not None and _shaping(known.chip) == shaping else None
            try:
                if run is None:
                    advance = progress and partial(part_of, progress, number, len(groups))
                    run = replace(self, chip=group[0], keeps=False).run(limits=limits, progress=advance)
            except InputError as error:
                refused |= {chip.name: str(error) for chip in group}
            else:
                found |= {x.name: OnChip.of(run if x == run.chip else run.retime(x)) for x in group}
        if not found:
            raise InputError(next(iter(refused.values())))
        return Comparison({name: found[name] for name in wanted if name in found}, refused)


def _shaping(chip: Chip) -> object:
    return replace(chip.target, name="")
