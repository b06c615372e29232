"""Runs an example that makes its own data and checks its own results, in a copy of its folder."""

import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from contextlib import chdir
from dataclasses import replace
from itertools import takewhile
from pathlib import Path

from npuscope.frontends.cpp.source import CppSource
from npuscope.launch.kernel import run_kernel
from npuscope.recipes.folder.sample_host import sample_host
from npuscope.run import Run
from npuscope.search.conformance import readme
from npuscope.search.conformance.building import Program, program_of
from npuscope.search.conformance.trials import Check, Outcome, Settings, Trial, judged
from npuscope.support.errors import InputError, KernelFault
from npuscope.support.files.text import read_text

_FAILED = re.compile(r"test failed|\[fail(ed)?\]|verification failed|result error|mismatch", re.IGNORECASE)
_PASSED = re.compile(r"\bpass(ed)?\b|\[success\]|(compare|verif).* success", re.IGNORECASE)


def run_example(trial: Trial, settings: Settings, scratch: Path) -> Outcome:
    assert trial.script is not None
    copy = scratch / trial.folder.name
    shutil.copytree(trial.folder, copy, ignore=shutil.ignore_patterns("build"), copy_function=shutil.copyfile)
    # A checkout may be read-only, and the copy of a folder keeps its mode.
    for folder in copy.glob("**/"):
        folder.chmod(0o700)
    (copy / "build").mkdir()
    outcome, said = None, []
    with chdir(copy / "build"):
        for name, *arguments in trial.script.commands:
            if name.startswith("./"):
                program = program_of(copy, trial.script.options, name.removeprefix("./"))
                if program is None or not program.sources:
                    raise InputError("Its CMakeLists.txt builds no program.")
                try:
                    run = _run_main(program, list(takewhile(_is_argument, arguments)), trial, settings)
                except KernelFault as fault:
                    if not readme.foretells(read_text(copy / "README.md"), fault.message):
                        raise
                    return Outcome("runs", "agrees", reference="the failed assertion in its README")
                outcome = outcome if outcome and outcome.status != "runs" else judged(run)
                said.append(run.printed)
                if arguments[-2:-1] in (["tee"], [">"]):
                    Path(Path(arguments[-1]).name).write_text(run.printed, "utf-8")
                continue
            done = subprocess.run(
                [sys.executable, *arguments], capture_output=True, text=True, errors="replace"
            )
            text = (done.stdout + done.stderr).strip()
            if done.returncode and (outcome is None or "ModuleNotFoundError" in text):
                raise InputError(f"Its script {Path(arguments[0]).name} fails: {_last_line(text)}")
            if outcome:
                said.append(f"{text}\n[failed] {_last_line(text)}" if done.returncode else text)
    assert outcome is not None
    check, reason = _verdict("\n".join(said))
    return replace(outcome, check=check, message=outcome.message or reason, reference="its own check")


def _run_main(program: Program, arguments: Sequence[str], trial: Trial, settings: Settings) -> Run:
    """Several sources are compiled as one, with the file that has `main` last."""
    *others, main = sorted(program.sources, key=lambda path: b"main(" in path.read_bytes())
    chip = settings.chips[trial.arch]
    host = sample_host(program.sources, settings.cann, chip)
    source = CppSource(
        Path("..", main.relative_to(Path.cwd().parent)),
        include=[*program.include, *host.include],
        link=host.link,
        main_arguments=arguments,
        define=program.define,
        auto_sync=program.auto_sync,
        cann=settings.cann,
        prelude="".join(f'#include "{path}"\n' for path in others),
    )
    return run_kernel(source, {}, 1, chip, limits=settings.limits)


def _is_argument(word: str) -> bool:
    return word not in ("|", ">", "2>&1")


def _last_line(text: str) -> str:
    return text.rpartition("\n")[2]


def _verdict(printed: str) -> tuple[Check, str]:
    if failure := next(filter(_FAILED.search, printed.splitlines()), None):
        return "differs", failure.strip()
    return ("agrees", "") if _PASSED.search(printed) else ("unchecked", "It prints no verdict.")
