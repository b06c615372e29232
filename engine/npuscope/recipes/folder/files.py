"""Which of a folder's files are built for an architecture, and all that they include."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache
from pathlib import Path

from npuscope.frontends.cpp.cann.checkouts import Cann
from npuscope.frontends.cpp.unit import without_comments
from npuscope.machine.isa import Arch
from npuscope.recipes.folder import huawei
from npuscope.support.errors import InputError
from npuscope.support.files.stamps import Stamp, stamp
from npuscope.support.files.text import read_text, unreadable_explained
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip

SOCS = {Arch.A2: ("ascend910b", "ascend910_93"), Arch.A5: ("ascend950", "ascend910_95")}

_SOURCES = (".cpp", ".cc", ".cxx")
_NOT_BUILT = ("op_api", "config", "test", "tests", "build", "build_out", "framework")
_NOT_BUILT_FILES = (".", "aclnn_", "fallback_")
_ARCH_MARKS = {Arch.A2: r"arch[23]2", Arch.A5: r"arch35|_apt\.|regbase"}
_OTHER_CHIPS = r"arch(20|31|38)"
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_SHARED = ("common/inc", "common/inc/op_host", "common/include", "common/inc/op_api", "utils/inc", "")
_BESIDE = ("", "utils", "utils/kernel", "../include")
_MAX_FILES = 2000


def socs_of(chip: Chip) -> tuple[str, ...]:
    """The 950 has had two names, whereas the 910B and the 910C (`ascend910_93`) are built for apart."""
    socs = SOCS[chip.arch]
    if chip.arch is not Arch.A2:
        return socs
    return socs[1:] if re.search(r"910.?(c|93)", chip.name, re.IGNORECASE) else socs[:1]


@dataclass
class Included:
    """The code of some files and of their headers, whatever `#if` hides."""

    texts: dict[Path, str] = field(default_factory=dict)
    missing: dict[str, tuple[Path, int]] = field(default_factory=dict)
    """Headers that no folder holds, with the first line that asks for each."""
    moved: dict[str, Path] = field(default_factory=dict)
    """Other operators' and the library's headers, by the names that they have in Huawei's build."""


