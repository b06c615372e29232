from dataclasses import replace

from npuscope.service import starters


def draft(example, old, new):
    """The settings of a link to an example with one edit."""
    start = starters.draft(example)
    assert old in start.code
    return {
        "op": "workbench",
        "start": example,
        "draft": replace(start, code=start.code.replace(old, new)).link(),
    }
