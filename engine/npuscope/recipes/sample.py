"""A single-file sample as a recipe: its own `main` makes the tensors and launches the kernel."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from npuscope.frontends.cpp.cann.checkouts import Cann, find_cann
from npuscope.frontends.cpp.preprocessing import checked_folders, checked_macros
from npuscope.frontends.cpp.source import CppSource
from npuscope.launch.kernel import run_kernel
from npuscope.launch.references import Expectation, GivenReference
from npuscope.recipe import Launching, Recipe
from npuscope.recipes.folder.sample_host import sample_host
from npuscope.run import Run
from npuscope.support.errors import InputError
from npuscope.support.translation import tr
from npuscope.timing.profile_file import chip


@dataclass(frozen=True, eq=False, kw_only=True)
class SampleRecipe(Recipe[Run]):
    file: str
    expectation: Expectation
    cann: Cann
    include: tuple[Path, ...]
    define: Mapping[str, str]

    @property
    def name(self) -> str:
        return Path(self.file).stem

    def _run(self, how: Launching) -> Run:
        host = sample_host([Path(self.file).expanduser()], self.cann, self.chip)
        source = CppSource(
            self.file,
            include=[*self.include, *host.include],
            define=self.define,
            link=host.link,
            cann=self.cann,
        )
        if not source.has_main:
            raise InputError(
                tr(
                    "{file} has no main to launch its kernel. Name it as the source in a launch file, "
                    "which gives the tensors.",
                    file=self.file,
                )
            )
        return run_kernel(source, {}, 1, **how, expectation=self.expectation)


def open_sample(
    path: str,
    reference: GivenReference | None = None,
    tolerance: Mapping[str, Any] | None = None,
    cann: Any = None,
    include: Iterable[str] = (),
    define: Mapping[str, Any] | None = None,
) -> SampleRecipe:
    return SampleRecipe(
        file=path,
        expectation=Expectation.of(reference, tolerance),
        cann=find_cann(cann),
        include=checked_folders(include),
        define=checked_macros(define),
        chip=chip("910b1"),
    )
