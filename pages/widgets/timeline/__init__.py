"""The live timeline: tracks on one time axis, which the browser zooms, pans and plays by itself."""
