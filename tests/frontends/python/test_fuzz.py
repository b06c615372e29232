import subprocess
import sys
from pathlib import Path


def test_a_seeded_slice_of_the_fuzzer_finds_nothing():
    """In a process of its own, because numba's bounds checks are chosen at start-up."""
    command = [sys.executable, Path(__file__).with_name("fuzz.py"), "--cases", "50"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr[-1000:]
    tallies = result.stdout.splitlines()
    assert len(tallies) == 3 and all(" ran" in tally for tally in tallies), result.stdout
