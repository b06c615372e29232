"""The npuscope app. Start it with `npuscope app`, or host it with `streamlit run app.py`.

The server starts before the engine is loaded, so that a visitor sees at once how far it has been compiled.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import streamlit as st

from npuscope.support import warming
from pages.shell.starting import wait_for_engine
from pages.widgets.timeline.routes import routes


def draw() -> None:
    wait_for_engine()
    from pages.shell.navigation import main  # It loads the engine.

    main()


@asynccontextmanager
async def lifespan(_: st.App) -> AsyncIterator[None]:
    warming.begin()
    yield


# AppTest runs this file as a page's script. The server imports it.
if __name__ == "__main__":
    draw()
else:
    app = st.App(draw, routes=routes(), lifespan=lifespan)
