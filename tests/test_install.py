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


def newest_python():
    """A command and its environment. It is this very Python on a machine that has no newer one."""
    for minor in (13, 12):
        # Under pyenv, a version answers only when it is selected.
        command, selected = f"python3.{minor}", os.environ | {"PYENV_VERSION": f"3.{minor}"}
        if (
            shutil.which(command)
            and not subprocess.run([command, "-m", "ensurepip", "--version"], env=selected).returncode
        ):
            return command, selected
    return sys.executable, os.environ


@pytest.fixture(params=["wheel on this Python", "git on the newest"])
def installed(request, tmp_path):
    """A read-only environment that holds nothing but the project and what it needs."""
    folder, source = tmp_path / "environment", f"git+{ROOT.as_uri()}"
    python, environment = sys.executable, os.environ
    if request.param.startswith("wheel"):
        run(python, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", tmp_path, source)
        source = next(tmp_path.glob("*.whl"))
    else:
        python, environment = newest_python()
    run(python, "-m", "venv", folder, env=environment)
    run(folder / "bin/pip", "install", source)
    run("chmod", "-R", "a-w", folder)
    yield folder
    run("chmod", "-R", "u+w", folder)
    shutil.rmtree(folder)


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
