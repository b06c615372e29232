"""One visitor's uploads are never another's, and are bounded. Each AppTest is a session of one server."""

import gc
import io
import re
from pathlib import Path
from weakref import WeakSet

import numpy as np
import pytest

from npuscope.recipes.launchfile.draft import Draft
from npuscope.service import starters, uploads
from pages.state import audience

SWIGLU = starters.draft("fused_swiglu")
SECRET = "a trade secret"


def npy(value, length=4096, dtype=np.float32):
    stream = io.BytesIO()
    np.save(stream, np.full(length, value, dtype))
    return stream.getvalue()


def uploading(app, key, name, content):
    next(each for each in app.file_uploader if each.key.startswith(key)).upload(name, content).run()
    assert not app.exception
    return app


def everything_in(app):
    def walk(node):
        yield str(getattr(node, "proto", ""))
        for child in getattr(node, "children", {}).values():
            yield from walk(child)

    return "".join(walk(app._tree))


def test_files_of_one_name_and_size_are_two_runs_and_a_link_has_neither(open_page):
    settings = {"op": "add", "data": "upload", "values": "Sidebar's tensor"}
    first, second = (
        uploading(open_page("numerics", **settings), "uploader", "x.npy", npy(value))
        for value in (4321, 8765)
    )
    first.run()
    assert first.query_params == second.query_params
    runs = [each.session_state["choice"].request.execute(None) for each in (first, second)]
    assert [run.inputs["x"][0] for run in runs] == [4321, 8765]
    assert first.session_state["choice"].request.key != second.session_state["choice"].request.key
    assert everything_in(first) != everything_in(second)

    stranger = open_page("numerics", **first.query_params)
    assert "was an upload" in stranger.info[0].value and stranger.header
    assert not re.search(r"\b4321\b", everything_in(stranger)) and "x.npy" not in everything_in(stranger)


@pytest.mark.parametrize("noise", [0, 30_000], ids=["short", "too long for a link"])
def test_an_uploaded_kernel_stays_out_of_the_link_until_its_owner_puts_it_there(open_page, noise):
    code = f"# {SECRET} {np.random.default_rng(0).bytes(noise).hex()}\n{SWIGLU.code}"
    launch = Draft(SWIGLU.launch, code).edited({("reference",): None}).packed()
    owner = uploading(open_page("workbench"), "opener", "mine.toml", launch.encode())
    owner.number_input(key="bench-knob-tile").set_value(512).run()
    assert SECRET in everything_in(owner) and "the link leaves it out" in everything_in(owner)

    stranger = open_page("workbench", **owner.query_params)
    assert SECRET not in everything_in(stranger)
    assert "was an upload" in stranger.info[0].value

    owner.button(key="publish").click().run()
    friend = open_page("workbench", **owner.query_params)
    assert SECRET in everything_in(friend) and friend.number_input(key="bench-knob-tile").value == 512
    assert ("too long for a link" in everything_in(owner)) == bool(noise)


def test_a_workbench_link_leaves_out_a_tensor_s_file_and_offers_seeded_data(open_page):
    changes = {("tensors", "gate", "random"): None, ("tensors", "gate", "file"): "gate.npy"}
    owner = open_page("workbench", op="workbench", draft=SWIGLU.edited(changes).link())
    uploading(owner, "tensor-file-gate", "gate.npy", npy(3, 1_000_000, np.float16))
    assert owner.metric[-1].value == "Verified"

    stranger = open_page("timeline", **owner.query_params)
    assert "was an upload" in stranger.warning[0].value and not stranger.metric
    assert stranger.button(key="offer").click().run().metric[-1].value == "Verified"


def test_uploads_have_a_quota_and_go_when_replaced(open_page, monkeypatch):
    budget = audience.budget()._replace(uploads=4 * 200_000)
    monkeypatch.setattr(uploads, "_ALL", WeakSet())
    monkeypatch.setattr(audience, "budget", lambda: budget)
    app = uploading(open_page(op="add", data="upload"), "uploader", "a.npy", npy(1))
    folder = Path(app.session_state["upload"].identity)
    assert "may take" in uploading(app, "uploader", "b.npy", npy(1, 50_000)).error[0].value
    assert folder.exists()
    assert not uploading(app, "uploader", "c.npy", npy(2)).error
    app.run()
    gc.collect()
    assert not folder.exists()
