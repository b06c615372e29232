"""The committed project, installed as users install it. `make test-install` runs these."""

import json
import os
import shutil
import subprocess
import sys

import pytest

from app_driver import Browser, listening
from pages.state.addresses import page_names
from paths import ROOT

pytestmark = pytest.mark.install

# Root writes to read-only files, unless it gives that right up.
OBEYING_PERMISSIONS = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def sources(tmp_path_factory):
    wheels, url = tmp_path_factory.mktemp("wheels"), f"git+{ROOT.as_uri()}"
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", wheels, url)
    return {"wheel": next(wheels.glob("*.whl")), "git": url}


@pytest.fixture
def installed(python, source, sources, tmp_path):
    """A read-only environment that holds nothing but the project and what it needs."""
    folder = tmp_path / "environment"
    # Under pyenv, a version answers only when it is selected.
    selected = os.environ | {"PYENV_VERSION": python}
    if not shutil.which(f"python{python}"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"python{python} is not on PATH")
    run(f"python{python}", "-m", "venv", folder, env=selected)
    run(folder / "bin/pip", "install", sources[source])
    run("chmod", "-R", "a-w", folder)
    yield folder
    run("chmod", "-R", "u+w", folder)
    shutil.rmtree(folder)


@pytest.mark.parametrize(
    ("python", "source"), [("3.11", "wheel"), ("3.13", "wheel"), ("3.11", "git"), ("3.13", "git")]
)
def test_the_command_and_the_app_work_from_read_only_files(installed, chromium, tmp_path):
    (home := tmp_path / "home").mkdir()
    options = {"cwd": home, "env": {"PATH": os.environ["PATH"], "HOME": str(home)}}
    npuscope = [*OBEYING_PERMISSIONS, installed / "bin/npuscope"]
    assert subprocess.run(
        [*OBEYING_PERMISSIONS, "touch", installed / "probe"], capture_output=True
    ).returncode

    examples = next(installed.glob("lib/*/site-packages/npuscope/_app/examples"))
    for target in [
        "hans_pdf",
        examples / "row_softmax/launch.toml",
        examples / "ascend_c/tanh_residual/launch.toml",
    ]:
        assert json.loads(run(*npuscope, "run", target, "--json", **options))["verified"] is True
    run(*npuscope, "run", "add", "--save", "add.npuscope", **options)
    run(*npuscope, "report", "add.npuscope", "-o", "add.html", **options)
    run(*npuscope, "export", "add.npuscope", "--format", "parquet", "-o", "tables", **options)

    with (
        listening(lambda port: [*npuscope, "app", "--no-browser", f"--port={port}"], **options) as url,
        Browser(chromium, url) as browser,
    ):
        assert "-bound: " in browser.open().locator("h2").first.inner_text()
        for name in page_names():
            browser.open(name).close()
