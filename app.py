"""The npuscope app. Start it with `npuscope app`, or host it with `streamlit run app.py`."""

from pages.shell.navigation import main

main()
