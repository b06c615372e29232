"""What a stranger's session may take. An open tab keeps no run in memory: only the cache does."""

import gc
import weakref

import pytest

from npuscope.recipes.launchfile.draft import Draft
from npuscope.search import workers
from npuscope.service import starters
from npuscope.service.request import Outgrown
from pages.state.addresses import page_names
from pages.widgets import current

SWIGLU = starters.draft("fused_swiglu")
WRONG = Draft(
    SWIGLU.launch.replace("1_000_000", "20_000"), SWIGLU.code.replace("1.0,", "2.0,"), SWIGLU.reference
)
HANS = {"shape": "65536", "cores": 2, "core": 1}
MIXED = {"op": "flash_attention", "shape": "1x20x1x16"}
LINKS = [
    *((page, HANS) for page in page_names()),
    *((page, MIXED) for page in ("timeline", "why", "vector", "checks", "step", "what_if")),
    *((page, {"op": "workbench", "draft": WRONG.link()}) for page in ("checks", "workbench")),
    ("vector", {"op": "adjacent_difference", "shape": "4096"}),
    ("sweep", HANS | {"sweep.mode": "Tune"}),
    ("sweep", HANS | {"sweep.xs": "1,2"}),
]


@pytest.mark.parametrize(("page", "settings"), LINKS, ids=[page for page, _ in LINKS])
def test_a_session_holds_no_run(open_page, page, settings):
    current.cache.clear()
    app = open_page(page, **settings)
    if "search" in app.session_state:
        app.session_state["search"].join()
    jobs = current.cache()._jobs
    traces = [weakref.ref(job.result.trace) for job in jobs.values()]
    jobs.clear()
    gc.collect()
    assert not any(trace() for trace in traces)
    assert not app.exception


def test_a_kernel_that_outgrows_a_light_run_is_run_whole(open_page, monkeypatch):
    monkeypatch.setattr("npuscope.service.request.LIGHT_BYTES", (1 << 20) + 300_000)
    draft = SWIGLU.edited(
        {("parameters", "length", "default"): 20_000, ("parameters", "tile", "default"): 16}
    )
    app = open_page(op="workbench", draft=draft.link())
    with pytest.raises(Outgrown):
        app.session_state["choice"].request.execute(None)
    assert not app.error and app.metric[-1].value == "Verified"


def test_a_hosted_sweep_starts_no_process(open_page, monkeypatch):
    monkeypatch.setattr(workers, "_local_pool", pytest.fail)
    app = open_page("sweep", op="add", shape="4096", **{"sweep.x": "cores", "sweep.xs": "1,2"})
    next(each for each in app.button if each.label.startswith("Run ")).click().run()
    app.session_state["search"].join()
    assert app.run().header[0].value.startswith("Fastest with")
