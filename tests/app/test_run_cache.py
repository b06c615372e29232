import threading
import time
from concurrent.futures import CancelledError

import pytest

import npuscope
from pages.widgets import workload
from pages.widgets.workload import RunCache, Workload, run_bytes


@pytest.fixture
def executions():
    return []


@pytest.fixture
def add(executions):
    def make(length, chip="910b1", l2="cold"):
        def execute(progress):
            executions.append((length, chip))
            return npuscope.profile("add", shape=(length,), chip=chip, l2=l2)

        return Workload(length, npuscope.chip(chip), l2, execute)

    return make


def run_of(cache, wanted):
    run = cache.job(wanted).outcome.result()
    cache.trim()
    return run


def test_a_change_of_speed_only_retimes(add, executions):
    cache = RunCache(1 << 30)
    for chip, l2 in [("910b1", "cold"), ("910b2", "cold"), ("910b2", "warm"), ("910b3", "cold")]:
        expected = npuscope.profile("add", shape=(300_000,), chip=chip, l2=l2)
        assert run_of(cache, add(300_000, chip, l2)).summary() == expected.summary()
    assert executions == [(300_000, "910b1"), (300_000, "910b3")]


def test_the_least_recently_used_run_goes_first(add, executions):
    size = run_bytes(npuscope.profile("add", shape=(500_000,)))
    assert size > 3 * 4 * 500_000
    cache = RunCache(int(2.5 * size))
    for length in (500_001, 500_002, 500_001, 500_003, 500_001, 500_002):
        run_of(cache, add(length))
    assert [length for length, _ in executions] == [500_001, 500_002, 500_003, 500_002]


def test_a_run_larger_than_the_cache_stays_until_the_next(add, executions):
    cache = RunCache(1)
    assert run_of(cache, add(10)) is run_of(cache, add(10))
    assert len(executions) == 1


def test_a_failure_is_tried_again(add, executions):
    cache = RunCache(1 << 30)
    for _ in range(2):
        assert isinstance(cache.job(add(-1)).outcome.exception(), npuscope.InputError)
        cache.trim()
    assert len(executions) == 2


def test_a_run_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(workload, "_ABANDONED_AFTER_S", 0.05)

    def endless(progress):
        while threading.main_thread().is_alive():
            progress(0.5)
            time.sleep(0.01)

    job = RunCache(1).job(Workload("endless", npuscope.chip("910b1"), "cold", endless))
    with pytest.raises(CancelledError):
        job.outcome.result(30)
