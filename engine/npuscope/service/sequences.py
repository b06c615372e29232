"""Sequences in the run cache: one request executes them all, and another gives one launch to the pages."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from npuscope.operators.profiling import OperatorRecipe
from npuscope.recipe import Launching, Recipe
from npuscope.recipes.folder import OperatorFolder
from npuscope.recipes.launchfile import Access, LaunchFile, schema, tensors
from npuscope.recipes.launchfile.access import read_text
from npuscope.recipes.sequence import SequenceFile, SequenceRun, parse_sequence
from npuscope.recipes.sequence.comparison import OnChip
from npuscope.recipes.sequence.execution import rehearse
from npuscope.record import remember
from npuscope.run import Run
from npuscope.service import bench, footprint, stamps
from npuscope.service.request import Request
from npuscope.service.run_cache import RunCache
from npuscope.service.uploads import Upload
from npuscope.support.errors import InputError
from npuscope.support.jit_builds import running_time
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip

HOSTED_LAUNCHES = 32
_BYTES_AN_INSTRUCTION = 64
"""Of a built-in operator's tensors, at the least."""
_SHARE_OF_THE_WHOLE = 0.9


@dataclass(frozen=True, eq=False, repr=False)
class Carrier(Run):
    """What the cache holds of a sequence: its shortest launch, which carries them all."""

    sequence: SequenceRun | None = None

    def timed(self, like: SequenceFile) -> SequenceRun:
        """On this chip, from the state that `like` starts in. Its name may be in another language."""
        return remember(self, "sequence", lambda: self._timed(like), (like.l2, like.startup))

    def figures(self, like: SequenceFile) -> OnChip:
        """Without the timelines that `timed` keeps."""
        return remember(self, "figures", lambda: OnChip.of(self._timed(like)), (like.l2, like.startup))

    def _timed(self, like: SequenceFile) -> SequenceRun:
        assert self.sequence is not None
        timed = self.sequence.retime(self.chip, l2=like.l2, startup=like.startup)
        _ = timed.launches  # Now, so that the cache counts what that takes.
        return timed


@dataclass(frozen=True)
class Chosen:
    """A sequence as a visitor has asked for it."""

    sequence: SequenceFile
    limits: Limits
    is_local: bool
    upload: Upload | None = None

    def whole(self, chip: Chip | None = None) -> Request:
        """Its run is a Carrier, or else that of a launch which stopped early."""
        sequence = replace(self.sequence, chip=chip or self.sequence.chip, keeps=False)
        if not self.is_local and len(sequence.document.table("launches")) > HOSTED_LAUNCHES:
            raise InputError(tr("On this site, a sequence may have {most} launches.", most=HOSTED_LAUNCHES))
        wiring = sequence.wiring()
        nbytes, recipes = rehearse(wiring, self.limits, False), [each.recipe for each in wiring.launches]
        is_built_in = all(isinstance(each, OperatorRecipe) for each in recipes)
        rows = nbytes // _BYTES_AN_INSTRUCTION if is_built_in else self.limits.instructions
        tables = {key: x for key, x in sequence.document.data.items() if key not in ("title", "description")}
        files: Hashable = self.upload and self.upload.identity
        if sequence.access.folder:
            files = stamps.of_files(_files_read(sequence, recipes))
        key = "sequence", repr(tables), repr(sequence.settings), files
        recipe = _Whole(chosen=replace(self, sequence=sequence), chip=sequence.chip)
        return Request(recipe, self.limits, key, footprint.estimate(rows, nbytes))

    def launch(self, name: str, knobs: dict[str, Any], cache: RunCache) -> Request:
        whole, sequence = self.whole(), self.sequence
        conditions: dict[str, Any] = {"chip": sequence.chip, "l2": sequence.l2, "startup": sequence.startup}
        recipe = _Launch(whole=whole, like=sequence, launch=name, cache=cache, settings=knobs, **conditions)
        # Another chip or state leaves another L2, so none is a matter of retiming the launch alone.
        key = whole.key, name, repr(knobs), sequence.conditions
        return Request(recipe, self.limits, key, whole.peak_bytes)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Whole(Recipe[Run]):
    chosen: Chosen

    @property
    def name(self) -> str:
        return self.chosen.sequence.name

    def _run(self, how: Launching) -> Run:
        limits, began = how["limits"], running_time()

        def advance(share: float) -> None:
            if not self.chosen.is_local and running_time() - began > limits.seconds:
                raise InputError(
                    tr(
                        "The launches take over {seconds:g} s to execute, which is this site's limit. Use "
                        "smaller shapes, or run npuscope on your own computer.",
                        seconds=limits.seconds,
                    )
                )
            if how["progress"]:
                how["progress"](share)

        result = self.chosen.sequence.run(limits=limits, progress=advance)
        shortest = min((each.run.trace for each in result.executed), key=len)
        return Carrier(self.name, self.chip, shortest, sequence=result)


@dataclass(frozen=True, eq=False, kw_only=True)
class _Launch(Recipe[Run]):
    whole: Request
    like: SequenceFile
    launch: str
    cache: RunCache

    @property
    def name(self) -> str:
        return self.launch

    def _run(self, how: Launching) -> Run:
        progress, cut = how["progress"] or (lambda _: None), _SHARE_OF_THE_WHOLE
        found = self.cache.run(self.whole, lambda _, share: progress(cut * share))
        if not isinstance(found, Carrier):
            return found
        recipe = found.timed(self.like).recipe_of(self.launch).changed(self.settings)
        return recipe.run(limits=how["limits"], progress=lambda share: progress(cut + (1 - cut) * share))


def uploaded_sequence(upload: Upload, is_local: bool) -> SequenceFile | None:
    """The one among the files, if there is one. The others are all that it may read."""
    access = Access(attached=upload.files, compiles=is_local)
    texts = {x: read_text(path, schema.CHARACTERS) for x, path in upload.files.items() if bench.is_launch(x)}
    found = [name for name, text in texts.items() if "launches" in schema.read_toml(text, name).data]
    if len(found) > 1:
        raise InputError(
            tr("{first} and {second} are both sequences. Upload one.", first=found[0], second=found[1])
        )
    return next((parse_sequence(texts[name], name, access) for name in found or texts), None)


def _files_read(sequence: SequenceFile, recipes: list[Recipe[Run]]) -> Iterator[Path]:
    document, access = sequence.document, sequence.access
    for tensor in document.table("tensors").values():
        yield from [access.path(tensors.path_of(tensor["file"]))] if "file" in tensor else []
    for table, recipe in zip(document.table("launches").values(), recipes, strict=True):
        if isinstance(recipe, OperatorRecipe):
            continue
        yield access.path(table["run"].strip())
        if isinstance(recipe, LaunchFile):
            written = [
                *bench.paths_in(recipe),
                *filter(None, [recipe.document.table("reference").get("file")]),
            ]
            yield from map(recipe.access.path, written)
        elif isinstance(recipe, OperatorFolder):
            yield from (Path(each.path) for each in stamps.of_folder(recipe))
