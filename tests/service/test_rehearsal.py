"""The rehearsal compiles all that the app needs, in processes that do not outlive whoever started them."""

import ast
import signal
import subprocess
import sys
import time

import psutil
import pytest

from npuscope.service import rehearsal
from npuscope.support import jit_builds, warming
from paths import ROOT

REHEARSE = """
import os
import npuscope
from npuscope.live.parts import PARTS, Question
from npuscope.service import rehearsal
from npuscope.support import jit_builds
os.nice = lambda by: print("nice", by)
rehearsal.perform(print)
print(*[build.name for build in jit_builds.ready])

for operator, shape in [("add", 1), ("adjacent_difference", 1000), ("hans_pdf", 65536)]:
    (fresh := npuscope.profile(operator, shape=shape)).save("saved.npuscope")
    for run in (fresh, npuscope.open_run("saved.npuscope")):
        run.summary(), run.findings, run.tiles, run.lines, run.critical_path
        run.explain(next(iter(run.outputs)), 0)
        for part in PARTS.values():
            part(run, Question(run.time_us / 2, run.time_us, bins=4, core=0, tile=0, row=0, place=0))
print(*[build.name for build in jit_builds.ready])
"""
SERVE = """
import time
from npuscope.support import warming
warming.cores = lambda: 2
warming.begin(), warming.begin(), warming.assist()
print(flush=True)
time.sleep(600)
"""


def compiled_functions():
    for file in (ROOT / "engine").rglob("*.py"):
        if b"support.jit import" in (source := file.read_bytes()):
            module = ".".join(file.relative_to(ROOT / "engine").with_suffix("").parts)
            for node in ast.walk(ast.parse(source)):
                marks = [ast.unparse(mark) for mark in getattr(node, "decorator_list", ())]
                if any(mark.startswith(("compiled", "routine(")) for mark in marks):
                    yield f"{module}.{node.name}"


def test_it_reaches_every_compiled_function_and_signature_and_reports_its_progress(tmp_path):
    said = subprocess.check_output([sys.executable, "-c", REHEARSE], text=True, cwd=tmp_path)
    plan, *lines, built, after_other_runs = said.splitlines()
    assert sorted(built.split()) == sorted(compiled_functions()), "Each is to be compiled once."
    assert after_other_runs.split() == built.split()
    done = {part for line in lines[: lines.index(warming.READY)] for part in line.split()[1:]}
    assert set(plan.split()[1:]) <= done
    assert lines[lines.index(warming.READY) + 1] == "nice 10"
    assert warming.read_note().is_whole


def test_a_step_is_put_off_while_another_process_compiles_and_waited_for_last():
    def held_up():
        if not jit_builds.manner.waits:
            raise jit_builds.Taken

    done = []
    rehearsal._take([held_up, list, held_up, list], done.append)
    assert done == [1, 3, 0, 2]


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return tmp_path


@pytest.mark.parametrize("harm", ["changed", "removed", "note damaged"])
def test_a_note_holds_only_while_its_files_are_as_they_were(cache, harm):
    (file := cache / "code.nbc").write_text("code")
    warming.write_note([file], ["function"], is_whole=True)
    assert warming.read_note().builds == ["function"]
    if harm == "removed":
        file.unlink()
    else:
        (file if harm == "changed" else next(cache.glob("rehearsal-*"))).write_text("other")
    assert warming.read_note() is None


@pytest.mark.parametrize(
    ("is_whole", "started", "holds_up"), [(None, 2, True), (False, 2, False), (True, 0, False)]
)
def test_a_server_starts_processes_only_for_what_is_left(cache, monkeypatch, is_whole, started, holds_up):
    if is_whole is not None:
        warming.write_note([], [], is_whole)
    monkeypatch.setattr(warming, "_warming", warmed := warming.Warming())
    monkeypatch.setattr(warming, "_START", "import time; time.sleep(60)")
    monkeypatch.setattr(warming, "cores", lambda: 2)
    warming._begin.__wrapped__()
    found = len(warmed.processes), warmed.holds_up_first_chart
    warmed.stop()
    assert found == (started, holds_up)
    assert not warmed.holds_up_first_chart


def test_a_failed_process_holds_nobody_up_and_is_reported(cache, monkeypatch, caplog):
    monkeypatch.setattr(warming, "_START", "print('planned a b'); print('done a c'); raise MemoryError")
    (warmed := warming.Warming()).start(1)
    until(lambda: "Compiling ahead has failed" in caplog.text)
    assert (warmed.planned, warmed.done, warmed.holds_up_first_chart) == ({"a", "b"}, {"a"}, False)


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_its_processes_end_with_their_parent(cache, ending):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    interruptible = f"import signal; signal.signal(signal.SIGINT, signal.default_int_handler){SERVE}"
    with subprocess.Popen([sys.executable, "-c", interruptible], **pipes) as server:
        try:
            server.stdout.readline()
            helpers = psutil.Process(server.pid).children()
        finally:
            server.send_signal(ending)
    assert len(helpers) == 2
    until(lambda: all(map(has_ended, helpers)))


def until(holds):
    deadline = time.monotonic() + 20
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
