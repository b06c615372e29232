"""The tensors of a Hugging Face model, by name. Files go to the hub's own cache."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors, utils
from numpy.typing import NDArray

from npuscope.errors import InputError
from npuscope.formats.tensors import SHARD_INDEX, StoredTensor, in_natural_order, list_tensors, shard_names

_WEIGHTS = "model.safetensors"


def list_model(name: str) -> dict[str, StoredTensor]:
    """The tensors of a model such as `HuggingFaceTB/SmolLM2-135M-Instruct`, or of its page's address.

    A model in one file is downloaded now; a shard, only when a tensor in it is read.
    """
    model = name.strip().removeprefix("https://").removeprefix("huggingface.co/").partition("/tree/")[0]
    model = model.strip("/")
    with _reachable(model):
        try:
            return list_tensors(hub.hf_hub_download(model, _WEIGHTS), model)
        except errors.EntryNotFoundError:
            index = Path(hub.hf_hub_download(model, SHARD_INDEX))
        tensors: dict[str, StoredTensor] = {}
        for shard in shard_names(index):
            tensors |= _list_shard(model, shard)
    return in_natural_order(tensors, model)


def _list_shard(model: str, shard: str) -> dict[str, StoredTensor]:
    def load(name: str) -> NDArray[Any]:
        with _reachable(model):
            return list_tensors(hub.hf_hub_download(model, shard))[name].load()

    if isinstance(cached := hub.try_to_load_from_cache(model, shard), str):
        return list_tensors(cached)
    return {
        name: StoredTensor(name, tuple(header.shape), header.dtype, partial(load, name))
        for name, header in hub.parse_safetensors_file_metadata(model, shard).tensors.items()
    }


@contextmanager
def _reachable(model: str) -> Iterator[None]:
    try:
        yield
    except errors.HFValidationError as error:
        raise InputError(f"{model!r} is not a model's name. Write it as owner/model.") from error
    except errors.GatedRepoError as error:
        raise InputError(
            f"{model} is gated. Accept its terms on its page, then run hf auth login."
        ) from error
    except errors.RepositoryNotFoundError as error:
        raise InputError(f"There is no model {model}. Check the name, or run hf auth login.") from error
    except errors.RemoteEntryNotFoundError as error:
        raise InputError(f"{model} has no {_WEIGHTS}. Download one of its files and open that.") from error
    except errors.SafetensorsParsingError as error:
        raise InputError(f"A file of {model} is damaged. Use another model.") from error
    except (OSError, utils.httpx.HTTPError) as error:
        raise InputError(
            f"{model} cannot be downloaded. Check its name, the network and the disk."
        ) from error
