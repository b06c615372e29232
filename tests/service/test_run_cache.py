"""The cache of runs and the queue for memory. A page is a thread, and holds its run until it ends."""

import gc
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest

import npuscope
from npuscope.machine.trace import Finding
from npuscope.operators import OPERATORS
from npuscope.recipe import Recipe
from npuscope.record import remember, remembered
from npuscope.service import footprint, run_cache
from npuscope.service.admission import LIGHT_BYTES
from npuscope.service.audience import Budget
from npuscope.service.inputs import Seeded
from npuscope.service.request import Outgrown, Request
from npuscope.service.run_cache import RunCache
from npuscope.support.caches import Recent, cached_property
from npuscope.support.translation import speaking, tr

HEAVY = 2 * LIGHT_BYTES
PATIENCE_S = 120


def cache_of(kept):
    return RunCache(Budget(kept=kept, light=4 * LIGHT_BYTES, heavy=HEAVY, uploads=0))


def request_of(key, execute, chip="910b1", l2="cold", peak_bytes=0):
    class Given(Recipe):
        name = "given"

        def _run(self, how):
            return execute(how["progress"])

    return Request(Given(chip=npuscope.chip(chip), l2=l2), npuscope.Limits(), key, peak_bytes)


def as_a_page(work, *arguments):
    with ThreadPoolExecutor(1) as pool:
        return pool.submit(work, *arguments).result()


def size_of(run):
    return sum(footprint.blocks_of(run).values())


def kept_bytes(cache):
    return sum({at: n for job in cache._jobs.values() for at, n in job.blocks().items()}.values())


@pytest.fixture
def executions():
    return []


@pytest.fixture
def add(executions):
    def make(length, chip="910b1", l2="cold"):
        def execute(progress):
            executions.append((length, chip))
            return npuscope.profile("add", shape=(length,), chip=chip, l2=l2)

        return request_of(length, execute, chip, l2)

    return make


def test_a_change_of_speed_only_retimes(add, executions):
    cache = cache_of(1 << 30)
    for chip, l2 in [("910b1", "cold"), ("910b2", "cold"), ("910b2", "warm"), ("910b3", "cold")]:
        expected = npuscope.profile("add", shape=(300_000,), chip=chip, l2=l2)
        assert as_a_page(cache.run, add(300_000, chip, l2)).summary() == expected.summary()
    assert executions == [(300_000, "910b1"), (300_000, "910b3")]


def in_language(language, work, *arguments):
    return as_a_page(speaking(language)(work), *arguments)


def test_languages_share_a_run_without_words(add, executions):
    cache = cache_of(1 << 30)
    assert in_language("zh", cache.run, add(1000)) is in_language("en", cache.run, add(1000))
    assert len(executions) == 1


def test_findings_and_errors_are_in_the_asker_s_language(add):
    def with_a_finding(progress):
        run = add(1000).execute(progress)
        finding = Finding(**dict.fromkeys(Finding.__annotations__, 0) | {"message": tr("Try again")})
        return replace(run, overwritten={"x": finding})

    cache = cache_of(1 << 30)
    for chip in ("910b1", "910b2"):
        request = request_of("worded", with_a_finding, chip)
        chinese, english = (in_language(each, cache.run, request) for each in ("zh", "en"))
        assert [run.overwritten["x"].message for run in (chinese, english)] == ["重试", "Try again"]
        assert in_language("zh", cache.run, request) is chinese
        assert in_language("en", cache.recall(chinese)) is english
    with pytest.raises(npuscope.InputError, match=r"[\u4e00-\u9fff]"):
        in_language("zh", cache.run, add(-1))


def test_the_least_recently_used_run_goes_first(add, executions):
    size = size_of(npuscope.profile("add", shape=(500_000,)))
    assert size > 3 * 4 * 500_000
    cache = cache_of(int(1.5 * size))
    for length in (500_001, 500_002, 500_001, 500_003, 500_001, 500_002):
        as_a_page(cache.run, add(length))
    assert [length for length, _ in executions] == [500_001, 500_002, 500_003, 500_002]


def test_a_run_larger_than_the_cache_stays_until_the_next(add, executions):
    cache = cache_of(1)
    assert as_a_page(cache.run, add(10)) is as_a_page(cache.run, add(10))
    assert len(executions) == 1


def test_tables_and_results_made_later_count(add):
    cache = cache_of(1 << 30)
    run = as_a_page(cache.run, add(500_000))
    before = kept_bytes(cache)
    tables = run.expected["z"].nbytes + run.instructions.memory_usage(deep=True).sum()
    remember(run, "ballast", lambda: [np.zeros(1 << 20)])
    assert kept_bytes(cache) - before == pytest.approx(tables + (8 << 20), rel=0.01)


