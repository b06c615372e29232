"""The compiled routines that carry out decoded instructions. Importing one compiles it or loads it."""
