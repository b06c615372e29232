"""A control that names a file, a folder or a model. No link makes the app use one without a click."""

from typing import Any

from npuscope.service.refusals import Refusal
from pages.state import settings

READ = "read", "Read it"


def typed_path(name: str, label: str, deed: str, offer: str, **options: Any) -> str:
    """Blank until one is typed. `deed` is what the app will do with it, which `offer` agrees to."""
    path = settings.text(name, label, **options).strip().strip("\"'")
    if path and settings.is_linked(name):
        raise Refusal(f"This link asks to {deed} {path}.", offer, {name: path})
    return path