@dataclass(frozen=True)
class Files:
    root: Path
    shown: str
    """The folder as its user named it."""
    include: tuple[Path, ...] = ()
    cann: Cann = field(default_factory=Cann)

    @staticmethod
    def at(path: str | os.PathLike[str], include: tuple[Path, ...] = (), cann: Cann | None = None) -> "Files":
        shown = os.path.normpath(os.path.expanduser(path))
        if os.path.basename(shown) in ("op_host", "op_kernel"):
            shown = os.path.dirname(shown) or os.curdir
        if not os.path.isdir(shown):
            raise InputError(
                tr("{folder} is not a folder. Name one that holds op_host/ and op_kernel/.", folder=shown)
            )
        root = Path(shown).resolve()
        if _has_launchers(root):
            return Files(root, shown, include, cann or Cann())
        if lacking := [name for name in ("op_host", "op_kernel") if not os.path.isdir(root / name)]:
            inside = sorted(each.parent.name for each in root.glob("*/op_kernel"))
            hint = (
                tr(" Name one of those in it, such as {example}.", example=os.path.join(shown, inside[0]))
                if inside
                else ""
            )
            raise InputError(
                tr(
                    "{folder} is not an operator folder: it has no {lacking}/.{hint}",
                    folder=shown,
                    lacking=lacking[0],
                    hint=hint,
                )
            )
        return Files(root, shown, include, cann or Cann())

    def name_of(self, path: str | Path) -> str:
        """A path for a message: from the folder's own name, where it lies inside."""
        path = Path(os.path.normpath(path))
        inside = path.is_relative_to(self.root)
        return os.path.normpath(Path(self.shown, path.relative_to(self.root)) if inside else path)

    def default_arch(self) -> Arch:
        """A2, unless the definition names only chips of another architecture that we have."""
        code = self.defining_code()
        return next((arch for arch, socs in SOCS.items() if any(f'"{soc}"' in code for soc in socs)), Arch.A2)

    def is_for_pytorch(self) -> bool:
        """Whether its host code is a function on `at::Tensor`, and no definition."""
        if not (self.root / "op_kernel").is_dir():
            return True
        takes_tensors = (re.search(r"\b(at|torch)::Tensor\b", code_of(x)) for x in self._sources("op_host"))
        return not self.defining_code() and any(takes_tensors)

    def kernel_sources(self) -> list[Path]:
        return self._sources("op_kernel") or sorted(self.root.glob("*.cpp"))

    def defining_code(self) -> str:
        """That of the files with an `OpDef`, and of their headers if those name the chips. Empty for none."""
        sources = self._sources("op_host")
        named = [path for path in sources if path.stem.endswith("_def")]
        defining = [path for path in named or sources if re.search(r"OpDef\b|OPDEF|OP_ADD", code_of(path))]
        code = "".join(map(code_of, defining))
        return code if '"ascend' in code else "".join(self.included(defining, "op_host").texts.values())

    def kernel_code(self, prefix: str = "") -> list[str]:
        """That of every architecture, with the headers of other operators but not the repository's."""
        shared = [top / "common" for top in self.repository()]
        every = self.kernel_sources()
        texts = self.included([x for x in every if x.name.startswith(prefix)] or every, "op_kernel").texts
        return [text for path, text in texts.items() if not any(map(path.is_relative_to, shared))]

    def kernel_source(self, arch: Arch, stem: str) -> Path:
        """The file with the entry: by preference it or its entry is named `stem`, and it is for this chip."""
        entries = [path for path in self._sources("op_kernel") if "__global__" in code_of(path)]
        entries = entries or self._sources("op_kernel")
        if not entries:
            raise InputError(tr("{folder} has no C++ file.", folder=self.name_of(self.root / "op_kernel")))
        wanted = re.sub(r"_apt$|_", "", stem).lower()

        def unlikeness(path: Path) -> tuple[bool, bool, bool, int]:
            plain = re.sub(r"_(apt|arch\d+)$", "", path.stem)
            functions = re.findall(r"\bvoid\s+(\w+)", code_of(path).replace("_", "").lower())
            return (
                plain.replace("_", "") != wanted,
                plain.replace("_", "") != wanted and wanted not in functions,
                path.stem != stem and plain != stem,
                rank_for(path, arch),
            )

        return min(entries, key=unlikeness)

    def search_path(self, side: str) -> list[Path]:
        other = "op_kernel" if side == "op_host" else "op_host"
        shared = [top / part for top in self.repository() for part in _SHARED]
        inner = sorted(each for each in (self.root / side).glob("arch*"))
        # Where a repository has a header of the same name as opbase, its operators mean opbase's.
        installed = huawei.search_path(self.cann) if side == "op_host" else []
        own = [self.root / side, *inner, self.root, self.root / other]
        folders = [*self.include, *own, *installed, *shared]
        folders += [top / "common/include/kernel" for top in self.repository() if side == "op_kernel"]
        folders += [self.root.parent / part for part in _BESIDE]
        folders += [each / side for each in self.dependencies]
        return [folder for folder in folders if folder.is_dir()]

    def included(self, sources: Iterable[Path], side: str, folders: Sequence[Path] | None = None) -> Included:
        found, waiting = Included(), list(sources)
        folders = self.search_path(side) if folders is None else folders

        @cache
        def on_the_path(name: str) -> str | None:
            return next(filter(os.path.isfile, (f"{folder}/{name}" for folder in folders)), None)

        while waiting:
            if (path := waiting.pop()) in found.texts:
                continue
            code = found.texts[path] = code_of(path)
            for match in _INCLUDE.finditer(code):
                name = match[1]
                header = (
                    near if os.path.isfile(near := os.path.join(path.parent, name)) else on_the_path(name)
                )
                if not header and (moved := self._moved(name, side)):
                    header = str(found.moved.setdefault(name, moved))
                if header:
                    waiting.append(Path(os.path.realpath(header)))
                else:
                    found.missing.setdefault(name, (path, code.count("\n", 0, match.end()) + 1))
        return found

    def read_by_a_run(self) -> list[Path]:
        """The folder's own files, and the headers that they include from anywhere."""
        found = {self.root / "CMakeLists.txt", *self.root.glob("*.cpp")}
        found |= set(self.root.parent.glob("*.cpp")) if self.is_for_pytorch() else set()
        for side in ("op_host", "op_kernel"):
            lent = [path for each in self.dependencies for path in sources_under(each / side)]
            found |= {*_walk(self.root / side), *lent, *self.included(self._sources(side), side).texts}
        return sorted(found)

    def repository(self) -> list[Path]:
        """The nearest folder above that has shared headers, if there is one."""
        return [each for each in self.root.parents if any((each / x).is_dir() for x in _SHARED[:3])][:1]

    def repository_hosts(self) -> list[Path]:
        """The host folders of all its other operators."""
        return [
            each
            for group in self._groups
            for each in sorted(group.glob("*/op_host"))
            if each.parent != self.root
        ]

    @cached_property
    def dependencies(self) -> list[Path]:
        """The folders that its build files name, and those that theirs do."""
        found = [self.root]
        for folder in found:
            lists = re.findall(r"\bDEPENDENCIES((?:\s+[a-z]\w*)+)", build_commands(folder))
            named = (self._sibling(name) for each in lists for name in each.split())
            found += [each for each in dict.fromkeys(named) if each and each not in found]
        return found[1:]

    @cached_property
    def _groups(self) -> list[Path]:
        """The folders in which its siblings are."""
        groups = [each for top in self.repository() for each in sorted(top.iterdir()) if each.is_dir()]
        return list(dict.fromkeys([self.root.parent, *groups]))

    def _sibling(self, name: str) -> Path | None:
        return next((group / name for group in self._groups if (group / name).is_dir()), None)

    def _moved(self, header: str, side: str) -> Path | None:
        """Huawei's build puts all op_kernel folders side by side, so kernels include `../OTHER_OP/FILE`."""
        if side == "op_host":
            return huawei.library_header(self.cann, header)
        if not (named := re.fullmatch(r"(?:\.\./)*(\w+)/(?:op_kernel/)?(\w[\w/]*\.\w+)", header)):
            return None
        other, file = named.groups()
        folders = [group / other / "op_kernel" for group in self._groups]
        folders += [top / "common/inc/op_kernel" for top in self.repository() if other == "inc"]
        return next(filter(os.path.isfile, (folder / file for folder in folders)), None)

    def _sources(self, side: str) -> list[Path]:
        return sources_under(self.root / side)


