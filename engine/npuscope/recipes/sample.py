"""A single-file sample as a recipe: its own `main` makes the tensors and launches the kernel."""

from dataclasses import dataclass, field
from pathlib import Path

from npuscope.frontends.cpp.source import CppSource
from npuscope.launch.kernel import run_kernel
from npuscope.launch.references import Expectation
from npuscope.recipe import Recipe
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.limits import Limits, Progress


@dataclass(frozen=True, eq=False, kw_only=True)
class SampleRecipe(Recipe[Run]):
    file: str
    expectation: Expectation = field(default_factory=Expectation)

    @property
    def name(self) -> str:
        return Path(self.file).stem

    def run(
        self, *, limits: Limits | None = None, strict: bool = False, progress: Progress | None = None
    ) -> Run:
        source = CppSource(self.file)
        if not source.has_main:
            raise InputError(
                f"{self.file} has no main to launch its kernel. Name it as the source in a launch file, "
                "which gives the tensors."
            )
        return run_kernel(
            source,
            {},
            1,
            self.chip,
            l2=self.l2,
            strict=strict,
            limits=limits,
            progress=progress,
            expectation=self.expectation,
        )
