"""Holds a run to an earlier one, in time and in outputs: `npuscope run --baseline`.

A baseline is a whole saved run, or the small file of `small`. `comparison` is the way in.
"""
