"""The manual's examples run, and its links lead somewhere.

A page's `python` blocks and `npuscope` commands make one script. A fragment is fenced as `py`.
"""

import configparser
import importlib
import re
import runpy
import shlex
import shutil

import ml_dtypes
import numpy as np
import pytest
from safetensors.numpy import save_file

import npuscope
from npuscope.operators import OPERATORS
from npuscope.support.resources import app_root
from pages.state.addresses import page_names

ROOT = app_root()
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
ARCHITECTURE = ROOT / "docs/architecture.md"
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.DOTALL | re.MULTILINE)
COMMAND = re.compile(r"^(?:\.venv/bin/)?npuscope (?!app)(.*)", re.MULTILINE)
NAMED_FILE = re.compile(r"^# ([\w./-]+\.\w+)\n")


def blocks(page):
    return BLOCK.findall(page.read_text("utf-8"))


def scripts_of(page):
    """One for the page, and one for each block that guards its `__main__`."""
    parts = []
    for language, text in blocks(page):
        if language == "python" and not NAMED_FILE.match(text):
            parts.append(text)
        elif language == "sh":
            for command in COMMAND.findall(text.replace("\\\n", "")):
                words = shlex.split(command, comments=True)
                parts.append(f"from npuscope.cli import main\nassert main({words}) == 0")
    alone = [part for part in parts if "__main__" in part]
    return ["\n".join(part for part in parts if part not in alone), *alone] if parts else []


@pytest.fixture
def readers_folder(tmp_path, monkeypatch):
    """The files that the manual supposes its reader to have, and a small stand-in for any hub model."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(ROOT / "examples", "examples")
    shutil.copytree(ROOT / "examples/fused_swiglu", ".", dirs_exist_ok=True)
    values = np.random.default_rng(0).normal(0, 0.05, (256, 256)).astype(np.float32)
    for name in ("x.npy", "y.npy", "weights.npy"):
        np.save(name, values)
    names = ["model.embed_tokens.weight", "model.layers.0.mlp.up_proj.weight"]
    save_file({name: values.astype(ml_dtypes.bfloat16) for name in names}, "model.safetensors")
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda _, file: str(tmp_path / file))
    return tmp_path


def write_named_files(page, folder):
    """A block that opens with a comment naming a file is that file."""
    for _, text in blocks(page):
        if named := NAMED_FILE.match(text):
            (folder / named[1]).parent.mkdir(exist_ok=True)
            (folder / named[1]).write_text(text[named.end() :], "utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if scripts_of(page)], ids=lambda page: page.name)
def test_the_examples_run(page, readers_folder):
    write_named_files(page, readers_folder)
    for text in scripts_of(page):
        (script := readers_folder / "manual.py").write_text(text, "utf-8")
        runpy.run_path(str(script), run_name="__main__")


def test_the_operator_that_the_architecture_page_adds_runs_on_every_page(tmp_path, monkeypatch, open_page):
    write_named_files(ARCHITECTURE, tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(OPERATORS, "triple", importlib.import_module("triple").Triple())
    assert npuscope.profile("triple").verified
    for page in page_names():
        assert not open_page(page, op="triple").error, page


def test_the_lines_that_the_architecture_page_quotes_are_there():
    quoted = re.findall(r"^\| `(\S+\.\w+)` \| `(.+?)` \|", ARCHITECTURE.read_text("utf-8"), re.M)
    assert len(quoted) == 6
    assert [line for file, line in quoted if line not in (ROOT / file).read_text("utf-8")] == []


def test_the_architecture_page_lists_the_layers_that_the_linter_holds():
    contracts = configparser.ConfigParser()
    contracts.read(ROOT / ".importlinter")
    held = [
        re.findall(r"\w+", layer)
        for name in ("library", "app")
        for layer in reversed(contracts[f"importlinter:contract:{name}"]["layers"].split("\n"))
        if layer not in ("", "__main__")
    ]
    section = ARCHITECTURE.read_text("utf-8").split("## Where a line belongs")[1].split("\n## ")[0]
    assert [re.findall(r"\w+", cell) for cell in re.findall(r"^\| (`.*?) \|", section, re.M)] == held


def test_the_files_that_the_architecture_page_names_exist():
    paths = re.findall(r"`([a-z]+/[a-z_/.\d]*)`", ARCHITECTURE.read_text("utf-8"))
    homes = ROOT, ROOT / "engine/npuscope"
    # This one is only in the wheel.
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == ["npuscope/_app/"]


def test_the_pages_that_the_source_names_exist():
    files = [*(ROOT / "engine").rglob("*.py"), *(ROOT / "pages").rglob("*.py")]
    named = {page for file in files for page in re.findall(r"docs/[\w.-]+\.md", file.read_text("utf-8"))}
    assert named and [page for page in named if not (ROOT / page).exists()] == []


def anchors(page):
    headings = re.findall(r"^#+ (.*)", BLOCK.sub("", page.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`.*?`", "", BLOCK.sub("", page.read_text("utf-8")))
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", prose):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []
