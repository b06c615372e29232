"""A saved run in the place of a kernel, for the commands that take either."""

from dataclasses import dataclass, replace

from npuscope.launch.kernel import finished_or_raise
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.support.limits import Limits, Progress


@dataclass(frozen=True, eq=False, kw_only=True)
class SavedRecipe(Recipe):
    """Nothing runs, so it has no knobs. Another chip or L2 state reschedules it."""

    saved: Run

    @property
    def name(self) -> str:
        return self.saved.name

    def run(
        self, *, limits: Limits | None = None, strict: bool = False, progress: Progress | None = None
    ) -> Run:
        run = self.saved
        if (self.chip, self.l2) != (run.chip, run.l2):
            run = replace(run.retime(self.chip), l2=self.l2)
        if strict and not run.trace.strict:
            run = _strictly(run)
        return finished_or_raise(run)


def _strictly(run: Run) -> Run:
    findings = tuple(
        replace(each, severity="error") if each.severity == "warning" else each for each in run.trace.findings
    )
    strict = replace(run, trace=replace(run.trace, strict=True, findings=findings))
    vars(strict).update({name: vars(run)[name] for name in ("timeline", "advice") if name in vars(run)})
    return strict
