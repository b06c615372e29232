"""The exit status 1 is the kernel's alone."""

import subprocess
import sys

import pytest

from npuscope import cli
from npuscope.cli.verbs import model

PRINTING = """
from npuscope.cli import main
from npuscope.cli.verbs import model
model.main = lambda _: print("report") or 0
raise SystemExit(main(["model", "any"]))
"""


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (ZeroDivisionError(), "a fault in npuscope"),
        (MemoryError(), "out of memory"),
        (OSError(28, "No space left on device", "trace"), "trace: No space left on device"),
    ],
)
def test_what_is_neither_input_nor_kernel_has_its_own_status(monkeypatch, capsys, error, words):
    def fail(_):
        raise error

    monkeypatch.setattr(model, "main", fail)
    assert cli.main(["model", "any"]) == 3
    assert words in capsys.readouterr().err


def test_output_to_a_full_disk():
    with open("/dev/full", "w") as full:
        done = subprocess.run([sys.executable, "-c", PRINTING], stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (3, b"npuscope: No space left on device.\n")
