"""Our example kernels are valid pyasc: Huawei's own front end translates them."""

import json
import os
import subprocess
import sys
import venv
from pathlib import Path

import numpy as np
import pytest

import npuscope
from npuscope.frontends.python import KernelSource
from npuscope.operators import OPERATORS
from npuscope.recipes.launchfile import open_launch
from paths import ROOT

PYASC = "pyasc==1.1.1"
BUILT_IN = {
    "add": {"shape": (4096,), "dtype": "float32"},
    "matmul": {"shape": (64, 64), "bias": True},
    "flash_attention": {"shape": (1, 64, 2, 64)},
}
EXAMPLES = [path for path in sorted(ROOT.glob("examples/**/*.py")) if "@asc.jit" in path.read_text("utf-8")]


@pytest.fixture(scope="session")
def translate(pytestconfig, tmp_path_factory):
    """pyasc needs NumPy 1, so it gets an environment of its own, kept in pytest's cache."""
    folder = pytestconfig.cache.mkdir(f"{PYASC.replace('==', '-')}-{sys.implementation.cache_tag}")
    python, ready = folder / "bin" / "python", folder / "ready"
    if not ready.exists():
        try:
            venv.create(folder, clear=True, with_pip=True)
            install = [python, "-m", "pip", "install", "--quiet", "--retries=1", "--only-binary=:all:", PYASC]
            subprocess.run(install, check=True, capture_output=True, timeout=600)
        except (OSError, subprocess.SubprocessError) as error:
            (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{PYASC} cannot be installed: {error}")
        ready.touch()
    environment = os.environ | {"PYASC_CACHE_DIR": str(tmp_path_factory.mktemp("pyasc"))}

    def run(path, entry, arguments):
        plain = json.dumps(
            arguments, default=lambda x: [x.dtype.name] if isinstance(x, np.ndarray) else x.item()
        )
        command = [python, "-I", Path(__file__).with_name("pyasc_front_end.py"), path, entry, plain]
        return subprocess.run(command, capture_output=True, text=True, env=environment, timeout=120)

    return run


class Bound(Exception):
    pass


@pytest.mark.parametrize(
    "path",
    [*(OPERATORS[name].kernel_file for name in BUILT_IN), *EXAMPLES],
    ids=lambda path: path.parent.name,
)
def test_pyasc_translates_the_kernel_with_the_arguments_of_its_launch(path, translate, monkeypatch):
    def capture(source, arguments, limits):
        raise Bound(source.name, arguments)

    monkeypatch.setattr(KernelSource, "bind", capture)
    with pytest.raises(Bound) as bound:
        if path.parent.name in BUILT_IN:
            npuscope.profile(path.parent.name, **BUILT_IN[path.parent.name])
        else:
            open_launch(next(path.parent.glob("*.toml"))).run()
    result = translate(path, *bound.value.args)
    assert result.returncode == 0, result.stderr[-2000:]
    assert f"func.func @{bound.value.args[0]}" in result.stdout
    assert "ascendc.data_copy" in result.stdout


def test_pyasc_refuses_one_of_our_additions(translate, tmp_path):
    path = tmp_path / "kernel.py"
    path.write_text("import asc\n@asc.jit\ndef k(n: int):\n    for i in range(n):\n        break\n")
    assert "Break syntax is not supported" in translate(path, "k", {"n": 1}).stderr
