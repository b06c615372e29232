"""The values inside a run, found by carrying its trace out again."""
