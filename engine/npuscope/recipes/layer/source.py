"""Finds a model's config.json: an example, a file, a model's folder, or a model on Hugging Face."""

import json
import os
from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from npuscope.formats.sources import names_model
from npuscope.recipes.launchfile.access import read_text
from npuscope.recipes.layer.examples import EXAMPLES
from npuscope.support.errors import InputError
from npuscope.support.translation import tr

CONFIG = "config.json"
_CHARACTERS = 1_000_000

Config = Mapping[str, Any]


def find_config(model: Config | str | PathLike[str]) -> tuple[Config, str]:
    """The config, and the model's name if the source tells it."""
    if isinstance(model, Mapping):
        return model, ""
    if not isinstance(model, str | PathLike):
        raise InputError(
            tr(
                "Give a config.json, a model's folder or name, or a dict; not {kind}.",
                kind=type(model).__name__,
            )
        )
    text = os.fspath(model)
    path = Path(os.path.expanduser(text))
    if os.path.exists(path) and text:
        file = path / CONFIG if path.is_dir() else path
        return read_config(file, str(file)), file.absolute().parent.name if file.name == CONFIG else file.stem
    for name, config in EXAMPLES.items():
        if name.lower() == text.strip().lower():
            return config, name
    if isinstance(model, str) and names_model(text):
        return download_config(text)
    raise InputError(
        tr(
            "There is no file at {path}. Give a config.json, a model as owner/name, or one of {names}.",
            path=text,
            names=", ".join(EXAMPLES),
        )
    )


def download_config(model: str) -> tuple[Config, str]:
    from npuscope.formats.models import model_file, model_name  # The hub's client is slow to import.

    return read_config(model_file(model, CONFIG), CONFIG), model_name(model).rpartition("/")[2]


def read_config(path: Path, name: str) -> Config:
    """`name` is what messages call the file."""
    if len(text := read_text(path, _CHARACTERS)) > _CHARACTERS:
        raise InputError(tr("{name} is too long for a model's config.json.", name=name))
    try:
        config = json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            tr(
                "{name}:{line}: This is not valid JSON: {reason}.",
                name=name,
                line=error.lineno,
                reason=error.msg,
            )
        ) from None
    except (ValueError, RecursionError):
        config = None
    if not isinstance(config, dict):
        raise InputError(tr("{name} is not a model's config.json, which is one JSON object.", name=name))
    return config
