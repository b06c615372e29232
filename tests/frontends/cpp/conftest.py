import os
import shutil

import pytest

import npuscope

HEADER = '#include "kernel_operator.h"\nusing namespace AscendC;\n'


@pytest.fixture
def load(tmp_path):
    """`load(text)` is the kernel of a file with that text, which starts on line 3."""

    def load(text, *arguments, name="kernel.cpp", **options):
        path = tmp_path / name
        path.write_text(HEADER + text.lstrip("\n"), "utf-8")
        return npuscope.load(path, *arguments, **options)

    return load


@pytest.fixture(params=["g++", "clang++"])
def each_compiler(request, monkeypatch):
    if not shutil.which(request.param):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{request.param} is not on PATH")
    monkeypatch.setenv("CXX", request.param)


@pytest.fixture
def errors():
    """The kind of each error of a run, with the comment on its line."""

    def of(run):
        found = run.findings.query("severity == 'error'")[["kind", "file", "line"]].to_numpy()
        lines = {file: text.split("\n") for file, text in run.trace.sources.items()}
        return [(kind, lines[file][line - 1].partition("// ")[2]) for kind, file, line in found]

    return of
