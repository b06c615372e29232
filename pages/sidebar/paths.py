"""A control that names a file, a folder or a model. No link makes the app use one without a click."""

from typing import Any

from npuscope.service.refusals import Refusal
from npuscope.support.translation import marked, tr
from pages.state import settings

READ = marked("This link asks to read {path}."), marked("Read it")
DOWNLOAD = marked("This link asks to download {path}."), marked("Download it")


def typed_path(name: str, label: str, request: str, offer: str, **options: Any) -> str:
    """Blank until one is typed. `request` says what the app will do with it, which `offer` agrees to.

    Those two are marked, and not yet translated.
    """
    path = settings.text(name, label, **options).strip().strip("\"'")
    if path and settings.is_linked(name):
        raise Refusal(tr(request, path=path), tr(offer), {name: path})
    return path