def _has_launchers(folder: Path) -> bool:
    """Whether it is a plain folder of kernels, each with a host function that launches it."""
    codes = [code_of(path) for path in sorted(folder.glob("*.cpp"))[:_MAX_FILES]]
    return any("<<<" in code for code in codes) and not any(re.search(r"\bmain\s*\(", code) for code in codes)


def sources_under(folder: Path) -> list[Path]:
    return sorted(path for path in _walk(folder) if path.suffix in _SOURCES)


def _walk(top: Path) -> Iterator[Path]:
    count = 0
    for folder, inner, names in os.walk(top):
        inner[:] = [name for name in inner if name not in _NOT_BUILT and not name.startswith(".")]
        if (count := count + len(names)) > _MAX_FILES:
            raise InputError(tr("{folder} has more than {most:,} files.", folder=top, most=_MAX_FILES))
        yield from (Path(folder, name) for name in names if not name.startswith(_NOT_BUILT_FILES))


def rank_for(path: Path, arch: Arch) -> int:
    """0 for a file that is marked for `arch`, 1 for one without a mark, and 2 for another chip's."""
    name = re.split("/op_host/|/op_kernel/", path.as_posix())[-1] if "/op_" in path.as_posix() else path.name
    return rank_of(name, arch)


def rank_of(name: str, arch: Arch) -> int:
    if re.search(_ARCH_MARKS[arch], name):
        return 0
    return 2 if any(re.search(mark, name) for mark in (*_ARCH_MARKS.values(), _OTHER_CHIPS)) else 1


def build_commands(folder: Path) -> str:
    lists = (folder / part / "CMakeLists.txt" for part in ("", "op_host", "op_kernel"))
    return "".join(re.sub("#.*", "", text_of(path)) for path in lists if path.is_file())


def text_of(path: Path) -> str:
    with unreadable_explained(path):
        return read_text(path)


def code_of(path: Path) -> str:
    return _code_at(stamp(path))


@lru_cache(maxsize=2048)
def _code_at(file: Stamp) -> str:
    return without_comments(text_of(Path(file.path)))
