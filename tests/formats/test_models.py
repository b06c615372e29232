import hashlib
import json
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from npuscope import InputError
from npuscope.formats import models
from npuscope.formats.models import list_model
from pages.state import audience

WEIGHTS = save({"w": np.arange(4096, dtype=np.float32)})
FILES = {
    "/team/sharded/resolve/main/model.safetensors.index.json": json.dumps(
        {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    ).encode(),
    "/team/sharded/resolve/main/1.safetensors": save({"a": np.ones((2, 3), ml_dtypes.bfloat16)}),
    "/team/sharded/resolve/main/2.safetensors": save({"b": np.arange(4, dtype=np.float32)}),
    "/team/whole/resolve/main/model.safetensors": WEIGHTS,
}
REFUSALS = {"absent": (401, "RepoNotFound"), "gated": (403, "GatedRepo")}


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as a download needs. The server's `trouble` says what goes wrong."""

    def do_GET(self):
        trouble, body = self.server.trouble, FILES.get(self.path, b"")
        self.server.requests += 1
        if trouble == "silent":
            self.server.closing.wait()
            return
        status, code = REFUSALS.get(self.path.split("/")[2], (200, "") if body else (404, "EntryNotFound"))
        first, _, last = self.headers.get("Range", "").removeprefix("bytes=").partition("-")
        part = body[int(first or 0) : int(last or len(body)) + 1]
        self.send_response(503 if trouble == "failing" else 206 if body and first else status)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(part)))
        if code and trouble != "failing":
            self.send_header("X-Error-Code", code)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(part[:100] if trouble == "breaking" else part)

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.trouble, server.requests, server.closing = None, 0, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_IMPLICIT_TOKEN", True)
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        yield server
        server.closing.set()
        server.shutdown()


def get_into_trouble(hub, monkeypatch, trouble):
    hub.trouble, hub.requests = trouble, 0
    if trouble == "silent":
        monkeypatch.setattr(models, "_ANSWER_SECONDS", 0.05)
    if trouble == "offline":
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)


def test_a_sharded_model_downloads_only_the_shard_that_is_read(hub, tmp_path):
    tensors = list_model(" https://huggingface.co/team/sharded/tree/main ")
    assert {name: (each.shape, str(each.dtype)) for name, each in tensors.items()} == {
        "a": ((2, 3), "bfloat16"),
        "b": ((4,), "float32"),
    }
    assert tensors["b"].read().tolist() == [0, 1, 2, 3]
    assert [file.name for file in tmp_path.glob("*/snapshots/*/*.safetensors")] == ["2.safetensors"]
    assert list(list_model("team/sharded")) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("team/absent", "no model team/absent"),
        ("team/gated", "is gated"),
        ("team/pickled", "has no model.safetensors"),
        ("a/b/c", "owner/model"),
    ],
)
def test_models_that_cannot_be_used(hub, name, message):
    with pytest.raises(InputError, match=message):
        list_model(name)


@pytest.mark.parametrize(
    ("trouble", "message"),
    [("silent", "does not answer"), ("failing", "is failing .status 503"), ("offline", "HF_HUB_OFFLINE")],
)
def test_a_hub_in_trouble_is_asked_once_and_the_cache_still_serves(hub, monkeypatch, trouble, message):
    for tensor in list_model("team/sharded").values():
        tensor.read()
    get_into_trouble(hub, monkeypatch, trouble)
    with pytest.raises(InputError, match=message):
        list_model("team/whole")
    assert hub.requests <= 1
    assert list_model("team/sharded")["b"].read().tolist() == [0, 1, 2, 3]


def test_an_interrupted_download_says_so_and_can_be_tried_again(hub, monkeypatch):
    impatient = SimpleNamespace(**vars(time) | {"sleep": lambda _: None})
    monkeypatch.setattr("huggingface_hub.file_download.time", impatient)
    hub.trouble = "breaking"
    with pytest.raises(InputError, match="broke off"):
        list_model("team/whole")
    hub.trouble = None
    assert list_model("team/whole")["w"].read().tolist() == list(range(4096))


def test_the_page_asks_a_failing_hub_again_only_when_told_to(hub, monkeypatch, open_page):
    monkeypatch.setattr(audience, "is_local", lambda: True)
    hub.trouble = "failing"
    page = open_page("model", data="model", model="team/whole")
    page.button(key="offer").click().run().run()
    assert "is failing" in page.warning[0].value and hub.requests == 1
    hub.trouble = None
    page.button(key="offer").click().run()
    assert not page.exception and page.selectbox(key="setting-tensor").value == "w"


def test_a_real_model():
    try:
        tensors = list_model("HuggingFaceTB/SmolLM2-135M-Instruct")
    except InputError as error:
        if "cannot be downloaded" in str(error):
            pytest.skip(str(error))
        raise
    assert sum(each.size for each in tensors.values()) == 134_515_008
    weights = tensors["model.layers.0.mlp.up_proj.weight"].read()
    assert (weights.shape, weights.dtype) == ((1536, 576), ml_dtypes.bfloat16)
    assert 0.01 < weights.astype(np.float32).std() < 1
