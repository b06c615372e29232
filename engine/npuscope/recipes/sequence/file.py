"""A sequence file. Its parameters and tensors are those of a launch file."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any, Self

from numpy.typing import NDArray

from npuscope.formats.shapes import Arrays
from npuscope.operators import OPERATORS, find_operator
from npuscope.operators.inputs import check_kind, read_array
from npuscope.recipe import Knob, Recipe
from npuscope.recipes.launchfile import Access, arguments, parse_launch, schema
from npuscope.recipes.launchfile.access import read_text
from npuscope.recipes.launchfile.keys import SEQUENCE
from npuscope.recipes.launchfile.launch import check_requirements, read_chip, read_state
from npuscope.recipes.launchfile.schema import Document
from npuscope.recipes.launchfile.scope import Scope
from npuscope.recipes.sequence.carrying import check_first_state
from npuscope.recipes.sequence.recipe import SequenceRecipe
from npuscope.recipes.sequence.wiring import Feed, Given, Launch, Wiring, by_name, check_name
from npuscope.recipes.targets import as_recipe, kind_of, open_target
from npuscope.run import Run
from npuscope.support.errors import InputError, did_you_mean
from npuscope.support.limits import Limits
from npuscope.support.translation import tr
from npuscope.timing.timeline import check_startup

VERSION = 1
_FOR_CPP = ("include", "cann", "define", "reference")


def open_sequence(path: str | PathLike[str]) -> "SequenceFile":
    """Read a sequence file of your own. Like a script, it may run code: references, and Ascend C."""
    if not isinstance(path, str | PathLike):
        raise InputError(
            tr("open_sequence takes the path of a sequence file, not {kind}.", kind=type(path).__name__)
        )
    file = Path(expanduser(path))
    return parse_sequence(read_text(file, schema.CHARACTERS), str(path), Access(file.absolute().parent))


def parse_sequence(text: str, file: str = "sequence.toml", access: Access | None = None) -> "SequenceFile":
    """It reaches only what `access` allows: by default, the built-in operators."""
    document, access = _read_document(text, file), access or Access()
    return SequenceFile(
        document=document,
        access=access,
        chip=read_chip(document, _without_profiles(access)),
        l2=read_state(document, "l2", "cold", check_first_state),
        startup=read_state(document, "startup", "model", check_startup),
    )


def _read_document(text: str, file: str) -> Document:
    document = schema.read_toml(text, file)
    if not document.data.get("launches"):
        raise document.error((), tr("A sequence file has a table for each launch, such as [launches.norm]."))
    if (version := document.data.get("version")) != VERSION:
        is_newer = type(version) is int and version > VERSION
        raise document.error(
            ("version",),
            tr("This sequence file is from a newer npuscope. Upgrade it.")
            if is_newer
            else tr("A sequence file starts with version = {version}.", version=VERSION),
        )
    schema.check_keys(document, SEQUENCE)
    schema.check_tables(document)
    launches, tensors = document.table("launches"), document.table("tensors")
    for name in tensors:
        with document.at("tensors", name):
            check_name(name)
    for name, launch in launches.items():
        with document.at("launches", name):
            check_name(name)
            if name in tensors:
                raise InputError(tr("A tensor has this name too. Rename one."))
            if "run" not in launch:
                raise InputError(tr('Say what to launch, as in run = "add".'))
    for name, output in document.table("stack").items():
        with document.at("stack", name):
            if name not in tensors:
                raise InputError(
                    tr("There is no tensor {twin}.{hint}", twin=name, hint=did_you_mean(name, tensors))
                )
            if (owner := output.partition(".")[0]) not in launches:
                raise InputError(
                    tr("There is no launch {name}.{hint}", name=owner, hint=did_you_mean(owner, launches))
                )
    return document


def _without_profiles(access: Access) -> Access:
    """A chip profile can name other files, so one that was uploaded is not read."""
    attached = {name: x for name, x in access.attached.items() if not name.lower().endswith(".toml")}
    return replace(access, attached=attached)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class SequenceFile(SequenceRecipe):
    """Its parameters are its knobs. The files that it names are read each time that it runs."""

    document: Document
    access: Access
    tensors: Arrays = field(default_factory=dict)
    """In place of the contents that the file gives them."""
    is_written_for_the_user: bool = False
    """If so, they have not seen its lines, and errors name a launch."""

    @property
    def name(self) -> str:
        # The examples' words are in the catalogue.
        return tr(self.document.data.get("title", "")) or Path(self.document.file).name

    @property
    def description(self) -> str:
        return self.document.data.get("description", "")

    @property
    def text(self) -> str:
        return self.document.text

    def knobs(self) -> tuple[Knob, ...]:
        knobs = replace(self, settings={}).scope().knobs()
        return tuple(knob for knob in knobs if knob.name in self.document.table("parameters"))

    def scope(self) -> Scope:
        return Scope(self.document, self.access, self.chip, self.settings)

    def with_tensors(self, tensors: Mapping[str, Any]) -> Self:
        """A copy with these arrays for some of the file's tensors, such as a model's real weights."""
        known = self.document.table("tensors")
        for name in tensors.keys() - known.keys():
            raise InputError(
                tr("There is no tensor {twin}.{hint}", twin=name, hint=did_you_mean(name, known))
            )
        return replace(self, tensors={**self.tensors, **{name: read_array(x) for name, x in tensors.items()}})

    def wiring(self) -> Wiring:
        scope, document = self.scope(), self.document
        for name in scope.parameters:
            scope.parameter(name)
        check_requirements(scope)
        given = {
            name: Given(*scope.kind(name), partial(_contents, scope, name)) for name in scope.tensor_names
        }
        for name, array in self.tensors.items():
            check_kind(self.name, name, scope.kind(name), array)
            given[name] = Given.of(array)
        launches = []
        blame = by_name if self.is_written_for_the_user else partial(document.at, "launches")
        for name, table in document.table("launches").items():
            with blame(name):
                feeds = {port: _feed(scope, each) for port, each in table.get("inputs", {}).items()}
                launches.append(
                    Launch(name, _recipe(scope, table), feeds if table.keys() & {"inputs", "shape"} else None)
                )
        return Wiring(launches, given, document.table("stack"), blame)


def _contents(scope: Scope, name: str, limits: Limits) -> NDArray[Any]:
    with scope.document.at("tensors", name):
        return arguments.contents(scope, name, limits)


def _feed(scope: Scope, written: Any) -> Feed:
    if isinstance(written, str):
        return Feed(written.strip())
    if "from" not in written:
        raise InputError(tr('An input needs from, as in x = { from = "norm.y", shape = [512, 16, 64] }.'))
    return Feed(written["from"].strip(), scope.lengths(written["shape"]) if "shape" in written else None)


def _recipe(scope: Scope, table: Mapping[str, Any]) -> Recipe[Run]:
    recipe, knobs = _opened(scope, table), table.get("knobs", {})
    settings = {name: _worked_out(scope, value) for name, value in knobs.items()}
    if "dtype" in table:
        settings["dtype"] = _worked_out(scope, table["dtype"])
    recipe = recipe.changed(settings, chip=scope.chip, l2="cold")
    if "shape" not in table:
        return recipe
    is_named = isinstance(shape := table["shape"], str) and shape.isalpha() and shape not in scope.parameters
    return as_recipe(recipe, shape=shape if is_named else scope.lengths(shape))


def _worked_out(scope: Scope, written: Any) -> Any:
    """Text that is no arithmetic is left for its knob to take, or to refuse."""
    with suppress(InputError):
        return scope.value(written)
    return written


def _opened(scope: Scope, table: Mapping[str, Any]) -> Recipe[Run]:
    target, access = table["run"].strip(), scope.access
    options = {key: table[key] for key in ("seed", *_FOR_CPP) if key in table}
    is_path = any(mark in target for mark in "./\\:")
    if not is_path and (target in OPERATORS or not ((path := access.find(target)) and path.is_dir())):
        _refuse_others(options, ["seed"], target)
        return as_recipe(find_operator(target).name, **options)
    path = access.path(target)
    if target.lower().endswith(".toml"):
        _refuse_others(options, [], target)
        inner = Access(path.parent) if access.folder else _without_profiles(access)
        return parse_launch(read_text(path, schema.CHARACTERS), target, inner)
    if access.folder is None or (kind := kind_of(str(path))) not in ("folder", "sample"):
        raise InputError(
            tr(
                "{target} cannot be launched. Name a built-in operator, a launch file, or on your own "
                "computer an operator folder.",
                target=target,
            )
        )
    _refuse_others(options, ["seed", *_FOR_CPP] if kind == "folder" else _FOR_CPP, target)
    options |= {
        key: [access.path(each) for each in options[key]] for key in ("include", "cann") if key in options
    }
    if "reference" in options:
        options["reference"] = str(access.path(options["reference"]))
    return open_target(str(path), **options, **({"chip": scope.chip} if kind == "folder" else {}))


def _refuse_others(options: Mapping[str, Any], taken: Iterable[str], target: str) -> None:
    for key in options.keys() - set(taken):
        raise InputError(tr("{target} takes no {key} here. Leave it out.", target=target, key=key))
