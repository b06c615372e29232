"""The addresses at which the live timeline finds its scripts and its data, and tells of what it has changed.

The server starts with these, so nothing here loads the engine.
"""

import hashlib
from pathlib import Path
from typing import Annotated, Literal, get_args

import msgspec
import streamlit as st
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from npuscope.service.visitors import visitor_with
from npuscope.support.errors import Error
from npuscope.support.translation import speaking

Setting = Literal["window", "core", "at_tile", "line", "at", "range", "at_row", "critical", "tracks"]
SETTINGS: tuple[Setting, ...] = get_args(Setting)
"""Those that the timeline changes without the page's script."""

_SCRIPTS = Path(__file__).with_name("scripts")
_MOST_CHANGE_BYTES = 8192
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}

SCRIPTS_AT = (
    "scripts-" + hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_SCRIPTS.iterdir())))).hexdigest()[:12]
)
"""Named after its contents, so that a browser never mixes the files of two releases."""


class _Change(msgspec.Struct):
    number: int
    settings: dict[Setting, Annotated[str, msgspec.Meta(max_length=1000)] | None]


def routes() -> list[BaseRoute]:
    base = "/".join(filter(None, [st.get_option("server.baseUrlPath").strip("/"), "live"]))
    return [
        Mount(f"/{base}/{SCRIPTS_AT}", StaticFiles(directory=_SCRIPTS)),
        Route(f"/{base}/{{token}}/settings", _change, methods=["POST"]),
        Route(f"/{base}/{{token}}/{{run}}/{{part}}", _answer),
    ]


def _answer(request: Request) -> Response:
    visitor = visitor_with(request.path_params["token"])
    if not visitor or not (answer := visitor.runs.get(request.path_params["run"])):
        return Response(status_code=404)
    try:
        with speaking(visitor.language):
            content = answer(request.path_params["part"], request.query_params)
    except Error as problem:
        return PlainTextResponse(str(problem), 400, _PRIVATE)
    return Response(
        content, headers=_PRIVATE | {"Content-Encoding": "gzip"}, media_type="application/octet-stream"
    )


async def _change(request: Request) -> Response:
    if not (visitor := visitor_with(request.path_params["token"])):
        return Response(status_code=404)
    if int(request.headers.get("content-length", _MOST_CHANGE_BYTES)) >= _MOST_CHANGE_BYTES:
        return Response(status_code=413)
    try:
        change = msgspec.json.decode(await request.body(), type=_Change)
    except msgspec.DecodeError as problem:
        return PlainTextResponse(str(problem), 400, _PRIVATE)
    visitor.change(change.number, {str(name): text for name, text in change.settings.items()})
    return Response(status_code=204)
