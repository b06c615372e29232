"""Streamlit's own words, which it has in English alone. stock_words.js puts ours in their place."""

from npuscope.support.translation import marked, tr

_WORDS = (
    marked("Press Enter to apply"),
    marked("Press Enter to submit form"),
    marked("Upload"),
    marked("{size} per file"),
    marked("Drag and drop a file here"),
    marked("Drag and drop files here"),
    marked("No results"),
    marked("Select all"),
    marked("Select {count} matches"),
    marked("You can only select up to {count} options. Remove an option first."),
    marked("Stop"),
    marked("System"),
    marked("Light"),
    marked("Dark"),
    marked("Print"),
    marked("Record screen"),
    marked("Copy to clipboard"),
    marked("Copied"),
    marked("Fullscreen"),
    marked("Close fullscreen"),
    marked("Download as CSV"),
    marked("Search"),
    marked("Show/hide columns"),
    marked("Clear selection"),
    marked("Sort ascending"),
    marked("Sort descending"),
    marked("Statistics"),
    marked("Format"),
    marked("Autosize"),
    marked("Pin column"),
    marked("Unpin column"),
    marked("Hide column"),
    marked("Copy column name"),
    marked("Connecting"),
    marked("Connection error"),
)
"""A field stands for whatever Streamlit writes there."""


def stock_words() -> dict[str, str]:
    """Those that differ in the reader's language."""
    return {english: own for english in _WORDS if (own := tr(english)) != english}
