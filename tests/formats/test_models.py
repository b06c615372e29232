import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import ml_dtypes
import numpy as np
import pytest
from huggingface_hub import constants
from safetensors.numpy import save

from npuscope import InputError
from npuscope.formats.models import list_model

FILES = {
    "/team/sharded/resolve/main/model.safetensors.index.json": json.dumps(
        {"weight_map": {"a": "1.safetensors", "b": "2.safetensors"}}
    ).encode(),
    "/team/sharded/resolve/main/1.safetensors": save({"a": np.ones((2, 3), ml_dtypes.bfloat16)}),
    "/team/sharded/resolve/main/2.safetensors": save({"b": np.arange(4, dtype=np.float32)}),
}


class Hub(BaseHTTPRequestHandler):
    """As much of the hub as a download needs."""

    def do_HEAD(self):
        body = FILES.get(self.path, b"")
        self.send_response(200 if body else 404)
        self.send_header("X-Repo-Commit", "0" * 40)
        self.send_header("ETag", hashlib.sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        if not body:
            self.send_header("X-Error-Code", "RepoNotFound" if "absent" in self.path else "EntryNotFound")
        self.end_headers()

    def do_GET(self):
        self.do_HEAD()
        self.wfile.write(FILES.get(self.path, b""))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub_cache(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(
            constants, "HUGGINGFACE_CO_URL_TEMPLATE", address + "/{repo_id}/resolve/{revision}/{filename}"
        )
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr("huggingface_hub.hf_api.api.endpoint", address)
        yield tmp_path
        server.shutdown()


def test_a_sharded_model_downloads_only_the_shard_that_is_read(hub_cache):
    tensors = list_model(" https://huggingface.co/team/sharded/tree/main ")
    assert {name: (each.shape, str(each.dtype)) for name, each in tensors.items()} == {
        "a": ((2, 3), "bfloat16"),
        "b": ((4,), "float32"),
    }
    assert tensors["b"].read().tolist() == [0, 1, 2, 3]
    assert [file.name for file in hub_cache.glob("*/snapshots/*/*.safetensors")] == ["2.safetensors"]
    assert list(list_model("team/sharded")) == ["a", "b"]


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("team/absent", "no model team/absent"),
        ("team/pickled", "has no model.safetensors"),
        ("a/b/c", "owner/model"),
    ],
)
def test_models_that_cannot_be_used(hub_cache, name, message):
    with pytest.raises(InputError, match=message):
        list_model(name)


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