def test_a_recalled_run_is_freed_and_made_again(add, executions):
    cache = cache_of(1)
    run = as_a_page(cache.run, add(1000))
    summary, recalled, run = run.summary(), cache.recall(run), weakref.ref(run)
    assert recalled() is run()
    as_a_page(cache.run, add(2000))
    gc.collect()
    assert run() is None
    assert recalled().summary() == summary and len(executions) == 3
    assert not cache.admission.has_ticket()


def test_a_run_that_a_page_is_drawing_is_not_evicted(add, executions):
    cache = cache_of(1)

    def page():
        run = cache.run(add(1000))
        as_a_page(cache.run, add(2000))
        return len(run.trace)

    assert as_a_page(page) and len(executions) == 2


def test_a_failure_is_tried_again(add, executions):
    cache = cache_of(1 << 30)
    for _ in range(2):
        with pytest.raises(npuscope.InputError):
            as_a_page(cache.run, add(-1))
    assert len(executions) == 2


def test_a_run_that_nobody_waits_for_stops(monkeypatch):
    monkeypatch.setattr(run_cache, "_ABANDONED_AFTER_S", 0.05)
    stopped = threading.Event()

    def endless(progress):
        try:
            while threading.main_thread().is_alive():
                progress(0.5)
                time.sleep(0.01)
        finally:
            stopped.set()

    def leave(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        as_a_page(cache_of(1).run, request_of("endless", endless), leave)
    assert stopped.wait(PATIENCE_S)


@pytest.mark.parametrize("known_before", [True, False])
def test_heavy_runs_queue_in_order_and_a_light_one_passes(add, executions, known_before):
    cache, started, finish = cache_of(1 << 30), threading.Event(), threading.Event()
    places = {20: [], 30: []}

    def slow(progress):
        started.set()
        assert finish.wait(PATIENCE_S)
        return add(10).execute(progress)

    def heavy(length):
        larger = replace(add(length), peak_bytes=HEAVY)

        def outgrow(_):
            raise Outgrown(larger)

        return larger if known_before else request_of(length, outgrow)

    pages = [threading.Thread(target=cache.run, args=(request_of(10, slow, peak_bytes=HEAVY),))]
    pages[0].start()
    assert started.wait(PATIENCE_S)
    for length, seen in places.items():
        note = lambda place, _, seen=seen: seen.append(place)  # noqa: E731
        pages.append(threading.Thread(target=cache.run, args=(heavy(length), note)))
        pages[-1].start()
        while not any(seen):
            time.sleep(0.01)
    assert as_a_page(cache.run, add(40)).verified
    assert [max(seen) for seen in places.values()] == [1, 2]
    finish.set()
    for page in pages:
        page.join(PATIENCE_S)
    assert [length for length, _ in executions] == [40, 10, 20, 30]


def test_a_page_with_one_heavy_run_does_not_wait_for_its_second(add):
    cache = cache_of(1 << 30)
    both = as_a_page(lambda: [cache.run(replace(add(n), peak_bytes=HEAVY)) for n in (10, 20)])
    assert [run.outputs["z"].size for run in both] == [10, 20]


@pytest.mark.parametrize("operator", OPERATORS.values(), ids=OPERATORS)
def test_the_estimate_of_a_run_is_near_what_it_takes(operator):
    inputs = Seeded(operator, operator.default_shape, operator.default_dtype, operator.distribution)
    chip = npuscope.chip(operator.default_chip)
    run = npuscope.profile(operator.name)
    assert run.verified and run.tile_map
    assert 0.5 < footprint.of_operator(operator, inputs, chip, {}, npuscope.Limits()) / size_of(run) < 4


def test_recent_values_stay_within_their_bytes():
    recent = Recent(10)
    for key in "abac":
        recent.get_or_make(key, key.upper, lambda _: 4)
    assert [recent.get(key) for key in "abc"] == ["A", None, "C"]


def test_one_object_s_slow_property_holds_up_no_other():
    class Lazy:
        def __init__(self, inner=None):
            self.inner = inner

        @cached_property
        def value(self):
            if self.inner is None:
                return 1
            other = threading.Thread(target=lambda: self.inner.value, daemon=True)
            other.start()
            other.join(10)
            return vars(self.inner).get("value")

    assert Lazy(Lazy()).value == 1


def test_one_run_s_slow_answer_holds_up_no_other():
    slow, quick = (npuscope.profile("add", shape=(64,)) for _ in range(2))

    @remembered
    def value(run):
        if run is quick:
            return True
        other = threading.Thread(target=value, args=[quick], daemon=True)
        other.start()
        other.join(10)
        return value.is_known(quick)

    assert value(slow)
