"""Which of a folder's files are built for an architecture, and all that they include."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from npuscope.frontends.cpp.unit import without_comments
from npuscope.machine.isa import Arch
from npuscope.support.errors import InputError
from npuscope.support.files.text import read_text, unreadable_explained
from npuscope.support.translation import tr
from npuscope.timing.chip import Chip

SOCS = {Arch.A2: ("ascend910b", "ascend910_93"), Arch.A5: ("ascend950", "ascend910_95")}

_SOURCES = (".cpp", ".cc", ".cxx")
_NOT_BUILT = ("op_api", "config", "test", "tests", "build", "build_out")
_ARCH_MARKS = {Arch.A2: r"arch[23]2", Arch.A5: r"arch35|_apt\.|regbase"}
_OTHER_CHIPS = r"arch(20|31|38)"
_INCLUDE = re.compile(r'^[ \t]*#[ \t]*include[ \t]*["<]([^">\n]+)', re.MULTILINE)
_SHARED = ("common/inc", "common/inc/op_host", "common/include", "")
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
    """Other operators' headers, by the names that they have in Huawei's build."""


@dataclass(frozen=True)
class Files:
    root: Path
    shown: str
    """The folder as its user named it."""
    include: tuple[Path, ...] = ()

    @staticmethod
    def at(path: str | os.PathLike[str], include: tuple[Path, ...] = ()) -> "Files":
        shown = os.path.normpath(os.path.expanduser(path))
        if os.path.basename(shown) in ("op_host", "op_kernel"):
            shown = os.path.dirname(shown) or os.curdir
        if not os.path.isdir(shown):
            raise InputError(
                tr("{folder} is not a folder. Name one that holds op_host/ and op_kernel/.", folder=shown)
            )
        root = Path(shown).resolve()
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
        return Files(root, shown, include)

    def name_of(self, path: str | Path) -> str:
        """A path for a message: from the folder's own name, where it lies inside."""
        path = Path(os.path.normpath(path))
        inside = path.is_relative_to(self.root)
        return os.path.normpath(Path(self.shown, path.relative_to(self.root)) if inside else path)

    def default_arch(self) -> Arch:
        """A2, unless the definition names only chips of another architecture that we have."""
        code = "".join(_code_of(path) for path in self._sources("op_host") if "tiling" not in path.name)
        return next((arch for arch, socs in SOCS.items() if any(f'"{soc}"' in code for soc in socs)), Arch.A2)

    def host_sources(self, arch: Arch) -> list[Path]:
        every = self._sources("op_host")
        if not every:
            raise InputError(tr("{folder} has no C++ file.", folder=self.name_of(self.root / "op_host")))
        own = [path for path in every if self._rank(path, arch) < 2]
        # Some folders keep their only tiling under another architecture's name.
        return own if any(re.search("IMPL_OP_OPTILING|SetTiling", _code_of(path)) for path in own) else every

    def kernel_source(self, arch: Arch, stem: str) -> Path:
        """The file with the entry: by preference one named `stem`, and then one for this architecture."""
        entries = [path for path in self._sources("op_kernel") if "__global__" in _code_of(path)]
        entries = entries or self._sources("op_kernel")
        if not entries:
            raise InputError(tr("{folder} has no C++ file.", folder=self.name_of(self.root / "op_kernel")))
        wanted = re.sub(r"_apt$|_", "", stem).lower()

        def unlikeness(path: Path) -> tuple[bool, bool, int]:
            plain = re.sub(r"_(apt|arch\d+)$", "", path.stem)
            return (
                plain.replace("_", "") != wanted,
                path.stem != stem and plain != stem,
                self._rank(path, arch),
            )

        return min(entries, key=unlikeness)

    def auto_sync(self, operator: str, chip: Chip) -> bool:
        """On, unless the folder's build files or its repository's options turn it off for this chip."""
        socs = set(socs_of(chip))
        lists = (self.root / part / "CMakeLists.txt" for part in ("", "op_host", "op_kernel"))
        commands = "".join(re.sub("#.*", "", _text_of(path)) for path in lists if path.is_file())
        for command in re.findall(
            r"\([^()]*(?:AUTO_SYNC\s+false|--cce-auto-sync=off)[^()]*\)", commands, re.I
        ):
            units = re.search(r"COMPUTE_UNITS?((?:\s+\"?(?:[Aa]scend|[a-z])\w+\"?)+)", command)
            if not units or socs & set(re.findall(r"\w+", units[1].lower())):
                return False
        options = (top / "scripts/kernel/binary_config/ascendc_config.json" for top in self._repository())
        return not any(_turns_auto_sync_off(path, operator, socs) for path in options if path.is_file())

    def search_path(self, side: str) -> list[Path]:
        other = "op_kernel" if side == "op_host" else "op_host"
        shared = [top / part for top in self._repository() for part in _SHARED]
        inner = sorted(each for each in (self.root / side).glob("arch*"))
        folders = [*self.include, self.root / side, *inner, self.root, self.root / other, *shared]
        folders.append(self.root.parent)
        return [folder for folder in folders if folder.is_dir()]

    def included(self, sources: Iterable[Path], side: str) -> Included:
        found, folders, waiting = Included(), self.search_path(side), list(sources)
        while waiting:
            if (path := waiting.pop()) in found.texts:
                continue
            code = found.texts[path] = _code_of(path)
            for match in _INCLUDE.finditer(code):
                places = (folder / match[1] for folder in (path.parent, *folders))
                header = next(filter(os.path.isfile, places), None)
                if not header and (header := self.beside(match[1])):
                    found.moved[match[1]] = header
                if header:
                    waiting.append(header.resolve())
                else:
                    found.missing.setdefault(match[1], (path, code.count("\n", 0, match.end()) + 1))
        return found

    def read_by_a_run(self) -> list[Path]:
        """The folder's own files, and the headers that they include from anywhere."""
        found = {self.root / "CMakeLists.txt"}
        for side in ("op_host", "op_kernel"):
            found |= {*self._walk(side), *self.included(self._sources(side), side).texts}
        return sorted(found)

    def beside(self, header: str) -> Path | None:
        """Huawei's build puts all op_kernel folders side by side, so kernels include `../OTHER_OP/FILE`."""
        if not (named := re.fullmatch(r"(?:\.\./)+(\w+)/(\w[\w/]*\.\w+)", header)):
            return None
        other, file = named.groups()
        tops = self._repository()
        groups = [self.root.parent, *(group for top in tops for group in sorted(top.iterdir()))]
        folders = [group / other / "op_kernel" for group in groups]
        folders += [top / "common/inc/op_kernel" for top in tops if other == "inc"]
        return next(filter(os.path.isfile, (folder / file for folder in folders)), None)

    def _repository(self) -> list[Path]:
        """The nearest folder above that has shared headers, if there is one."""
        return [each for each in self.root.parents if any((each / x).is_dir() for x in _SHARED[:-1])][:1]

    def _sources(self, side: str) -> list[Path]:
        return sorted(path for path in self._walk(side) if path.suffix in _SOURCES)

    def _walk(self, side: str) -> Iterator[Path]:
        count = 0
        for folder, inner, names in os.walk(self.root / side):
            inner[:] = [name for name in inner if name not in _NOT_BUILT and not name.startswith(".")]
            if (count := count + len(names)) > _MAX_FILES:
                raise InputError(
                    tr(
                        "{folder} has more than {most:,} files.",
                        folder=self.name_of(self.root / side),
                        most=_MAX_FILES,
                    )
                )
            yield from (Path(folder, name) for name in names if not name.startswith((".", "aclnn_")))

    def _rank(self, path: Path, arch: Arch) -> int:
        """0 for a file that is marked for `arch`, 1 for one without a mark, and 2 for another chip's."""
        name = str(path.relative_to(self.root))
        if re.search(_ARCH_MARKS[arch], name):
            return 0
        return 2 if any(re.search(mark, name) for mark in (*_ARCH_MARKS.values(), _OTHER_CHIPS)) else 1


def _text_of(path: Path) -> str:
    with unreadable_explained(path):
        return read_text(path)


def _code_of(path: Path) -> str:
    return without_comments(_text_of(path))


def _turns_auto_sync_off(options: Path, operator: str, socs: set[str]) -> bool:
    """An entry holds for its `compute_units`, and has one `auto_sync` for all of them or one for each."""
    try:
        for entry in json.loads(_text_of(options)):
            if entry["name"] == operator:
                setting = entry.get("auto_sync")
                for soc in socs.intersection(entry.get("compute_units", socs)):
                    if (setting.get(soc) if isinstance(setting, dict) else setting) is False:
                        return True
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise InputError(
            tr("{options} is not a JSON list of operators' options: {error}.", options=options, error=error)
        ) from None
    return False
