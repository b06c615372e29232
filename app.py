"""The npuscope app. Start it with `npuscope app`, or host it with `streamlit run app.py`.

Streamlit imports this file once to find `app`, and then runs it as the script of every page.
"""

import streamlit as st

from pages.widgets.timeline.routes import routes

if __name__ == "__main__":
    from pages.shell.navigation import main

    main()
else:
    app = st.App(__file__, routes=routes())
