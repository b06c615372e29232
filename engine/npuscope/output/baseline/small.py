"""A baseline that is small enough to commit: JSON, with no trace and no tensor."""

from __future__ import annotations

import json
import zipfile
from dataclasses import asdict, dataclass
from importlib.metadata import version
from os import PathLike
from pathlib import Path

from npuscope.judging.outputs import wrong_outputs
from npuscope.output.baseline.outline import Outline
from npuscope.output.baseline.sketch import Sketch
from npuscope.output.saved.fields import Damaged, Fields, parsed, whole
from npuscope.output.saved.files import opened_file, opened_manifest
from npuscope.output.saved.runs import read_record
from npuscope.record import Record
from npuscope.support.errors import InputError
from npuscope.support.files.atomic import replacing
from npuscope.support.limits import Limits

FORMAT = "npuscope baseline"
VERSION = 1


@dataclass(frozen=True)
class SmallBaseline:
    outline: Outline
    outputs: dict[str, Sketch]

    @staticmethod
    def of(run: Record) -> SmallBaseline:
        names = [name for name in run.outputs if name not in run.criteria.scratch]
        return SmallBaseline(Outline.of(run), {name: Sketch.of(run, name) for name in names})

    def save(self, path: str | PathLike[str]) -> None:
        head = {"format": FORMAT, "version": VERSION, "written_by": version("npuscope")}
        outputs = {name: sketch.packed() for name, sketch in self.outputs.items()}
        with replacing(path) as file:
            file.write(
                json.dumps(head | asdict(self.outline) | {"outputs": outputs}, indent=1).encode() + b"\n"
            )

    def changed_outputs(self, run: Record, same_reference: bool) -> dict[str, str]:
        """As `correctness.changed_outputs`. With `same_reference`, both runs were held to equal values."""
        changes = {}
        for name, old in self.outputs.items():
            if name in run.criteria.scratch:
                continue
            if name not in run.outputs:
                changes[name] = f"{name} is no longer written."
                continue
            new = Sketch.of(run, name, like=old)
            is_vouched_for = same_reference and name in run.expected and name not in wrong_outputs(run)
            if new.kind != old.kind:
                changes[name] = f"{name} was {old.kind}, and is now {new.kind}."
            elif not (old.is_same(new) or is_vouched_for or old.is_near(new)):
                doubt = ", by more than a small baseline can show to be within its tolerance"
                changes[name] = f"{name} has changed{doubt if len(old.sums) else ''}."
        return changes


def open_baseline(path: str, limits: Limits) -> Record | SmallBaseline:
    """Either kind, whatever the file is called."""
    with opened_file(path) as file:
        if b"{" in file.read(16) and not zipfile.is_zipfile(file):
            file.seek(0)
            return _read(file.read(), path)
        with opened_manifest(file, Path(path).name, limits) as (stored, archive):
            saved = read_record(stored, archive, limits)
    if not saved.finished:
        raise InputError(
            f"The kernel of the baseline {path} stopped early, so it has no time to compare with. "
            "Save a new baseline from a run that finishes."
        )
    return saved


def _read(content: bytes, path: str) -> SmallBaseline:
    try:
        stored = Fields(parsed(content), "baseline")
        if stored.data.get("format") != FORMAT:
            raise InputError(f"{path} is not a baseline. Make one with npuscope run --save-baseline.")
        if stored.get("version", whole(1)) > VERSION:
            raise InputError(f"The baseline {path} is newer than this npuscope reads. Upgrade npuscope.")
        outputs = {name: Sketch.read(each) for name, each in stored.named("outputs").items()}
        stored.data.setdefault("library", "")  # The first baselines did not say.
        return SmallBaseline(stored.read_as(Outline), outputs)
    except (Damaged, ValueError, RecursionError) as problem:
        raise InputError(f"The baseline {path} is damaged: {problem}. Save a new baseline.") from None
