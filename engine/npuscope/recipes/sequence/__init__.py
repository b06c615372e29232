"""Launches in sequence: one's output is another's input, and L2 carries over. See docs/sequences.md.

`steps` and `file` say what to run, as `wiring`. `execution` runs it, `carrying` times it, and `result`,
`fusion` and `comparison` answer questions about that.
"""

from npuscope.recipes.sequence.file import SequenceFile, open_sequence, parse_sequence
from npuscope.recipes.sequence.recipe import SequenceRecipe
from npuscope.recipes.sequence.result import SequenceRun
from npuscope.recipes.sequence.steps import Step, profile_sequence

__all__ = [
    "SequenceFile",
    "SequenceRecipe",
    "SequenceRun",
    "Step",
    "open_sequence",
    "parse_sequence",
    "profile_sequence",
]
