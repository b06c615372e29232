"""The tensors of a Hugging Face model, by name. Files go to the hub's own cache."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors, utils
from numpy.typing import NDArray

from npuscope.formats.tensors import (
    SHARD_INDEX,
    StoredTensor,
    in_natural_order,
    list_tensors,
    pick_tensor,
    shard_names,
)
from npuscope.support.errors import InputError
from npuscope.support.translation import marked, tr

_WEIGHTS = "model.safetensors"
_ANSWER_SECONDS = 10
# `errors.HTTPError` is that of whichever HTTP library this release of the hub's client uses.
_TROUBLE = (OSError, errors.HTTPError)
_UNREACHABLE = marked("the hub does not answer. Check the network, or name a mirror in HF_ENDPOINT.")
_BROKE_OFF = marked("the download broke off. Try again.")


def list_model(name: str) -> dict[str, StoredTensor]:
    """The tensors of a model such as `HuggingFaceTB/SmolLM2-135M-Instruct`, or of its page's address.

    A model in one file is downloaded now; a shard, only when a tensor in it is read.
    """
    model = model_name(name)
    file = _fetch(model, _WEIGHTS, SHARD_INDEX)
    if file.name == _WEIGHTS:
        return list_tensors(file, model)
    tensors: dict[str, StoredTensor] = {}
    for shard in shard_names(file):
        tensors |= _list_shard(model, shard)
    return in_natural_order(tensors, model)


def model_name(name: str) -> str:
    """Also from the address of its page, or of one of its files."""
    model = name.strip().removeprefix("https://").removeprefix("huggingface.co/")
    return re.split("/(?:tree|blob|resolve)/", model)[0].strip("/")


def model_file(name: str, file: str) -> Path:
    return _fetch(model_name(name), file)


def _list_shard(model: str, shard: str) -> dict[str, StoredTensor]:
    def load(name: str) -> NDArray[Any]:
        return pick_tensor(list_tensors(_cached(model, shard) or _fetch(model, shard)), name).load()

    if cached := _cached(model, shard):
        return list_tensors(cached)
    with _explained(model, shard, _UNREACHABLE):
        _knock(model, shard)
        headers = hub.parse_safetensors_file_metadata(model, shard).tensors
    return {
        name: StoredTensor(name, tuple(header.shape), header.dtype, partial(load, name))
        for name, header in headers.items()
    }


def _fetch(model: str, *files: str) -> Path:
    """The first of these files that the model has. The cache stands in for a hub that will not give it."""
    with _explained(model, files[0], _UNREACHABLE):
        try:
            file = _first_offered(model, *files)
        except _TROUBLE:
            if cached := next(filter(None, (_cached(model, file) for file in files)), None):
                return cached
            raise
    with _explained(model, file, _BROKE_OFF):
        return Path(hub.hf_hub_download(model, file))


def _first_offered(model: str, file: str, *others: str) -> str:
    try:
        _knock(model, file)
    except errors.RemoteEntryNotFoundError:
        if not others:
            raise
        return _first_offered(model, *others)
    return file


def _knock(model: str, file: str) -> None:
    """Ask for one byte, once. A download tries a silent or failing hub for minutes, and hides the reason."""
    url, headers = hub.hf_hub_url(model, file), utils.build_hf_headers() | {"Range": "bytes=0-0"}
    with hub.get_session().stream("GET", url, headers=headers, timeout=_ANSWER_SECONDS) as response:
        if response.is_error:
            response.read()
            utils.hf_raise_for_status(response)


def _cached(model: str, file: str) -> Path | None:
    found = hub.try_to_load_from_cache(model, file)
    return Path(found) if isinstance(found, str) else None


@contextmanager
def _explained(model: str, file: str, otherwise: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(
            tr("{model!r} is not a model's name. Write it as owner/model.", model=model)
        ) from error
    except errors.GatedRepoError as error:
        raise InputError(
            tr("{model} is gated. Accept its terms on its page, then run hf auth login.", model=model)
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(
            tr(
                "There is no model {model}. Check the name, or run hf auth login if it is private.",
                model=model,
            )
        ) from error
    except errors.RemoteEntryNotFoundError as error:
        raise InputError(
            tr("{model} has no {file}. Download one of its files and open that.", model=model, file=file)
        ) from error
    except errors.SafetensorsParsingError as error:
        raise InputError(
            tr("{file} of {model} is damaged. Use another model.", file=file, model=model)
        ) from error
    except _TROUBLE as error:
        raise InputError(
            tr("{model} cannot be downloaded: {reason}", model=model, reason=_reason(error) or tr(otherwise))
        ) from error


def _reason(error: Exception) -> str | None:
    if isinstance(error, errors.OfflineModeIsEnabled):
        return tr("it is not in the cache, and HF_HUB_OFFLINE is set.")
    if isinstance(error, errors.HfHubHTTPError):
        status = error.response.status_code
        if status in (401, 403):
            return tr(
                "the hub refuses access (status {status}). Check your token with hf auth whoami.",
                status=status,
            )
        return tr("the hub is failing (status {status}). Try again later.", status=status)
    if isinstance(error, OSError) and error.errno:
        return tr(
            "{reason}. Check the disk, or name another folder in HF_HOME.",
            reason=os.strerror(error.errno),
        )
    return None
