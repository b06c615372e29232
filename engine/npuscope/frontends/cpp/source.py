"""An Ascend C file with its entry. It compiles at each launch, when the dtypes and the chip are known."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

from npuscope.frontends.cpp import build, frontend, headers, programs, sample_main, templates, tilings, worker
from npuscope.frontends.cpp.arguments import Arguments, described, is_pointer
from npuscope.frontends.cpp.cann.checkouts import find_cann
from npuscope.frontends.cpp.cann.included import include_folders
from npuscope.frontends.cpp.cann.linking import versions
from npuscope.frontends.cpp.dialect import in_plain_words
from npuscope.frontends.cpp.dispatch import dispatch
from npuscope.frontends.cpp.lines import Lines
from npuscope.frontends.cpp.outline import Entry, Outline
from npuscope.frontends.cpp.preprocessing import checked_folders, checked_macros
from npuscope.frontends.cpp.sides import Side
from npuscope.frontends.cpp.types import BY_CPP_NAME, dtype_macros
from npuscope.frontends.cpp.unit import Source, Unit, preprocess
from npuscope.frontends.parameters import Parameter
from npuscope.machine.driver import Execution, check_size
from npuscope.machine.frontend import Target
from npuscope.machine.isa import Arch
from npuscope.support.errors import InputError, SourceError, did_you_mean
from npuscope.support.files.text import read_text, unreadable_explained
from npuscope.support.limits import Limits, Progress
from npuscope.support.translation import tr

KEY = "tiling_key"
_KEY_MACRO = "TILING_KEY_VAR"
_TILING_TYPE = "__npuscope_tiling_type__"
"""What GET_TILING_DATA leaves where the name of the struct must go."""

PathName = str | PathLike[str]


class CppSource:
    """`text` stands in for the file's contents, and `prelude` is C++ that goes before them.

    A file's own `main` is given `main_arguments`, and may call the shared objects in `link`.
    """

    def __init__(
        self,
        path: PathName,
        entry: str | None = None,
        include: Iterable[PathName] | PathName = (),
        define: Mapping[str, Any] | None = None,
        *,
        auto_sync: bool = True,
        cann: Any = None,
        prelude: str = "",
        text: str | None = None,
        link: Sequence[Path] = (),
        main_arguments: Sequence[str] = (),
    ) -> None:
        self._link, self._main_arguments = tuple(link), tuple(main_arguments)
        self.file, self.auto_sync = str(path), auto_sync
        whole = Path(expanduser(path)).absolute()
        with unreadable_explained(path):
            self.text = read_text(whole) if text is None else text
        folder = next(each for each in whole.parents if each.is_dir())
        self._cann = cann = find_cann(cann)
        folders = (*checked_folders(include), *include_folders(cann))
        self._source = Source(self.file, self.text, folder, folders, prelude, cann.library_folders)
        self._define = checked_macros(define) | cann.macros
        if entry is not None and not isinstance(entry, str):
            raise InputError(
                tr("entry must be the name of a function, not {kind}.", kind=type(entry).__name__)
            )
        self._wanted, _, written = (entry or "").partition("<")
        outline = self._outline(self._source, Arch.A2, self._define, lenient=True)
        if not outline.entries:
            outline = self._outline(self._source, Arch.A5, self._define, lenient=True)
        chosen = self._entry(outline)
        self.name, self.has_main = chosen.name, outline.has_main
        self._declared = chosen.parameters
        fixed = [each.strip() for each in written.strip().removesuffix(">").split(",") if each.strip()]
        if len(fixed) > len(chosen.templates):
            raise InputError(
                tr(
                    "{name} has {count} template parameters, not {given}.",
                    name=self.name,
                    count=len(chosen.templates),
                    given=len(fixed),
                )
            )
        self._fixed = {each.name: value for each, value in zip(chosen.templates, fixed, strict=False)}
        self._keys = _keys_tested(outline)
        constants = [
            Parameter(each.name, "constant", BY_CPP_NAME.get(each.type), required=False)
            for each in chosen.templates[len(fixed) :]
        ]
        self.parameters = (*map(described, chosen.parameters), *constants)
        if self._keys or outline.marks("key") or _KEY_MACRO in self.text:
            self.parameters += (Parameter(KEY, "constant", BY_CPP_NAME["uint64_t"], required=False),)

    def execute(
        self,
        given: Mapping[str, Any],
        blocks: int,
        target: Target,
        limits: Limits,
        *,
        strict: bool = False,
        threads: int | None = None,
        progress: Progress | None = None,
    ) -> Execution:
        """As `machine.driver.execute`, in a worker. Given nothing, a file's own `main` makes the launch."""
        names = [each.name for each in self.parameters]
        for name in given:
            if name not in (*names, KEY):
                raise InputError(
                    tr(
                        "{title} has no parameter {name}.{hint}",
                        title=self.name,
                        name=name,
                        hint=did_you_mean(str(name), names),
                    )
                )
        worker.prepare()

        def job_for(program: programs.Program) -> frontend.Job:
            return frontend.Job(
                runtime=headers.runtime_library(),
                program=program,
                auto_sync=self.auto_sync,
                target=target,
                limits=limits,
                strict=strict,
                threads=threads,
                versions=versions(self._cann, target.arch, next(iter(program.libraries))),
            )

        if self.has_main and not given:
            entries: dict[str, list[str]] = {}

            def read(side: Side, places: Lines | None) -> programs.Reading:
                source = replace(self._source, side=side)
                outline = self._outline(source, target.arch, self._define, places=places)
                entries.update({each.name: [x.name for x in each.parameters] for each in outline.entries})
                tiling_type = tilings.default_struct(outline, None)
                return programs.Reading(outline, self._entry(outline), tiling_type, build.MAIN_LAUNCHER)

            return dispatch(
                sample_main.run,
                job_for(programs.program_of(read, build.Setting(target.arch, self._cann, link=self._link))),
                os.getcwd(),
                entries,
                self.name if self._wanted else "",
                self._main_arguments,
                tensors={},
                blocks=1,
                progress=progress,
            )

        # None is a null pointer for a parameter, and leaves a template parameter or the key open.
        declared = [each.name for each in self._declared]
        given = {name: value for name, value in given.items() if value is not None or name in declared}
        arguments = Arguments(self.name, self._declared, given, limits)
        check_size(arguments.tensors, blocks, limits)
        key = self._key(given.get(KEY))
        program = programs.program_of(
            partial(self._read, given, arguments, key, target.arch),
            build.Setting(target.arch, self._cann, key),
        )
        if program.needs_system_workspace:
            arguments.add_system_workspace()
        job = replace(
            job_for(program),
            workspace=arguments.workspace,
            system_workspace_bytes=arguments.system_workspace_bytes,
        )
        return dispatch(
            frontend.run, job, arguments, blocks, tensors=arguments.tensors, blocks=blocks, progress=progress
        )

    def _read(
        self,
        given: Mapping[str, Any],
        arguments: Arguments,
        key: int | None,
        arch: Arch,
        side: Side,
        places: Lines | None,
    ) -> programs.Reading:
        define, source = _launch_macros(arguments, key) | self._define, replace(self._source, side=side)
        outline = self._outline(source, arch, define, places=places)
        structs = [
            value
            for each in self._declared
            if is_pointer(each) and isinstance(value := arguments.values[each.name], dict)
        ]
        if _TILING_TYPE in outline.unit.tokens and not tilings.default_struct(outline, key):
            struct = tilings.missing_struct(self._source, structs[0] if structs else None)
            source = replace(source, prelude=f"{source.prelude}\n{struct}")
            outline = self._outline(source, arch, define, places=places)
        entry = self._entry(outline)
        if [each.name for each in entry.parameters] != list(arguments.values):
            raise outline.unit.error(
                tr("With this launch's macros, {name} has other parameters.", name=self.name), entry.token
            )
        self._require_tiling(outline, given)
        tiling_type = tilings.default_struct(outline, key)
        by_name = any(isinstance(value, dict) for value in arguments.values.values())
        # A tiling that comes as bytes is read back by name, where the kernel says which struct it is.
        read_back = arguments.tiling_bytes is not None and bool(tiling_type)
        launcher = build.launcher(
            entry,
            templates.template_arguments(outline, entry, {**given, **self._fixed}, key, arguments.dtypes),
            tilings.candidates(outline, entry, key) if structs or read_back else [],
            outline.field_names() if by_name or read_back else [],
        )
        return programs.Reading(outline, entry, tiling_type, launcher)

    def _require_tiling(self, outline: Outline, given: Mapping[str, Any]) -> None:
        missing = [each.name for each in self.parameters if each.kind == "struct" and each.name not in given]
        if missing and (outline.marks("tiling") or _TILING_TYPE in outline.unit.tokens):
            raise InputError(
                tr(
                    "{name} needs a value for {missing}: a dict of the tiling's fields.",
                    name=self.name,
                    missing=missing[0],
                )
            )

    def _key(self, key: Any) -> int | None:
        if key is None and self._keys and _KEY_MACRO not in self._define:
            if len(self._keys) == 1 and self._keys[0].isdigit():
                return int(self._keys[0])
            raise InputError(
                tr(
                    "{name} needs a {key}. It tests for {keys}.",
                    name=self.name,
                    key=KEY,
                    keys=", ".join(self._keys),
                )
            )
        if key is not None and not (isinstance(key, Integral) and 0 <= int(key) < 1 << 64):
            raise InputError(
                tr("{key} must be a whole number of up to 64 bits, not {given!r:.40}.", key=KEY, given=key)
            )
        return None if key is None else int(key)

    @staticmethod
    def _outline(
        source: Source,
        arch: Arch,
        define: Mapping[str, str],
        lenient: bool = False,
        places: Lines | None = None,
    ) -> Outline:
        return in_plain_words(Outline(Unit(source, preprocess(source, arch, define, lenient), places)))

    def _entry(self, outline: Outline) -> Entry:
        wanted = self._wanted.strip()
        full_names: dict[str, Entry] = {}
        for each in outline.entries:
            full_names.setdefault("::".join([*each.namespace, each.name]), each)
        matches = [each for name, each in full_names.items() if not wanted or wanted in (name, each.name)]
        if len(matches) == 1:
            return matches[0]
        launched = [each.kernel for each in outline.launches()]
        if not wanted and matches and launched and outline.has_main:
            # A launch through a pointer names no entry.
            return next((full_names[name] for name in launched if name in full_names), matches[0])
        if not full_names:
            raise SourceError(tr("This file has no kernel: no function is marked __global__."), self.file, 1)
        if wanted and not matches:
            hint = did_you_mean(wanted, full_names) or tr(" It has {names}.", names=", ".join(full_names))
            raise InputError(
                tr("{file} has no kernel {wanted}.{hint}", file=self.file, wanted=wanted, hint=hint)
            )
        raise InputError(
            tr(
                "{file} has several kernels. Name one as the entry: {names}.",
                file=self.file,
                names=", ".join(full_names),
            )
        )


def _launch_macros(arguments: Arguments, key: int | None) -> dict[str, str]:
    """What Huawei's build would define. A parameter `x_gm` is the definition's `x`."""
    macros: dict[str, str] = {}
    for name, dtype in arguments.dtypes.items():
        bare = re.sub(r"_?(gm|addr)$|^gm_?", "", name, flags=re.IGNORECASE)
        macros |= dtype_macros(name, dtype) | dtype_macros(bare, dtype)
    if key is not None:
        macros[_KEY_MACRO] = f"{key}UL"
    return macros


def _keys_tested(outline: Outline) -> list[str]:
    """The arguments of TILING_KEY_IS."""
    unit = outline.unit
    tests = (
        at + 2
        for at, token in enumerate(unit.tokens)
        if token == _KEY_MACRO and unit.text(at + 1, at + 3) == "== ("
    )
    return list(dict.fromkeys(unit.text(at + 1, unit.partner[at]).rstrip("uUlL") for at in tests))
