"""Plotly figures of a run. Each is a plain function, so it works in a notebook as in the app."""
