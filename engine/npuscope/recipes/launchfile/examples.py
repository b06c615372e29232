"""The examples that come with npuscope: a folder each, with a kernel, a launch file and a reference."""

from pathlib import Path

from npuscope.support.resources import app_root


def example_files() -> dict[str, Path]:
    """Each example's launch file, by the name of its folder."""
    return {file.parent.name: file for file in sorted((app_root() / "examples").glob("*/launch.toml"))}
