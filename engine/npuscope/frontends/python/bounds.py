"""What the compiler refuses, so that no source can take much time or memory."""

SOURCE_CHARACTERS = 200_000
NESTING = 120
"""Levels of statements and expressions, through all inlined calls."""
CALL_DEPTH = 24
WORK = 100_000
"""Syntax nodes evaluated and operations emitted, after inlining and unrolling."""
SECONDS = 3.0
"""Of processor time for one compilation, should a step be slower than WORK assumes."""
INTEGER_BITS = 1024
"""Of a compile-time integer."""
SEQUENCE_ITEMS = 4096
"""Of a tuple or list, with those nested in it."""
ARRAY_ELEMENTS = 65_536
"""Of all local arrays together."""
OPTIMISED_OPERATIONS = 5000
"""The most that LLVM is given, which takes it up to about a second."""
