"""The workbench's kernel with what it may reach: how it is opened, and which files it reads."""

import contextlib
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import Self

from npuscope.recipes.launchfile import (
    Access,
    LaunchFile,
    open_launch,
    parse_launch,
    schema,
    sources,
    tensors,
)
from npuscope.recipes.launchfile.access import read_text
from npuscope.recipes.launchfile.draft import Draft
from npuscope.recipes.launchfile.schema import Key
from npuscope.service import stamps
from npuscope.service.uploads import Upload
from npuscope.support.errors import Error, InputError
from npuscope.support.translation import tr


@dataclass(frozen=True)
class Bench:
    draft: Draft
    access: Access = field(default_factory=Access)
    uploads: tuple[Upload, ...] = ()
    """Each is deleted along with the last bench that holds it."""
    secret: str = ""
    """What the URL holds in place of a draft that must stay in its session."""
    title: str = ""
    """Empty for a link's kernel."""
    original: Draft | None = None
    """The draft as it came from an example, a lesson or a file, which can give it again."""

    @property
    def is_edited(self) -> bool:
        return self.draft != self.original

    def opened(self, title: str) -> Self:
        return replace(self, title=title, original=self.draft)


def data_files(launch: LaunchFile) -> dict[Key, str]:
    """The files that tensors come from or are compared with, by where the launch file names them."""
    return {
        ("tensors", name, key): tensors.path_of(tensor[key])
        for name, tensor in launch.document.table("tensors").items()
        for key in ("file", "expected")
        if key in tensor
    }


def files_read(launch: LaunchFile, is_local: bool) -> Hashable:
    """Differs once any of them is saved again. An upload never changes, so its path is enough."""
    data, access = launch.document.data, launch.access
    attached = tuple(access.attached.items())
    if not is_local:
        return attached

    def found(written: list[str]) -> list[Path]:
        return [path for path in map(access.find, written) if path]

    read = stamps.of_files(found([*data_files(launch).values()]))
    if access.compiles and sources.is_cpp(source := data.get("source", "")):
        folders = [*(path.parent for path in found([source])), *found(data.get("include", [])), Path.cwd()]
        read |= stamps.of_code(data["code"], folders)
    if (reference := launch.document.table("reference").get("code")) in access.trusted:
        read |= stamps.of_code(reference, [Path.cwd()])
    return attached, read


def attachable(spooled: dict[str, Path], is_local: bool) -> dict[str, Path]:
    """A chip profile can name other files, so a stranger's is not read."""
    return {name: x for name, x in spooled.items() if is_local or not is_launch(name)}


def is_launch(name: str) -> bool:
    return name.lower().endswith(".toml")


def from_uploads(spooled: dict[str, Path], is_local: bool) -> Bench:
    """The newest launch file among the uploads, or else the newest kernel."""
    access = Access(attached=attachable(spooled, is_local), compiles=is_local)
    if launches := [name for name in spooled if is_launch(name)]:
        text = read_text(spooled[launches[-1]], schema.CHARACTERS)
        return _opened(parse_launch(text, launches[-1], access), launches[-1], access, is_local)
    if kernels := [name for name in spooled if sources.is_kernel(name)]:
        return _bare(kernels[-1], spooled[kernels[-1]], access)
    raise InputError(tr("Open a launch file (.toml) or a kernel (.py, .cpp or .asc)."))


def from_disk(path: Path) -> Bench:
    """For the local user. Only the files that it names now may be read, whatever is typed later."""
    if sources.is_kernel(path.name):
        return _bare(path.name, path, Access(attached={path.name: path}, compiles=True))
    launch = open_launch(path)
    attached = {written: launch.access.path(written) for written in paths_in(launch)}
    access = Access(attached=attached, compiles=sources.is_cpp(launch.document.data.get("source", "")))
    return _opened(launch, f"{path.parent.name}/{path.name}", access, is_local=True)


def paths_in(launch: LaunchFile) -> Iterator[str]:
    data = launch.document.data
    yield from (data[key] for key in ("source", "chip") if key in data)
    yield from data.get("include", [])
    yield from data_files(launch).values()


def _opened(launch: LaunchFile, title: str, access: Access, is_local: bool) -> Bench:
    """The local user's own reference may run. It cannot be edited here, so nothing typed becomes Python."""
    draft = Draft.of(launch)
    own = [draft.reference] if draft.reference is not None and is_local else []
    return Bench(draft, replace(access, trusted=frozenset(own))).opened(title)


def _bare(name: str, path: Path, access: Access) -> Bench:
    """A kernel without a launch file gets a guess at one, unless its own `main` launches it."""
    file = PurePosixPath(name).name
    draft = Draft("version = 1\n", sources.read_source(path)).edited({("source",): file})
    with contextlib.suppress(Error):
        if draft.recipe(access).runs_main:
            return Bench(draft, access).opened(file)
    return Bench(draft.edited({("cores",): 8}), access).opened(file)
