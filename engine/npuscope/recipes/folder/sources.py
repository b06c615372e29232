"""Which files make an operator's host program. Huawei builds a repository into one library, so any may."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from npuscope.machine.isa import Arch
from npuscope.recipes.folder import huawei
from npuscope.recipes.folder.files import Files, code_of, rank_for, sources_under
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

_TILING = r"IMPL_OP\w*\s*\(\s*(?:{})\s*\)[^;]*\.\s*Tiling\s*\("
_REGISTRATION = r"\b[A-Z_]*(?:IMPL_OP|REGISTER|TILING|INFER)[A-Z_]*\s*\(\s*\"?(?i:{})(?:_\d+)?\"?\s*[,)]"
_DEFINITION = r"^\s*OP_ADD\s*\(\s*(\w+)"
_SHARED_SOURCES = ("common/src", "utils/src")


def first_sources(files: Files, arch: Arch) -> list[Path]:
    """The folder's own for this architecture, and those of other folders that register something for it."""
    every = sorted(sources_under(files.root / "op_host"), key=lambda path: rank_for(path, arch))
    if not every:
        raise InputError(tr("{folder} has no C++ file.", folder=files.name_of(files.root / "op_host")))
    names = {*re.findall(_DEFINITION, files.defining_code(), re.MULTILINE), files.root.name.replace("_", "")}
    operators = "|".join(map(re.escape, sorted(names)))

    def registering(paths: Iterable[Path]) -> list[Path]:
        suitable = (path for path in paths if rank_for(path, arch) < 2 and not path.stem.endswith("_def"))
        return [path for path in suitable if re.search(_REGISTRATION.format(operators), code_of(path))]

    def has_tiling(paths: Sequence[Path]) -> bool:
        return any(
            re.search(f"(?i:{_TILING.format(operators)})|SetTiling\\b", code_of(path)) for path in paths
        )

    own = [path for path in every if rank_for(path, arch) < 2 or path.stem.endswith("_def")]
    found = own + registering(_lent_sources(files))
    if has_tiling(found):
        return found
    # Some folders keep their only tiling under another architecture's name.
    if has_tiling(every):
        return list(dict.fromkeys(found + every))
    anywhere = (path for folder in files.repository_hosts() for path in sources_under(folder))
    wanted = re.compile(operators.encode(), re.IGNORECASE)
    return list(dict.fromkeys(found + registering(x for x in anywhere if wanted.search(x.read_bytes()))))


def spare_sources(files: Files, arch: Arch) -> list[Path]:
    """Where to look for what the first ones call. Code for the 950 is never what A2 needs."""
    shared = [
        path for top in files.repository() for part in _SHARED_SOURCES for path in sources_under(top / part)
    ]
    paths = [*sources_under(files.root / "op_host"), *_lent_sources(files), *shared]
    paths = [
        x for x in paths if not x.stem.endswith("_def") and (arch is Arch.A5 or rank_for(x, Arch.A5) > 0)
    ]
    paths.sort(key=lambda path: rank_for(path, arch) == 2)
    return [*huawei.CLOSED, *paths, *huawei.library_sources(files.cann)]


def _lent_sources(files: Files) -> list[Path]:
    """Those of the folders that its build file depends on, or whose host headers it includes."""
    headers = files.included(sources_under(files.root / "op_host"), "op_host").texts
    tops = tuple(files.repository()) or (files.root.parent,)
    hosts = [next((each for each in path.parents if each.name == "op_host"), path.parent) for path in headers]
    near = [each for each in hosts if any(map(each.is_relative_to, tops)) and "op_kernel" not in each.parts]
    folders = dict.fromkeys([*near, *(each / "op_host" for each in files.dependencies)])
    return [
        path for folder in folders if not folder.is_relative_to(files.root) for path in sources_under(folder)
    ]


def definer(symbol: str, candidates: Iterable[Path]) -> Path | None:
    """The first file that seems to define what the linker knows by this name."""
    *scopes, name = _names_in(symbol)
    if not name:
        return None
    if name.startswith("~"):
        pattern = rf"\b{scopes[-1]}\s*::\s*~?\w+\s*\([^;{{]*\)[^;()]*[{{:]"
    else:
        pattern = rf"[\w>&*:]\s*\b{name}\s*(?:\((?:[^;{{]|\{{\}})*\)[\s\w]*\{{|(?:\[\w*\]\s*)?[={{])"
    for path in candidates:
        code = code_of(path)
        is_in_scope = not scopes or scopes[-1] in code
        if is_in_scope and name.lstrip("~") in code and re.search(pattern, code):
            return path
    return None


def _names_in(symbol: str) -> list[str]:
    """Of its namespaces, its class and itself. A constructor, an operator or a class's table ends in `~`."""
    start = re.match(r"_Z(T[VIS])?(N?)[KRO]?", symbol)
    if not start:
        return [symbol]
    names, rest = list[str](), symbol[start.end() :]
    while (length := re.match(r"\d+", rest)) and (start[2] or not names):
        end = length.end() + int(length[0])
        names.append(rest[length.end() : end])
        rest = rest[end:]
    is_special = start[1] or (start[2] and re.match(r"[CD]\d|[a-z][a-zA-Z]", rest))
    return [*names, "~"] if is_special and names else names or [""]
